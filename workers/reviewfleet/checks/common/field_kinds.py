"""What a field's keys say about its value: whether it is a code, a name in the data, a tag or a person."""

import re

from reviewfleet.checks.common.keys import last_keys
from reviewfleet.records.paths import Steps

_PEOPLE = re.compile(
    r"auth(?!ori)|creator|contact|contributor|maintainer|person|investigator|surname|family|given"
)
_TAGS = re.compile(r"(?:tag|keyword|subject|theme|topic)s?")
_CODES = frozenset(["id", "idno", "identifier", "code", "key", "slug", "type", "format", "name", "path"])
_ALWAYS_NAMES = re.compile(r"columns?|cols?|enums?|enumerations?|headers|keys|const|required")
_PARTS = re.compile(
    r"(?:column|col|field|variable|var|attribute|attr|parameter|dimension|feature)s?|properties"
)


def names_people(steps: Steps) -> bool:
    parent, key = last_keys(steps)
    return any(_PEOPLE.match(part) for part in (*parent, *key))


def is_tag(steps: Steps) -> bool:
    parent, key = last_keys(steps)
    return key != ("id",) and any(_TAGS.fullmatch(part) for part in (*parent, *key))


def is_code(steps: Steps, text: str) -> bool:
    key = last_keys(steps)[1]
    return text.islower() and " " not in text and not _CODES.isdisjoint(key) and not is_tag(steps)


def names_data(steps: Steps, text: str) -> bool:
    """Whether programs find a column, a key or an allowed value by `text`, so that a change breaks them."""
    parent, key = last_keys(steps)
    *owner, last = (*parent, *key) if key else ("",)
    if last in ("name", "names", "id") and owner:
        return _PARTS.fullmatch(owner[-1]) is not None
    if last == "key" or _PARTS.fullmatch(last):
        return " " not in text or _ALWAYS_NAMES.fullmatch(last) is not None
    return _ALWAYS_NAMES.fullmatch(last) is not None and (len(key) == 1 or " " not in text)
