"""What an agent writes into an empty field is its own idea, however sure it sounds."""

import re
from collections.abc import Iterator
from typing import Any

from reviewfleet.findings.finding import Finding
from reviewfleet.records.concepts.dates import is_written_as_date, read_date
from reviewfleet.records.concepts.values import says_nothing
from reviewfleet.records.paths import Steps, leaves, value_or_none
from reviewfleet.records.vocabularies.licences import licences

_WORD = re.compile(r"[^\W_]+")
_KEY_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+")
_UNFILLED = re.compile(r"\{\{[^{}]{1,80}\}\}|\$\{[^{}]{1,80}\}|\b(?:TODO|TBD|FIXME)\b|[Ll]orem [Ii]psum")
_NAMING_KEYS = ("key", "typeName")  # They hold a key that is written as data.
# The keys of a licence, a contact or a date, as lower-case words.
_BINDING = re.compile(
    r"\b(?:licen[cst]|lizenz|rights|copyright|terms of|use limitation|\w+ constraints"
    r"|contact|kontakt|contato|maintainer|e ?mail|courriel|correo|(?:tele)?phone|telefon"
    r"|(?:dates?|years?|datum|fecha|issued|modified|created|updated|published|released|temporal|period)\b)"
)
_EMAIL = re.compile(r"(?:mailto:)?[\w.+'-]{1,80}@[\w.-]+")


def doubt_invention(finding: Finding, record: dict[str, Any]) -> None:
    """It is a guess at best. A licence, a contact or a date is no fix at all, unless the record has it elsewhere."""
    if finding.fix == "unknown" or not (added := list(_added(finding))):
        return
    finding.doubt_fix("guess")
    binding = [text for steps, text in added if _is_binding(steps, text, finding, record)]
    own = [str(value) for _, value in leaves(record) if _is_text(value)] if binding else []
    if not all(_stands_in(text, own) for text in binding):
        finding.doubt_fix("unknown")


def _added(finding: Finding) -> Iterator[tuple[Steps, str]]:
    """The texts that the fix puts where nothing was said, by their steps inside it. Moved ones don't count."""
    old, new = [finding.current], [finding.suggested]
    said = _words(" ".join(str(value) for _, value in leaves(old) if _says_something(value)))
    for steps, value in leaves(new):
        if not _says_something(value) or steps[-1] in _NAMING_KEYS:
            continue
        before = value_or_none(old, steps)
        if not _says_something(before):
            if _words(str(value)) not in said:
                yield steps[1:], str(value)
        elif _fills_a_blank(str(before), str(value)):
            yield steps[1:], str(value)


def _fills_a_blank(old: str, new: str) -> bool:
    has_fewer = len(_UNFILLED.findall(new)) < len(_UNFILLED.findall(old))
    return has_fewer and not set(_WORD.findall(new)) <= set(_WORD.findall(old))


def _is_binding(inner: Steps, text: str, finding: Finding, record: dict[str, Any]) -> bool:
    steps = (*finding.steps, *inner)
    holders = [value_or_none(record, finding.steps[:depth]) for depth in range(1, len(finding.steps))]
    holders += [value_or_none(finding.suggested, inner[:depth]) for depth in range(len(inner))]
    names = [each.get(key) for each in holders if isinstance(each, dict) for key in _NAMING_KEYS]
    keys = " ".join(each[:200] for each in (*steps, *names) if isinstance(each, str))
    return bool(
        _BINDING.search(" ".join(_KEY_WORD.findall(keys)).lower())
        or _EMAIL.fullmatch(text)
        or (is_written_as_date(text) and not text.isdigit())
        or (not text.isalpha() and licences().term(text))
    )


def _stands_in(text: str, own: list[str]) -> bool:
    """In the same words, or as the same day or licence in another form."""
    words, days, licence = _words(text.removeprefix("mailto:")), read_date(text), licences().term(text)
    return any(
        words in _words(each)
        or (days and read_date(each) == days)
        or (licence and licences().term(each) is licence)
        for each in own
    )


def _is_text(value: Any) -> bool:
    return isinstance(value, str | int | float)


def _says_something(value: Any) -> bool:
    return _is_text(value) and not says_nothing(str(value).strip())


def _words(text: str) -> str:
    return f" {' '.join(_WORD.findall(text.casefold()))} "
