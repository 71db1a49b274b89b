"""The languages that a catalogue is written in, and its records that are translations of each other."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from pydantic import BaseModel

from reviewfleet.records.digests import record_mark
from reviewfleet.records.languages import LANGUAGES, from_languages, function_words
from reviewfleet.records.languages.numbers import differences
from reviewfleet.records.paths import format_path, leaves
from reviewfleet.records.record import Record
from reviewfleet.records.vocabularies.languages import languages

MAX_DIFFERENCES = 5_000
_SHARE = 0.02  # Of the sentences in the commonest language, for another to be one of the catalogue's.
# A folder such as en/ or pt-BR/, or the end of a file's name, as in x.en.md and x_en.md.
_TAG = re.compile(
    r"(?<![^/\\])([a-z]{2})(?:[-_][A-Za-z]{2})?[/\\]|[-_.]([a-z]{2})(?:[-_][A-Z]{2})?(?=\.\w+$)"
)
_YEARS = re.compile(r"(?:1[89]|20)\d\d(?:[-–/]\d{2,4})?")


class Difference(NamedTuple):
    path: str
    twin: str  # Its file.
    text: str  # The twin's.


class TranslationIndex(BaseModel):
    languages: list[str] = []  # Their codes, the commonest first.
    differences: dict[str, list[Difference]] = {}  # Of numbers from its twin, by a translated record's mark.

    def __bool__(self) -> bool:
        return bool(self.languages or self.differences)

    def of(self, record: dict[str, Any]) -> list[Difference]:
        return self.differences.get(record_mark(record), []) if self.differences else []


def index_translations(records: Sequence[Record], uses: Callable[[str], int]) -> TranslationIndex:
    """`uses` says how many of the catalogue's sentences have a word."""
    codes, found, room = _languages(uses), defaultdict[str, list[Difference]](list), MAX_DIFFERENCES
    for at, first in originals(dict(enumerate(records))).items():
        if own := list(_differing(records[at], records[first]))[:room]:
            found[record_mark(records[at].data)] = own
            room -= len(own)
    return TranslationIndex(languages=codes, differences=found)


def originals(records: Mapping[int, Record]) -> dict[int, int]:
    """The position of the record that each translation is of. Their files' paths differ only in a language's code.

    The original is the one with no code, or else the first. Files that hold several records are not paired.
    """
    by_file = defaultdict[str, list[int]](list)
    for at, record in records.items():
        by_file[record.file].append(at)
    lone = {file: own[0] for file, own in by_file.items() if len(own) == 1}
    found, firsts = {}, dict[str, int]()
    for file, at in lone.items():
        for plain in _without_a_code(file):
            first = lone[plain] if plain in lone else firsts.setdefault(plain, at)
            if first != at and _are_translations(records[at], records[first]):
                found[at] = first
                break
    return found


def _without_a_code(file: str) -> Iterator[str]:
    for tag in _TAG.finditer(file):
        if (tag[1] or tag[2]) in _codes():
            yield file[: tag.start()] + file[tag.end() :]


@from_languages
def _codes() -> set[str]:
    return {term.forms["two letters"][0] for term in languages().terms} | LANGUAGES.keys()


def _are_translations(one: Record, other: Record) -> bool:
    """A code may be a country's, and then both records are in one language."""
    own, theirs = _language_of(one), _language_of(other)
    return own != theirs


def _language_of(record: Record) -> str:
    owners, votes = function_words(), defaultdict[str, int](int)
    for _, value in leaves(record.data):
        if isinstance(value, str) and " " in value:
            for word in owners.keys() & value.lower().split():
                for code in owners[word]:
                    votes[code] += 1
    return max(sorted(votes), key=votes.__getitem__, default="")


def _differing(translation: Record, original: Record) -> Iterator[Difference]:
    theirs = dict(leaves(original.data))
    for steps, text in leaves(translation.data):
        other = theirs.get(steps)
        if is_comparable(text, other) and any(differences(text, str(other))):
            yield Difference(format_path(steps), original.file, str(other))


def is_comparable(one: object, other: object) -> bool:
    """Both are running text, or years. Each language rightly has its own links and codes."""
    if not (isinstance(one, str) and isinstance(other, str)) or one == other:
        return False
    return " " in one or " " in other or bool(_YEARS.fullmatch(one) and _YEARS.fullmatch(other))


def _languages(uses: Callable[[str], int]) -> list[str]:
    """A language counts as much as the third commonest of the words that it alone has, so names count for little."""
    counts = {code: sorted(map(uses, own))[-3] for code, own in _own_words().items()}
    least = max(1, _SHARE * max(counts.values()))
    return sorted((code for code in counts if counts[code] >= least), key=lambda code: -counts[code])


@from_languages
def _own_words() -> dict[str, list[str]]:
    found = defaultdict[str, list[str]](list)
    for word, owners in function_words().items():
        if len(owners) == 1 and len(word) > 1:
            found[owners[0]].append(word)
    return {code: own for code, own in found.items() if len(own) >= 3}
