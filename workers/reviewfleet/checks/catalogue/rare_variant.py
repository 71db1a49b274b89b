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

from reviewfleet.catalogue.cells import Cell, kind, says_something
from reviewfleet.catalogue.fields import LONGEST_USUAL, FieldStats
from reviewfleet.checks.common.counts import known_cells, quoted, records_say
from reviewfleet.checks.common.field_kinds import is_tag, last_keys, names_data, names_people
from reviewfleet.checks.common.variants import TOKEN, folded, same_word
from reviewfleet.checks.english.word_lists import lexicon
from reviewfleet.checks.rule import Context
from reviewfleet.findings.finding import Finding, Fix
from reviewfleet.findings.grades import CONFLICT

_ACRONYM = re.compile(r" ?\([A-Z][A-Za-z-]*[A-Z]\)$")
_SETTING = re.compile(r"[\W_]+|[a-z\d]+(?:[-_.:/][a-z\d]+)+")  # A separator, an id or a host.
_LIST_SEPARATOR = re.compile("[,;] ")
_LEAST_USES, _SURE_USES = 3, 5
_RARER = 3  # How many times a variant is outnumbered.
_NAMING = frozenset(["name", "title", "label", "field", "series", "unit", "value", "description"])
_SHORTEST_SLIP = 6  # Letters. A shorter word may be an acronym.
_LONGEST_LABEL = 8  # Words.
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
                sure=found.is_sure and _is_a_label(cell),
                category=CONFLICT,
                evidence=tuple(
                    records_say(field.count(each), each)
                    for each in (found.usual, text)
                    if each in field.usual or each == cell.text
                ),
            )


def _is_a_label(cell: Cell) -> bool:
    """One that people pick from a list. A person, a file or a chart's series is called what it is called."""
    is_in_an_entry = any(isinstance(step, int) for step in cell.steps[:-1]) and not is_tag(cell.steps)
    is_named = is_in_an_entry and _NAMING.intersection(last_keys(cell.steps)[1])
    is_a_setting = bool(_SETTING.fullmatch(cell.text)) and not is_tag(cell.steps)
    return not (is_named or is_a_setting or names_people(cell.steps) or names_data(cell.steps, cell.text))


def _judge(field: FieldStats) -> Callable[[str], list[tuple[str, Variant]]]:
    return lru_cache(256)(partial(_variants, field=field))


def _variants(text: str, field: FieldStats) -> list[tuple[str, Variant]]:
    """Of the whole value, or else of the names that it lists."""
    if found := _variant(text, field):
        return [(text, found)]
    names = [name for name in _LIST_SEPARATOR.split(text) if name != text and name.count(" ") > 1]
    return [(name, found) for name in names if (found := _reworded(name, field)) and found.usual not in text]


def _variant(text: str, field: FieldStats) -> Variant | None:
    found = _respelt(text, field) or _reworded(text, field) or _abbreviated(text, field)
    # The usual value may be a variant too, and a fix should need no second fix.
    if found and (further := _reworded(found.usual, field)) and further.fix != "unknown":
        return Variant(further.usual, "guess" if found.fix == "exact" else found.fix, found.is_sure)
    return found


def _respelt(text: str, field: FieldStats) -> Variant | None:
    """The same letters, with other capitals, spaces or punctuation."""
    usual = field.derived(_spellings).get(folded(text), text)
    if usual == text or (usual.split() == text.split() and "\n" in text):  # A file's own wrapping.
        return None
    if field.count(usual) < _RARER * field.count(text):
        return Variant(usual, "guess", False) if field.is_coded else None
    if _may_be_another_unit(text, usual):
        return Variant(usual, "guess", False)
    # In free text, capitals and a last full stop are matters of taste, and so is a sentence's punctuation.
    ours, theirs = (TOKEN.findall(each.lower()) for each in (text, usual))
    is_taste = text.lower().rstrip("./)") == usual.lower().rstrip("./)") or (ours == theirs and len(ours) > 5)
    is_listed = field.is_coded or (field.derived(_repeated) >= _MOSTLY_USUAL * field.values and not is_taste)
    is_sure = is_listed and field.count(usual) >= max(_SURE_USES, _SURE_USES * field.count(text))
    return Variant(usual, "exact", is_sure and not _may_be_better(text, usual))


def _may_be_better(text: str, usual: str) -> bool:
    """The usual value may be the one that has lost a space, or be no more right than this one."""
    is_spaced = len(text.split()) > len(usual.split()) and "".join(text.lower().split()) == "".join(
        usual.lower().split()
    )
    is_hyphenated = text.lower().replace("-", " ") == usual.lower() != text.lower()
    is_a_list = "," in text.rstrip(",") and "," not in usual
    is_capitalised = " " in text and text[0].isupper() and usual[0].islower()
    is_abbreviated = text.rstrip(".").count(".") > usual.count(".")  # As in "P.O. Box".
    is_prose = text.count(" ") >= _LONGEST_LABEL or "\n" in text
    return (
        is_spaced
        or is_hyphenated
        or is_a_list
        or is_capitalised
        or is_prose
        or is_abbreviated
        or ("&" in text) != ("&" in usual)
    )


def _abbreviated(text: str, field: FieldStats) -> Variant | None:
    """Only the acronym of a usual value that spells it out."""
    usual = field.derived(_by_acronym).get(text)
    is_rarer = usual and field.count(usual) >= _RARER * field.count(text)
    return Variant(usual, "guess", False) if usual and is_rarer else None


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
                usual, fix, _is_a_slip(text, usual) and (fix == "exact" or field.count(usual) >= _SURE_USES)
            )
    return None


def _is_a_slip(text: str, usual: str) -> bool:
    """A plural, an acronym, a regional spelling or a word of another language is as right as the usual one."""
    differing = [pair for pair in zip(_words(text), _words(usual), strict=False) if pair[0] != pair[1]]
    if len(differing) != 1 or len(_words(text)) != len(_words(usual)):
        # It has lost a word that all the others have. A code with fewer parts is another code.
        return len(_words(text)) < len(_words(usual)) and " " in usual
    (word, meant), lists = differing[0], lexicon()
    if meant == f"{word}ly":
        return True
    is_unknown = word not in lists.frequency and not lists.is_foreign(word) and OSA.distance(word, meant) == 1
    return is_unknown and not word.startswith(meant) and len(meant) >= _SHORTEST_SLIP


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
    common = [
        text
        for text, count in field.usual.items()
        if count >= _LEAST_USES and says_something(text) and text == " ".join(text.split())
    ]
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
