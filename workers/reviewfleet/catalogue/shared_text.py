"""A pack's records as they are shown to a model: text that they repeat stands once, under a name."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from itertools import groupby
from typing import Any

from reviewfleet.records.paths import Steps, leaves

SHORTEST_SHARED = 40  # A name and its entry would cost more than they save.
_OPENING, _CLOSING = 220, 160
_SENTENCE_START = re.compile(r"(?<=[.!?]\s)(?=\S)|(?<=\n\n)(?=\S)")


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
    return _SENTENCE_START.split(text)


def outline(record: dict[str, Any]) -> dict[str, Any]:
    """The record with its long texts cut to how they open and close, where they say what they are about."""
    outlined: dict[str, Any] = _with_texts(record, _abridged)
    return {key: value for key, value in outlined.items() if not isinstance(value, bool | None)}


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
