"""Finds a value that is another way to write a usual one, so that filters and counts miss the record.

Example: "Bi-weekly" where 200 records say "Biweekly", or the tag "housng" where 40 say "housing".
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import Any, NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA

from reviewfleet.catalogue.cells import kind, says_something
from reviewfleet.catalogue.fields import LONGEST_USUAL, FieldStats
from reviewfleet.checks.common.counts import known_cells, quoted, records_say
from reviewfleet.checks.common.field_kinds import names_data
from reviewfleet.checks.common.variants import TOKEN, folded, same_word
from reviewfleet.checks.english.word_lists import lexicon
from reviewfleet.checks.rule import Context
from reviewfleet.findings.finding import Finding, Fix
from reviewfleet.findings.grades import CONFLICT

_ACRONYM = re.compile(r" ?\([A-Z][A-Za-z-]*[A-Z]\)$")
_LIST_SEPARATOR = re.compile("[,;] ")
_LEAST_USES, _SURE_USES = 3, 5
_RARER = 3  # How many times a variant is outnumbered.
_MOSTLY_USUAL = 0.6  # The share of a field's values that are repeated, if writers pick from a list.


class Variant(NamedTuple):
    usual: str
    fix: Fix
    is_sure: bool


def find(record: dict[str, Any], context: Context) -> Iterator[Finding]:
    for cell, field in known_cells(record, context):
        if not (isinstance(cell.value, str) and field.usual and len(cell.text) <= LONGEST_USUAL):
            continue
        if kind(cell.text) not in ("word", "phrase"):
            continue
        for text, found in field.derived(_judge)(cell.text):
            yield Finding(
                cell.steps,
                f"{quoted(text)} is elsewhere written {quoted(found.usual)}.",
                current=cell.value,
                suggestion=None if found.fix == "unknown" else cell.value.replace(text, found.usual, 1),
                guess=found.fix == "guess",
                sure=found.is_sure and not names_data(cell.steps, cell.text),
                category=CONFLICT,
                evidence=tuple(
                    records_say(field.count(each), each)
                    for each in (found.usual, text)
                    if each in field.usual or each == cell.text
                ),
            )


def _judge(field: FieldStats) -> Callable[[str], list[tuple[str, Variant]]]:
    return lru_cache(256)(partial(_variants, field=field))


def _variants(text: str, field: FieldStats) -> list[tuple[str, Variant]]:
    """Of the whole value, or else of the names that it lists."""
    if found := _variant(text, field):
        return [(text, found)]
    names = [name for name in _LIST_SEPARATOR.split(text) if name != text and name.count(" ") > 1]
    return [(name, found) for name in names if (found := _reworded(name, field))]


def _variant(text: str, field: FieldStats) -> Variant | None:
    found = _respelt(text, field) or _reworded(text, field) or _abbreviated(text, field)
    # The usual value may be a variant too, and a fix should need no second fix.
    if found and (further := _reworded(found.usual, field)) and further.fix != "unknown":
        return Variant(further.usual, "guess" if found.fix == "exact" else found.fix, found.is_sure)
    return found


def _respelt(text: str, field: FieldStats) -> Variant | None:
    """The same letters, with other capitals, spaces or punctuation."""
    usual = field.derived(_spellings).get(folded(text), text)
    if usual == text:
        return None
    if field.count(usual) < _RARER * field.count(text):
        return Variant(usual, "guess", False) if field.is_coded else None
    if _may_be_another_unit(text, usual):
        return Variant(usual, "guess", False)
    # In free text, capitals and a last full stop are matters of taste, and so is a sentence's punctuation.
    ours, theirs = (TOKEN.findall(each.lower()) for each in (text, usual))
    is_taste = text.lower().rstrip("./)") == usual.lower().rstrip("./)") or (ours == theirs and len(ours) > 5)
    is_listed = field.is_coded or (field.derived(_repeated) >= _MOSTLY_USUAL * field.values and not is_taste)
    return Variant(usual, "exact", is_listed and field.count(usual) >= _SURE_USES)


def _abbreviated(text: str, field: FieldStats) -> Variant | None:
    """Only the acronym of a usual value that spells it out."""
    usual = field.derived(_by_acronym).get(text)
    is_rarer = usual and field.count(usual) >= _RARER * field.count(text)
    return Variant(usual, "guess", field.count(usual) >= _SURE_USES) if usual and is_rarer else None


def _by_acronym(field: FieldStats) -> dict[str, str]:
    found = ((_ACRONYM.search(text), text) for text in reversed(field.usual) if text.count("(") == 1)
    return {
        short[0].strip(" ()"): text for short, text in found if short and short[0].strip(" (")[0] == text[0]
    }


def _repeated(field: FieldStats) -> int:
    return sum(field.usual.values())


def _may_be_another_unit(text: str, usual: str) -> bool:
    """In a symbol, such as mW or Mb, a capital changes the meaning."""
    changed = set(TOKEN.findall(text)) ^ set(TOKEN.findall(usual))
    return any(
        len(word) <= 3 and lexicon().frequency.get(word.lower(), 0) < 5.5
        for word in changed
        if word.isalpha() and text.lower() == usual.lower()
    )


def _reworded(text: str, field: FieldStats) -> Variant | None:
    """The same but for one word's form, a slip, or an acronym."""
    if next(iter(field.usual.values())) < _RARER * field.count(text):
        return None
    spellings, alike = field.derived(_spellings), field.derived(_by_outline)
    near = [
        spellings[each]
        for outline in _outlines(text)
        if outline in alike
        for each, _, _ in process.extract(
            folded(text), alike[outline], scorer=OSA.distance, score_cutoff=12, limit=10
        )
    ]
    for usual in sorted(near, key=field.count, reverse=True):
        if field.count(usual) >= _RARER * field.count(text) and (fix := _same_meaning(text, usual, field)):
            return Variant(
                usual, fix, fix == "exact" or (fix == "guess" and field.count(usual) >= _SURE_USES)
            )
    return None


