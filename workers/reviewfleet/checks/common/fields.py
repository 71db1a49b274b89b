"""The fields that describe one thing, such as an indicator or a column, told apart by their keys."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from reviewfleet.findings.finding import Finding
from reviewfleet.records.paths import Steps

_KEY_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_SLUG = re.compile(r"[a-z0-9_]+")
_TEMPLATE = re.compile(r"[{<]|^\S+[._]\S+$")
_LONGEST_LABEL = 300
_PER_ROLE = 4  # Fields are compared in pairs, so their number is bounded.
_VIEWS = ("display", "presentation")  # Objects that relabel their parent.
_TITLE = re.compile(r"(?:(?:indicator|series|variable|graph|chart|display|long|short) )?(?:title|name|label)")
_UNIT = re.compile(r"(?:(?:measure|measurement|computation|short) )?units?(?: (?:of )?measure(?:ment)?)?")
_DESCRIPTION = re.compile(r"(?:short |long )?(?:description|definition)(?: short| long)?")
CODE_WORDS = frozenset(["code", "codes", "iso", "alpha", "abbreviation", "id"])

Problem = tuple[
    str, str | None
]  # What is wrong with a field, and its whole corrected value if that is known.


class Field(NamedTuple):
    steps: Steps
    text: str

    def replaced(self, start: int, end: int, new: str) -> str:
        return self.text[:start] + new + self.text[end:]

    def conflict(self, issue: str, suggested: str | None, severity: int = 4) -> Finding:
        return Finding(issue, self.steps, self.text, suggested, "Inconsistency / Conflict", severity)


@dataclass
class Subject:
    titles: list[Field] = field(default_factory=list)
    slugs: list[Field] = field(default_factory=list)
    units: list[Field] = field(default_factory=list)
    descriptions: list[Field] = field(default_factory=list)
    periodicities: list[Field] = field(default_factory=list)


def key_words(key: str) -> tuple[str, ...]:
    return _key_words(key[-100:])


def cased_like(word: str, meant: str) -> str:
    return meant.capitalize() if word[0].isupper() else meant.lower()


def last_keys(steps: Steps) -> list[tuple[str, ...]]:
    """The words of a field's parent's key, and of its own."""
    return [(), (), *(key_words(step) for step in steps[-4:] if isinstance(step, str))][-2:]


def objects(record: dict[str, Any]) -> Iterator[tuple[Steps, dict[str, Any]]]:
    stack: list[tuple[Steps, Any]] = [((), record)]
    while stack:
        steps, node = stack.pop()
        if isinstance(node, dict):
            yield steps, node
        children = node.items() if isinstance(node, dict) else enumerate(node)
        stack += [((*steps, key), child) for key, child in children if isinstance(child, dict | list)][::-1]


def subject(steps: Steps, node: dict[str, Any]) -> Subject:
    found = Subject()
    views = [((*steps, key), node[key]) for key in _VIEWS if isinstance(node.get(key), dict)]
    for above, holder in [(steps, node), *views]:
        for key, text in holder.items():
            if not isinstance(text, str) or not text.strip() or not (role := _role(key[-100:])):
                continue
            if role == "titles" and _SLUG.fullmatch(text):
                role = "slugs"
            elif role != "descriptions" and (len(text) > _LONGEST_LABEL or _TEMPLATE.search(text)):
                continue
            elif role == "units" and holder is not node:
                continue  # A view may rescale the values.
            if len(fields := getattr(found, role)) < _PER_ROLE:
                fields.append(Field((*above, key), text))
    return found


@lru_cache(maxsize=4096)
def _key_words(key: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _KEY_WORD.findall(key))


@lru_cache(maxsize=4096)
def _role(key: str) -> str | None:
    name = " ".join(_key_words(key))
    if name in ("periodicity", "frequency"):
        return "periodicities"
    if any(map(str.isdigit, key)):
        return None  # Numbered fields are a list of different things.
    roles = (("titles", _TITLE), ("units", _UNIT), ("descriptions", _DESCRIPTION))
    return next((role for role, pattern in roles if pattern.fullmatch(name)), None)
