"""What catalogues call each concept, and how they say that a value is missing, in every language together."""

from typing import Literal

from reviewfleet.records.languages import LANGUAGES

Phrase = Literal["unknown", "none", "placeholder"]


def phrases(kind: Phrase) -> list[str]:
    return [each for language in LANGUAGES.values() for each in getattr(language, kind)]


def filler() -> list[str]:
    return [word for language in LANGUAGES.values() for word in language.filler.split()]


def headings(*, lesser: bool) -> dict[str, list[str]]:
    """Each concept's, in each language the best first."""
    found: dict[str, list[str]] = {}
    for language in LANGUAGES.values():
        for concept, names in (language.lesser_headings if lesser else language.headings).items():
            found.setdefault(concept, []).extend(names.split(", "))
    return found
