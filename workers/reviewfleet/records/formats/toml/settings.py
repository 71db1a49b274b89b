"""The TOML files that configure well-known tools, and describe no dataset."""

from pathlib import PurePath

from reviewfleet.records.formats import type_of

_TOOLS = {
    *("pyproject", "poetry", "pdm", "hatch", "uv", "pixi", "pylock", "ruff", "tox", "ty", "towncrier"),
    *("cargo", "clippy", "rustfmt", "rust-toolchain", "deny", "juliaproject", "bunfig", "mise"),
    *("config", "hugo", "theme", "book", "zensical", "netlify", "wrangler", "fly"),
    *("typos", "_typos", "taplo", "lychee", "cliff", "reuse", "prek"),
}


def is_settings(file: str) -> bool:
    return PurePath(file.lower()).name.partition(".toml")[0] in _TOOLS and type_of(file) == ".toml"
