"""What catalogues call each concept, and how they say that a value is missing, in each language."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any


@cache
def _languages() -> list[dict[str, Any]]:
    folder = files(__package__) / "languages"
    return [tomllib.loads(each.read_text("utf-8")) for each in sorted(folder.iterdir(), key=str)]


def phrases(kind: str) -> list[str]:
    """Of every language. `kind` is a key of their files."""
    return [each for language in _languages() for each in language.get(kind, ())]


def headings(table: str) -> dict[str, list[str]]:
    """Each concept's, in each language the best first."""
    found: dict[str, list[str]] = {}
    for language in _languages():
        for concept, names in language.get(table, {}).items():
            found.setdefault(concept, []).extend(names.split(", "))
    return found
