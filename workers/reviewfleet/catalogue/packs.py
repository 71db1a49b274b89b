"""Which records are reviewed together, and how a model is shown them: text that they repeat stands once."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import groupby, pairwise
from typing import Any

from reviewfleet.catalogue.translations import originals
from reviewfleet.records.parts import DESCRIBES
from reviewfleet.records.paths import Steps, leaves
from reviewfleet.records.record import Record

_NUMBER = re.compile(r"\d+")
_SYNTAX = 6  # Quotes, a colon and a comma; or a shared text's name.
SHORTEST_SHARED = 40  # A name and its entry would cost more than they save.
_OUTLINE, _OPENING, _CLOSING = 800, 110, 50  # Characters of a record, and of a long text.
_FEW = 3
_ADDRESS = re.compile(r"(?:[a-z][a-z0-9+.-]*+:[^\s:/]*+[:/]\S*+)?")
_SENTENCE_END = re.compile(r"[.!?\n](?:(?<!\n)\s|\n)(?=\S)")


def plan_packs(
    records: Mapping[int, Record], chosen: Iterable[int], *, most: int, size: int
) -> Iterator[list[int]]:
    """The `chosen` positions in packs of at most `most` records, and of about `size` characters as shown."""
    pack: list[int] = []
    seen, used = set[str](), 0
    for group in _with_translations({at: records[at] for at in chosen}):
        contents = [_contents(records[at]) for at in group]
        fixed, own = sum(each for each, _ in contents), set[str]().union(*(each for _, each in contents))
        if len(group) > most or fixed + sum(map(len, own)) > size:
            parts = [([at], *each) for at, each in zip(group, contents, strict=True)]
        else:
            parts = [(group, fixed, own)]
        for part, fixed, own in parts:
            if pack and (len(pack) + len(part) > most or used + fixed + sum(map(len, own - seen)) > size):
                yield pack
                pack, seen, used = [], set(), 0
            pack += part
            used += fixed + sum(map(len, own - seen))
            seen |= own
    if pack:
        yield pack


def _with_translations(records: Mapping[int, Record]) -> Iterable[list[int]]:
    """Each record with its translations, so that a model can compare them."""
    firsts, groups = originals(records), defaultdict[int, list[int]](list)
    for at in records:
        groups[firsts.get(at, at)].append(at)
    # Codes and titles that start alike are a catalogue's own way to say that records are related.
    return (groups[at] for at in sorted(groups, key=lambda at: in_order(records[at].label)))


def in_order(label: str) -> str:
    return _NUMBER.sub(lambda number: number[0].zfill(12), label.casefold())


def _contents(record: Record) -> tuple[int, set[str]]:
    """The characters that a record always takes, and the sentences that it may share."""
    fixed, own = 0, set()
    for steps, value in leaves(record.data):
        fixed += len(str(steps[-1])) + _SYNTAX
        for sentence in sentences(value) if isinstance(value, str) else [str(value)]:
            if len(sentence) < SHORTEST_SHARED:
                fixed += len(sentence)
            else:
                own.add(sentence.rstrip())
    return fixed, own


class SharedText:
    def __init__(self, records: Mapping[str, dict[str, Any]]) -> None:
        """`records` are by name, so each path starts with a record's name."""
        texts = {steps: text for steps, text in leaves(records) if isinstance(text, str)}
        self._mark = "§"
        while any(self._mark in text for text in texts.values()):
            self._mark += "§"
        passages = _passages({steps: text for steps, text in texts.items() if len(text) >= SHORTEST_SHARED})
        uses = Counter(passage.rstrip() for each in passages.values() for passage in each)
        shared = [passage for passage, count in uses.items() if count > 1 and len(passage) >= SHORTEST_SHARED]
        names = {passage: f"{self._mark}{number}" for number, passage in enumerate(shared, 1)}
        self.texts = {name: passage for passage, name in names.items()}
        self.places: defaultdict[str, list[Steps]] = defaultdict(list)
        shown = {}
        for steps, each in passages.items():
            for name in dict.fromkeys(names[text] for text in map(str.rstrip, each) if text in names):
                self.places[name].append(steps)
            shown[texts[steps]] = "".join(_named(passage, names) for passage in each)
        self.records: dict[str, Any] = _with_texts(dict(records), lambda text: shown.get(text, text))

    def expand(self, quote: str) -> str:
        return re.sub(rf"{self._mark}\d+", lambda name: self.texts.get(name[0], name[0]), quote)


def sentences(text: str) -> list[str]:
    """Each with the space after it, so that together they are the text."""
    ends = [0, *(end.end() for end in _SENTENCE_END.finditer(text)), len(text)]
    return [text[start:end] for start, end in pairwise(ends)]


def outlines(records: Mapping[str, dict[str, Any]]) -> dict[str, Any]:
    """What says what each record is about, and so tells it from its siblings.

    Long texts and lists are cut. Addresses and flags are left out, and so is what many of the records say alike.
    """
    uses = Counter(pair for record in records.values() for pair in record.items() if isinstance(pair[1], str))
    common = {
        pair
        for pair, count in uses.items()
        if count > _FEW and (count == len(records) or len(pair[1]) > _OPENING)
    }
    return {name: _leading_fields(record, common) for name, record in records.items()}


def _leading_fields(record: dict[str, Any], common: set[tuple[str, str]]) -> dict[str, Any]:
    """Those that describe it, and as many of the others as there is room for."""
    fields, room = {}, _OUTLINE
    for key, value in _outline(record).items():
        is_common = isinstance(value, str) and (key, record[key]) in common
        if DESCRIBES.search(key) or (room > 0 and not is_common):
            fields[key] = value
            room -= len(key) + len(str(value))
    return fields


def _outline(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _outline(each) for key, each in value.items() if _says_something(each)}
    if isinstance(value, list):  # Only its end goes, so that positions stay true.
        return [_outline(each) for each in value[: _FEW if value and isinstance(value[0], dict) else None]]
    return _abridged(value) if isinstance(value, str) else value


def _says_something(value: Any) -> bool:
    return not (isinstance(value, bool | None) or (isinstance(value, str) and _ADDRESS.fullmatch(value)))


def _abridged(text: str) -> str:
    if len(text) <= _OPENING + _CLOSING:
        return text
    last = sentences(text.rstrip()[-_CLOSING:])
    closing = last[-1] if len(last) > 1 else ""
    return f"{text[:_OPENING].rsplit(' ', 1)[0]} … {closing}".rstrip()


def _passages(texts: dict[Steps, str]) -> dict[Steps, list[str]]:
    """Each text in runs of sentences that the same texts have."""
    split = {text: sentences(text) for text in texts.values()}
    holders: defaultdict[str, list[int]] = defaultdict(list)
    for number, each in enumerate(split.values()):
        for sentence in dict.fromkeys(map(str.rstrip, each)):
            holders[sentence].append(number)

    def runs(each: list[str]) -> Iterator[str]:
        return ("".join(run) for _, run in groupby(each, lambda sentence: holders[sentence.rstrip()]))

    joined = {text: list(runs(each)) for text, each in split.items()}
    return {steps: joined[text] for steps, text in texts.items()}


def _named(passage: str, names: dict[str, str]) -> str:
    text = passage.rstrip()
    return names.get(text, text) + passage[len(text) :]


def _with_texts(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: _with_texts(each, change) for key, each in value.items()}
    if isinstance(value, list):
        return [_with_texts(each, change) for each in value]
    return change(value) if isinstance(value, str) else value
