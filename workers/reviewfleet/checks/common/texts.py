"""The texts of a record that may be English, including those inside JSON that is held in a string."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from reviewfleet.catalogue.words import WORD
from reviewfleet.checks.english import languages
from reviewfleet.checks.english.languages import Language
from reviewfleet.checks.english.prose import GRAMMAR, without_markup
from reviewfleet.findings.edits import Edit
from reviewfleet.records.paths import Steps, value_at

_JSON_START = re.compile(r"\s*[\[{]")
_JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"(\s*+:)?')
_JSON_CHARACTER = re.compile(r"(?i)\\ud[89ab]..\\ud[c-f]..|\\u....|\\.|.", re.DOTALL)


@dataclass(frozen=True)
class Passage:
    steps: Steps  # Of the record's field.
    value: str  # The whole of that field.
    text: str
    inner: Steps = ()  # If the field holds JSON: the path within it,
    offset: int | None = None  # and where the text starts in `value`.

    @property
    def keys(self) -> Steps:
        return (*self.steps, *self.inner)

    @cached_property
    def prose(self) -> str:
        return without_markup(self.text)

    def edit(self, start: int, end: int, right: str) -> Edit:
        """The edit to the field that replaces `text[start:end]`."""
        if self.offset is not None:
            start, end = self._places[start], self._places[end]
            right = json.dumps(right, ensure_ascii=False)[1:-1]
        return Edit(start, end, self.value[start:end], right)

    @cached_property
    def _places(self) -> list[int]:
        characters = _JSON_CHARACTER.finditer(self.value, self.offset or 0)
        return [each.start() for _, each in zip(range(len(self.text) + 1), characters, strict=False)]


def passages(record: dict[str, Any]) -> Iterator[Passage]:
    """In the record's order, without those that it declares to be in another language."""
    for steps, value, language in _strings(record, "english"):
        if held := _held_json(value):
            document, offsets = held
            for inner, text, own in _strings(document, language):
                if _may_be_english(text, own):
                    yield Passage(steps, value, text, inner, value_at(offsets, inner))
        elif _may_be_english(value, language):
            yield Passage(steps, value, value)


def _strings(root: Any, language: Language) -> Iterator[tuple[Steps, str, Language]]:
    stack: list[tuple[Steps, Any, Language]] = [((), root, language)]
    while stack:
        steps, node, language = stack.pop()
        if isinstance(node, str):
            yield steps, node, language
        elif isinstance(node, list):
            stack += [((*steps, at), item, language) for at, item in enumerate(node)][::-1]
        elif isinstance(node, dict):
            language = languages.of_object(node, language, is_root=not steps)
            if "value" in node and isinstance(name := node.get("key"), str):  # A key written as data.
                language = languages.of_keys({name}).get(name, language)
            own = languages.of_keys(node.keys())
            stack += [((*steps, key), item, own.get(key, language)) for key, item in node.items()][::-1]


def _may_be_english(text: str, language: Language) -> bool:
    if language == "perhaps":
        return len(GRAMMAR.intersection(WORD.findall(text.lower()))) >= 2
    return language == "english"


def _held_json(value: str) -> tuple[Any, Any] | None:
    """The list or object that `value` holds, and a copy with each string's offset in its place."""
    if not _JSON_START.match(value):
        return None
    try:
        document = json.loads(value)
        offsets = _JSON_STRING.sub(lambda string: string[0] if string[1] else str(string.start() + 1), value)
        return document, json.loads(offsets)
    except (ValueError, RecursionError):
        return None  # Prose that opens with a bracket.