def _outlines(text: str) -> list[tuple[str, ...]]:
    """Two values that differ only in the form of one word have one of these in common."""
    words = _words(text)
    return [(*words[:at], word[0], *words[at + 1 :]) for at, word in enumerate(words)]


def _by_outline(field: FieldStats) -> dict[tuple[str, ...], list[str]]:
    """So that a value is compared with a few of the usual ones, however many there are."""
    found = defaultdict(list)
    for key, text in field.derived(_spellings).items():
        own = " ".join(word for word in _words(text) if word not in field.fixed_words)
        for outline in dict.fromkeys(_outlines(text) + _outlines(own)[:1]):
            found[outline].append(key)
    return found


def _words(text: str) -> list[str]:
    return TOKEN.findall(_ACRONYM.sub("", text).lower())


def _spellings(field: FieldStats) -> dict[str, str]:
    """The best way to write each usual value, by its folded form."""
    common = [text for text, count in field.usual.items() if count >= _LEAST_USES and says_something(text)]
    alike = defaultdict(list)
    for text in common:
        alike[folded(text)].append(text)
    styles, best = _styles(common), {}
    for key, texts in alike.items():
        # How the field's other values use capitals settles a close vote.
        close = [text for text in texts if field.count(texts[0]) < _RARER * field.count(text)]
        others = styles - _styles(texts)
        best[key] = max(close, key=lambda text: others[_capitals(text)])
    return best


def _styles(values: list[str]) -> Counter[tuple[bool, bool]]:
    return Counter(_capitals(each) for each in values if " " in each)


def _capitals(text: str) -> tuple[bool, bool]:
    return text[0].isupper(), text.split()[-1][0].isupper()


def _same_meaning(text: str, usual: str, field: FieldStats) -> Fix | None:
    ours, theirs = _words(text), _words(usual)
    acronyms = {found[0].strip() for each in (text, usual) if (found := _ACRONYM.search(each))}
    if ours == theirs:
        return "guess" if len(acronyms) == 1 and acronyms.pop()[1] == usual[0] else None
    if field.is_coded and ours == [word for word in theirs if word not in field.fixed_words]:
        return "guess"
    if len(ours) != len(theirs) or len(acronyms) > 1:
        return None
    differing = [pair for pair in zip(ours, theirs, strict=True) if pair[0] != pair[1]]
    return same_word(*differing[0]) if len(differing) == 1 else None
