"""How a record declares the language of its text."""

import re
from collections.abc import Set
from functools import lru_cache
from typing import Any, Literal

# "perhaps": a record's `language` may be that of its data, and not of its description.
Language = Literal["english", "other", "perhaps"]

_OF_TEXT = re.compile(r"@?(?:xml[:_]?)?lang|@language|@?locale", re.IGNORECASE)
_OF_THING = re.compile(r"(?:\w+:)?(?:in|metadata_?)?language(?:_?code)?", re.IGNORECASE)
_ENGLISH_OR_NONE = re.compile(r"(?<![a-z])(?:eng?|english|und|mul|unknown|none)(?![a-z])|^\W*$")
_REGION = r"(?:[-_](?:[A-Z]{2}|[A-Z][a-z]{3}))?"
_TAGGED_KEY = re.compile(rf"(|.*?(?:[-_.@:\[ ]|[a-z](?=[A-Z])))([A-Za-z][a-z]{{1,2}}|[A-Z]{{2}}){_REGION}\]?")
# These are also English words or usual abbreviations, so they are languages only beside English.
_AMBIGUOUS = frozenset(
    re.findall(r"\w+", "am an as be dv he hr id ie is kg km ml my na no or os pa so to ts uk")
)
_SMALL_OBJECT = 3


def of_object(node: dict[str, Any], inherited: Language, *, is_root: bool) -> Language:
    """The language of everything in `node`."""
    context = node.get("@context")
    for key, value in (*node.items(), *(context.items() if isinstance(context, dict) else ())):
        if (kind := _declares(key[:30])) and (names := _names(value)):
            # The tag fr-t-en is French that was translated from English.
            if any(_ENGLISH_OR_NONE.search(name.lower().partition("-t-")[0]) for name in names):
                return "english"
            if kind == "other" or (len(node) <= _SMALL_OBJECT and not is_root):
                return "other"
            inherited = "other" if inherited == "other" else "perhaps"
    return inherited


def of_keys(keys: Set[str]) -> dict[str, Language]:
    """Those of an object's keys that name a language, such as `fr` or `title_pt-BR`."""
    tagged = {key: tag for key in keys if (tag := _tag(key[-60:]))}
    translated = {stem for stem, code in tagged.values() if code in ("en", "eng")}
    return {
        key: "english" if code in ("en", "eng") else "other"
        for key, (stem, code) in tagged.items()
        if (stem in translated or (len(code) == 2 and code not in _AMBIGUOUS)) and _is_language(code)
    }


def _names(value: Any) -> list[str]:
    return [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, str)]


@lru_cache(maxsize=4096)
def _declares(key: str) -> Language | None:
    return "other" if _OF_TEXT.fullmatch(key) else "perhaps" if _OF_THING.fullmatch(key) else None


@lru_cache(maxsize=4096)
def _tag(key: str) -> tuple[str, str] | None:
    match = _TAGGED_KEY.fullmatch(key)
    if not match or match[2] in ("url", "uri", "key", "doi"):
        return None
    return match[1], match[2].lower()


@lru_cache(maxsize=4096)
def _is_language(code: str) -> bool:
    from langcodes import tag_is_valid  # Slow to load, so it is asked last.

    return tag_is_valid(code)
