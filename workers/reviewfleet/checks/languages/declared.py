"""The language that a record declares for a text, by a tag such as `xml:lang` or a key such as `title_fr`."""

import re
from collections.abc import Set
from functools import lru_cache
from typing import Any, NamedTuple

from reviewfleet.records.languages import LANGUAGES
from reviewfleet.records.vocabularies.languages import languages


class Declared(NamedTuple):
    code: str  # Empty if what is declared is no known language.
    is_certain: bool = True  # A record's `language` may be that of its data, and not of its description.


UNDECLARED, ENGLISH = Declared("en", is_certain=False), Declared("en")

OF_TEXT = re.compile(r"@?(?:xml[:_]?)?lang|@language|@?locale", re.IGNORECASE)
_OF_THING = re.compile(r"(?:\w+:)?(?:in|metadata_?)?language(?:_?code)?", re.IGNORECASE)
_ENGLISH_OR_NONE = re.compile(r"(?<![a-z])(?:eng?|english|und|mul|unknown|none)(?![a-z])|^\W*$")
_REGION = r"(?:[-_](?:[A-Z]{2}|[A-Z][a-z]{3}))?"
_TAGGED_KEY = re.compile(rf"(|.*?(?:[-_.@:\[ ]|[a-z](?=[A-Z])))([A-Za-z][a-z]{{1,2}}|[A-Z]{{2}}){_REGION}\]?")
# These are also English words or usual abbreviations, so they are languages only beside English.
_AMBIGUOUS = frozenset(
    re.findall(r"\w+", "am an as be dv he hr id ie is kg km ml my na no or os pa so to ts uk")
)
_SMALL_OBJECT = 3


def of_object(node: dict[str, Any], inherited: Declared, *, is_root: bool) -> Declared:
    """The language of everything in `node`."""
    context = node.get("@context")
    for key, value in (*node.items(), *(context.items() if isinstance(context, dict) else ())):
        if (is_of_text := _declares(key[:30])) is not None and (names := _names(value)):
            is_certain = is_of_text or (len(node) <= _SMALL_OBJECT and not is_root)
            # The tag fr-t-en is French that was translated from English.
            if any(_ENGLISH_OR_NONE.search(name.lower().partition("-t-")[0]) for name in names):
                return ENGLISH if is_certain and code_of(names[0]) == "en" else UNDECLARED
            if is_certain:
                return Declared(code_of(names[0]))
            if inherited.code == "en" or not inherited.is_certain:
                inherited = Declared(code_of(names[0]), is_certain=False)
    return inherited


def of_keys(keys: Set[str]) -> dict[str, Declared]:
    """Those of an object's keys that name a language, such as `fr` or `title_pt-BR`."""
    tagged = {key: found for key in keys if (found := tag(key[-60:]))}
    translated = {stem for stem, code in tagged.values() if code in ("en", "eng")}
    return {
        key: Declared(code_of(code))
        for key, (stem, code) in tagged.items()
        if (stem in translated or (len(code) == 2 and code not in _AMBIGUOUS)) and _is_language(code)
    }


@lru_cache(maxsize=4096)
def tag(key: str) -> tuple[str, str] | None:
    """The key's stem, and what may be a language's code at its end."""
    match = _TAGGED_KEY.fullmatch(key)
    if not match or match[2] in ("url", "uri", "key", "doi"):
        return None
    return match[1], match[2].lower()


@lru_cache(maxsize=256)
def code_of(name: str) -> str:
    """Of a language's tag, name or address."""
    first = re.split(r"[-_;]", name.strip("# ").lower().removeprefix("locale-"))[0]
    if first in LANGUAGES:
        return first
    if term := languages().term(name) or languages().term(first):
        return term.forms["two letters"][0]
    return first if len(first) == 2 and first.isalpha() else ""


def name_of(code: str) -> str:
    known = LANGUAGES.get(code) or languages().term(code)
    return known.name if known else f"'{code}'"


def _names(value: Any) -> list[str]:
    return [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, str)]


@lru_cache(maxsize=4096)
def _declares(key: str) -> bool | None:
    """Whether the key gives the language of a text, or only of a thing. None if it gives no language."""
    return True if OF_TEXT.fullmatch(key) else False if _OF_THING.fullmatch(key) else None


@lru_cache(maxsize=4096)
def _is_language(code: str) -> bool:
    if code in LANGUAGES:
        return True
    from langcodes import tag_is_valid  # Slow to load, so it is asked last.

    return tag_is_valid(code)
