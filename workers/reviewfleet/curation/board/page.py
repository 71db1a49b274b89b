"""Assembles the page from its markup, styles, scripts and data."""

import json
from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from string import Template
from typing import Any

from reviewfleet.curation.board.data import board_data

_SCRIPTS = ("dom", "diff", "model", "decisions", "file", "picture", "list", "detail", "editor", "main")


def render_board(batch: dict[str, Any], jobs: list[dict[str, Any]]) -> str:
    style = _read("board.css")
    script = '"use strict";\n' + "\n".join(_read(f"{name}.js") for name in _SCRIPTS)
    policy = (
        f"default-src 'none'; script-src {_digest(script)}; style-src {_digest(style)}; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    # Without a "<", no text can end the element that holds it.
    data = json.dumps(board_data(batch, jobs), separators=(",", ":")).replace("<", "\\u003c")
    return Template(_read("board.html")).substitute(policy=policy, style=style, script=script, data=data)


def _read(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def _digest(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"
