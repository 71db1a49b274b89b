"""Finds a number or a year that differs between a text and its translation, so that one of them misleads.

Example: "Stand 2021" and "As of 2012".
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from reviewfleet.catalogue.translations import is_comparable
from reviewfleet.checks.common.texts import Passage, every_passage
from reviewfleet.checks.languages.declared import code_of, tag
from reviewfleet.checks.rule import Context
from reviewfleet.findings.finding import Evidence, Finding
from reviewfleet.findings.fragments import listed, shorten
from reviewfleet.findings.grades import CONFLICT
from reviewfleet.records.concepts.values import as_read
from reviewfleet.records.languages.numbers import Number, differences
from reviewfleet.records.paths import Steps, format_path, parse_path, value_at

_WRAPPER = re.compile(
    r"[#@]?(?:text|value)|(?:\w+:)?(?:(?:Localised)?CharacterString|PT_FreeText|textGroup)", re.IGNORECASE
)
_NAMED = 3
_SHORT = 300  # Characters. In a longer text, a translator may well convert a unit.
_AROUND, _NEAR = 50, 120  # Characters.


def find(record: dict[str, Any], context: Context) -> Iterator[Finding]:
    for original, translation in _pairs(context.once(every_passage, record)):
        place = format_path(original.steps)
        yield from _compared(
            translation.steps, translation.value, translation.text, original.text, path=place
        )
    for path, twin, text in context.index.translations.of(record):
        value = value_at(record, steps := parse_path(path))
        yield from _compared(steps, value, value, text, twin=twin)


def _pairs(passages: list[Passage]) -> Iterator[tuple[Passage, Passage]]:
    """Texts in different languages whose paths are otherwise the same. The one with no tag, or the first, leads."""
    if not any(each.declared.is_certain for each in passages):
        return
    groups = defaultdict[Steps, list[Passage]](list)
    for each in passages:
        if (place := _place(each)) is not None:
            groups[place].append(each)
    for group in groups.values():
        codes = [each.declared.code if each.declared.is_certain else None for each in group]
        if len(set(codes)) == len(codes):  # Or else nothing says which is the translation of which.
            first, *others = sorted(group, key=lambda each: each.declared.is_certain)
            yield from ((first, each) for each in others if is_comparable(first.text, each.text))


def _place(passage: Passage) -> Steps | None:
    """The text's path without its language. The items of a list are in no order that a translation must keep."""
    steps, last = list(passage.keys), passage.keys[-1]
    if isinstance(last, str) and re.search(r"(?i)lang(?:uage)?$|locale$|type$", last):
        return None
    while len(steps) > 1 and (isinstance(steps[-1], int) or _WRAPPER.fullmatch(steps[-1])):
        steps.pop()
    code = passage.declared.code if passage.declared.is_certain else None
    for at, step in enumerate(steps):
        if code and isinstance(step, str) and (own := tag(step[-60:])) and code_of(own[1]) == code:
            steps[at] = step[:-60] + own[0].rstrip("-_.@:[ ")
    return tuple(step for step in steps if step != "")


def _compared(
    steps: Steps, value: str, text: str, original: str, *, path: str | None = None, twin: str = ""
) -> Iterator[Finding]:
    own, theirs = differences(text, original)
    if not (own or theirs):
        return
    here, there = (listed([each.written for each in numbers], _NAMED) for numbers in (own, theirs))
    if own and theirs:
        issue = f"This text has {here} where the same text in another language has {there}."
    elif own:
        issue = f"This text has {here}, which the same text in another language lacks."
    else:
        issue = f"This text lacks {there}, which the same text in another language has."
    said = f"In the other language it says: {_around(as_read(original), theirs)}"
    yield Finding(
        steps,
        issue,
        current=value,
        sure=_is_changed(own, theirs, len(as_read(text)))
        and _are_as_long(text, original)
        and not any(_is_a_size(each, text) for each in own),
        category=CONFLICT,
        severity=3,
        evidence=(Evidence(said, path, (twin,) if twin else ()),),
    )


def _is_changed(own: list[Number], theirs: list[Number], length: int) -> bool:
    """One number stands for another of its kind, in about its place. A translator may rightly add one, or leave one out."""
    return 0 < len(own) == len(theirs) <= _NAMED and all(
        one.is_year == other.is_year
        and (one.is_year or length <= _SHORT)
        and abs(one.at - other.at) * length <= _NEAR + length / 20
        for one, other in zip(own, theirs, strict=True)
    )


def _is_a_size(number: Number, text: str) -> bool:
    """Each language has its own file."""
    return bool(re.search(rf"{re.escape(number.written)}\s?[KkMG]i?[BbOo]\b", text))


def _are_as_long(one: str, other: str) -> bool:
    """Or else one is a summary, or about something else."""
    shorter, longer = sorted(len(as_read(each)) for each in (one, other))
    return longer <= 2 * shorter + 20


def _around(text: str, numbers: list[Number]) -> str:
    start = max(text.find(numbers[0].written) - _AROUND, 0) if numbers else 0
    return "…" * bool(start) + shorten(text[start:], 3 * _AROUND)
