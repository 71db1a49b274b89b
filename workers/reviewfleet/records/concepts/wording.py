"""What catalogues call each concept, and how they say that a value is missing, in each language."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any


@cache
def _languages() -> dict[str, dict[str, Any]]:
    """By code, English first."""
    found = sorted(
        (files(__package__) / "languages").iterdir(), key=lambda each: (each.name != "en.toml", each.name)
    )
    return {each.name.removesuffix(".toml"): tomllib.loads(each.read_text("utf-8")) for each in found}


def by_language(table: str) -> dict[str, dict[str, str]]:
    return {code: language.get(table, {}) for code, language in _languages().items()}


def phrases(kind: str) -> list[str]:
    """Of every language. `kind` is a key of their files."""
    return [each for language in _languages().values() for each in language.get(kind, ())]


def headings(table: str) -> dict[str, list[str]]:
    """Each concept's, in each language the best first."""
    found: dict[str, list[str]] = {}
    for own in by_language(table).values():
        for concept, names in own.items():
            found.setdefault(concept, []).extend(names.split(", "))
    return found
