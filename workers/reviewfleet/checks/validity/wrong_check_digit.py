"""Finds an ORCID iD, ISNI, ROR id, ISBN or ISSN whose check digit is wrong, so that it was mistyped and names nothing.

Example: "https://orcid.org/0000-0002-1825-0098", which would have to end in 7.
"""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from reviewfleet.checks.common.field_kinds import last_keys
from reviewfleet.checks.common.texts import texts_of
from reviewfleet.checks.rule import Context
from reviewfleet.findings.finding import Finding
from reviewfleet.records.paths import Steps, value_at

_BASE_32 = "0123456789abcdefghjkmnpqrstvwxyz"
_CUES = ("orcid", "isni", "ror.org", "isbn", "issn")


def _values(code: str) -> list[int]:
    return [10 if each in "Xx" else int(each) for each in code if each not in "- "]


def _iso_7064(code: str) -> bool:
    return sum(value << place for place, value in enumerate(reversed(_values(code)))) % 11 == 1


def _weighted(code: str) -> bool:
    values = _values(code)
    if len(values) == 13:
        return (sum(values[::2]) + 3 * sum(values[1::2])) % 10 == 0
    return sum(value * place for place, value in enumerate(reversed(values), 1)) % 11 == 0


def _ror(code: str) -> bool:
    number = sum(_BASE_32.index(each) << 5 * place for place, each in enumerate(reversed(code[:-2].lower())))
    return 98 - number * 100 % 97 == int(code[-2:])


class Scheme(NamedTuple):
    name: str
    form: str
    lead: str  # What stands before it in a text.
    is_right: Callable[[str], bool]


_SCHEMES = {
    "orcid": Scheme("ORCID iD", r"(?:\d{4}-){3}\d{3}[\dX]", r"orcid(?:\.org/|(?: id)?:? ?)", _iso_7064),
    "isni": Scheme("ISNI", r"(?:\d{4} ?){3}\d{3}[\dX]", r"isni(?:\.org/(?:isni/)?|:? ?)", _iso_7064),
    "ror": Scheme("ROR id", rf"0[{_BASE_32}]{{6}}\d\d", r"ror\.org/", _ror),
    "isbn": Scheme(
        "ISBN", r"97[89](?:[- ]?\d){10}|(?!97[89])\d(?:-?\d){8}-?[\dX]", r"isbn(?:-1[03])?:? ?", _weighted
    ),
    "issn": Scheme("ISSN", r"\d{4}-\d{3}[\dX]", r"issn:? ?", _weighted),
}
_IN_TEXT = {key: re.compile(rf"{each.lead}({each.form})(?![\w-])", re.I) for key, each in _SCHEMES.items()}
_ALONE = {key: re.compile(rf"\s*({each.form})\s*\Z", re.I) for key, each in _SCHEMES.items()}
_ANY_ALONE = re.compile(r"\s*\d[\w -]{8,19}\s*")


def find(record: dict[str, Any], context: Context) -> Iterator[Finding]:
    for steps, text in context.once(texts_of, record):
        if _ANY_ALONE.fullmatch(text):
            found = [(key, _ALONE[key].match(text)) for key in _named_by(record, steps)]
        elif len(text) > 12 and any(map(text.lower().__contains__, _CUES)):
            found = [(key, each) for key, pattern in _IN_TEXT.items() for each in pattern.finditer(text)]
        else:
            continue
        for key, code in found:
            if code and not _SCHEMES[key].is_right(code[1]):
                cause = f"An {_SCHEMES[key].name} has a wrong check digit.".replace("An ROR", "A ROR")
                issue = f"The {_SCHEMES[key].name} {code[1]} has a wrong check digit, so one of its digits is mistyped."
                yield Finding(steps, issue, current=text, span=code.span(1), severity=3, cause=cause)


def _named_by(record: dict[str, Any], steps: Steps) -> list[str]:
    """The schemes that the field's key names, or a field beside it, as DataCite's `nameIdentifierScheme` does."""
    holder = value_at(record, steps[:-1])
    beside = (
        [each.lower() for each in holder.values() if isinstance(each, str) and len(each) < 6]
        if isinstance(holder, dict)
        else []
    )
    words = {*last_keys(steps)[1], *beside}
    return [key for key in _SCHEMES if words & {key, f"e{key}"}]
