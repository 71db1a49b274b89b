"""Assembles the page from its markup, styles, scripts and data."""

import json
import re
from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from string import Template

from reviewfleet.curation.board.data import Json
from reviewfleet.curation.ledger import Ledger
from reviewfleet.records.digests import digest

_SCRIPTS = (
    "dom",
    "model",
    "ledger",
    "decisions",
    "file",
    "text",
    "picture",
    "list",
    "detail",
    "editor",
    "apply",
    "main",
)
# What could end the element that holds the data, and what UTF-8 can't hold.
_UNSAFE = re.compile(r"<(?=/script|!--)|[\ud800-\udfff]", re.IGNORECASE | re.ASCII)


def render_page(data: Json, ledger: Ledger, served_to: str | None = None) -> str:
    """Without `served_to`, the user's name, it is the offline file."""
    style = _read("board.css")
    script = '"use strict";\n' + "\n".join(_read(f"{name}.js") for name in _SCRIPTS)
    policy = (
        f"default-src 'none'; script-src {_digest(script)}; style-src {_digest(style)}; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    ) + ("; connect-src 'self'" if served_to else "")
    text = json.dumps(
        data | state_of(ledger) | {"servedTo": served_to},
        ensure_ascii=False,
        separators=(",", ":"),
    )
    text = _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)
    return Template(_read("board.html")).substitute(policy=policy, style=style, script=script, data=text)


def state_of(ledger: Ledger) -> Json:
    return {"entries": [json.loads(entry.to_line()) for entry in ledger], "mark": mark_of(ledger)}


def mark_of(ledger: Ledger) -> str:
    return digest(sorted(entry.to_line() for entry in ledger))


def _read(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def _digest(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"
