"""A finding's category and severity, however a model spells them."""

import re

TYPO = "Typo / Language"
FORMATTING = "Formatting / Structure"
MISSING = "Missing / Redundant Information"
CONFLICT = "Inconsistency / Conflict"
INVALID = "Incorrect / Invalid Content"
CATEGORIES = (TYPO, FORMATTING, MISSING, CONFLICT, INVALID, "Ambiguity / Unclear")
SEVERITIES = {"trivial": 1, "low": 2, "moderate": 3, "high": 4, "critical": 5}

_NOT_GIVEN = ("", "null", "none", "n/a")
_LEVELS = {**SEVERITIES, "medium": 3, **{str(level): level for level in SEVERITIES.values()}}


class Untrusted(ValueError):
    """A finding fails a test. The message is the reason."""


def read_category(value: object) -> str | None:
    if _not_given(value):
        return None
    if isinstance(value, str):
        words = _words(value) - {"and", "or"}
        for category in CATEGORIES:
            if words - {"information", "content"} and words <= _words(category):
                return category
    raise Untrusted(f"its category {value!r:.60} is not one of: {', '.join(CATEGORIES)}")


def read_severity(value: object) -> int | None:
    if _not_given(value):
        return None
    if isinstance(value, str | int | float):
        text = re.sub(r"^severity\b|(?<=\d)\.0\b|(?:/ ?|out of )5\b", "", str(value).strip().lower())
        levels = {_LEVELS.get(word) for word in re.findall(r"-?\d[\d.]*|[^\W\d]+", text)}
        if len(levels) == 1 and (level := levels.pop()):
            return level
    raise Untrusted(f"its severity {value!r:.60} is not a whole number from 1 to 5")


def _not_given(value: object) -> bool:
    return value is None or (isinstance(value, str) and value.strip().lower() in _NOT_GIVEN)


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text.lower()))
