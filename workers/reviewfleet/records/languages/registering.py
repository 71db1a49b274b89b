"""A plug-in's language is examined when it is registered, since a slip in it would pass unseen or stop a run midway."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields

from reviewfleet.errors import ConfigError
from reviewfleet.plugins import REGISTERED
from reviewfleet.records.concepts.described import CONCEPTS
from reviewfleet.records.languages import Language, Spelling, add
from reviewfleet.records.vocabularies.frequencies import FREQUENCIES

MAX_NEIGHBOURS = 8


def register_language(language: Language) -> None:
    """Adds a language, or replaces the one that has its code."""
    if fault := next(faults(language), ""):
        raise ConfigError(f"{language.name}: {fault}")
    add(language)
    REGISTERED.append(f"the language {language.code}")


def faults(language: Language) -> Iterator[str]:
    """Take only the first, since the later tests rely on the earlier ones."""
    yield from _wrong_types(language)
    if not re.fullmatch(r"[a-z]{2,3}", language.code):
        yield f"a language's code is written like sv, and not {language.code!r}"
    if not language.function_words.split():
        yield "it needs function words, by which it is recognised"
    for pattern in (*language.unknown, *language.none, *language.placeholder):
        try:
            re.compile(f"|{pattern}")  # As it will stand, after others.
        except re.error as error:
            yield f"{pattern!r} is not a regular expression that can be used: {error.msg}"
    for name, known in (("headings", CONCEPTS), ("lesser_headings", CONCEPTS), ("frequencies", FREQUENCIES)):
        for key in getattr(language, name):
            if key not in known:
                yield f"{name} has the key {key!r}, which is none of {', '.join(known)}"
    if language.spelling:
        yield from _wrong_types(language.spelling)
        if language.code == "en":
            yield "it has a spelling check of its own; give it words with --words"
        if len(language.spelling.neighbours.split()) > MAX_NEIGHBOURS:
            yield f"it may have at most {MAX_NEIGHBOURS} neighbours"


def _wrong_types(settings: Language | Spelling) -> Iterator[str]:
    """A string in the place of a list would be read letter by letter."""
    for field in fields(settings):
        value = getattr(settings, field.name)
        if field.type is str and not isinstance(value, str):
            yield f"{field.name} must be one string, with spaces between any words"
        elif field.type == Sequence[str] and isinstance(value, str):
            yield f"{field.name} must be a list, such as [{value!r}]"
        elif field.type == Mapping[str, str] and not (
            isinstance(value, Mapping) and all(isinstance(each, str) for each in value.values())
        ):
            yield f"{field.name} must be a dict with one string for each key"
