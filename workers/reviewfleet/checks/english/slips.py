"""Which records a finding in shared text is about, when the model doesn't say.

A slip of the pen is wrong wherever it stands. A change of meaning, such as "men" to "women", may be right for one
record and wrong for the next.
"""

import re
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from rapidfuzz.distance import DamerauLevenshtein, Prefix

from reviewfleet.checks.english.prose import SMALL_WORDS
from reviewfleet.checks.english.typing_errors import skeleton
from reviewfleet.checks.english.word_lists import lexicon
from reviewfleet.findings.edits import Edit, edits
from reviewfleet.findings.finding import Confidence
from reviewfleet.records.paths import Steps, leaves

_WORD = re.compile(r"[^\W_]+")
_EMPTY_WORDS = (SMALL_WORDS | {"s", "there", "those", "being"}) - {"not", "or", "all", "per"}
_ENDINGS = {"", "s", "es", "y", "ies", "e", "d", "ed", "ied", "ing", "ly"}
_LONGEST_LABEL = 200
_LONGEST_SLIP = 60

# A near miss may be a slip, or a word that some of the records mean.
Kind = Literal["slip", "near miss", "meaning"]


class Verdict(NamedTuple):
    confidence: Confidence
    is_slip: bool = False
    shown_by: Steps | None = None  # The place of the record's field that has the suggested words.


class _Change(NamedTuple):
    wrong: list[str]
    right: list[str]


def judge(text: str, mended: Any, records: Mapping[str, Any]) -> dict[str, Verdict]:
    """For the `records` that have `text`, by name. One whose other fields agree with the text is left out."""
    if not isinstance(mended, str) or mended == text:
        return dict.fromkeys(records, Verdict("possible"))
    kinds = [(change, _kind(change, text)) for change in map(_change, edits(text, mended))]
    doubtful = [change for change, kind in kinds if kind != "slip"]
    wrong = {word.lower() for each in doubtful for word in each.wrong} - SMALL_WORDS
    right = {word.lower() for each in doubtful for word in each.right} - SMALL_WORDS
    agrees = {name for name, record in records.items() if _field_with(wrong - right, record, text)}
    differs = {
        name: path for name, each in records.items() if (path := _field_with(right - wrong, each, text))
    }
    is_contested = any(0 < len(side) < len(records) for side in (agrees, differs))
    if not is_contested and all(kind != "meaning" for _, kind in kinds):
        return dict.fromkeys(records, Verdict("sure", is_slip=True))
    return {
        name: Verdict("sure", shown_by=differs[name])
        if name in differs.keys() - agrees
        else Verdict("possible")
        for name in records
        if name not in agrees or name in differs or len(agrees) == len(records)
    }


def _field_with(words: set[str], record: Any, text: str) -> Steps | None:
    """A short field, such as a title or a unit, that has all the words outside the shared text."""
    for steps, value in leaves(record) if words else ():
        own = str(value).replace(text, " ")
        if len(own) <= _LONGEST_LABEL and words <= set(_WORD.findall(own.lower())):
            return steps
    return None


def _change(edit: Edit) -> _Change:
    wrong, right = _WORD.findall(edit.wrong), _WORD.findall(edit.right)
    for end in (0, -1):
        while wrong and right and wrong[end].lower() == right[end].lower():
            del wrong[end], right[end]
    return _Change(wrong, right)


def _kind(change: _Change, text: str) -> Kind:
    wrong, right = (" ".join(words).lower() for words in change)
    if wrong and not right and f" {wrong} {wrong} " in f" {' '.join(_WORD.findall(text.lower()))} ":
        return "slip"
    if any(map(str.isdigit, right)) or any(map(str.isdigit, change.wrong)):
        return "meaning"
    if wrong.replace(" ", "") == right.replace(" ", "") or {*wrong.split(), *right.split()} <= _EMPTY_WORDS:
        return "slip"
    if not (wrong and right) or max(len(wrong), len(right)) > _LONGEST_SLIP:
        return "meaning"
    if all("".join(words).isupper() and len("".join(words)) < 5 for words in change):  # Two abbreviations.
        return "meaning"
    return _kind_of_respelling(wrong, right)


def _kind_of_respelling(wrong: str, right: str) -> Kind:
    english, distance = lexicon(), DamerauLevenshtein.distance(wrong, right)
    is_word, is_meant = (all(word in english.frequency for word in each.split()) for each in (wrong, right))
    if not is_word:
        if is_meant and distance <= max(2, len(right) // 3):
            return "slip"
        return "near miss" if distance <= 1 + (wrong[0] == right[0] and len(right) > 5) else "meaning"
    if {wrong, right} <= english.names or ("illion" in wrong and "illion" in right):
        return "meaning"
    stem = Prefix.similarity(wrong, right)
    if stem > 2 and {wrong[stem:], right[stem:]} <= _ENDINGS:
        return "slip"
    sounds_alike = distance == 2 and min(len(wrong), len(right)) > 4 and skeleton(wrong) == skeleton(right)
    return "near miss" if distance == 1 or sounds_alike else "meaning"
