"""The texts of a record, including those inside JSON that is held in a string."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from reviewfleet.catalogue.words import WORD
from reviewfleet.checks.common.field_kinds import holds_code
from reviewfleet.checks.common.protected import Stretches
from reviewfleet.checks.english import markup
from reviewfleet.checks.english.code import Span, code_spans
from reviewfleet.checks.english.prose import GRAMMAR
from reviewfleet.checks.languages.declared import UNDECLARED, Declared, of_keys, of_object
from reviewfleet.findings.edits import Edit
from reviewfleet.records.marks import cut_ends
from reviewfleet.records.paths import Steps, leaves, objects, value_at
from reviewfleet.records.text import cached_by_text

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
    # Whether its first and last words go on in another field, as in XML.
    cut: tuple[bool, bool] = (False, False)
    declared: Declared = UNDECLARED
    hidden: tuple[Span, ...] = ()  # Stretches that are left out of `prose`.

    @property
    def keys(self) -> Steps:
        return (*self.steps, *self.inner)

    @property
    def may_be_english(self) -> bool:
        """Going by what the record declares."""
        code, is_certain = self.declared
        return code == "en" or (
            not is_certain and len(GRAMMAR.intersection(WORD.findall(self.text.lower()))) >= 2
        )

    @cached_property
    def _reading(self) -> markup.Reading:
        if not (any(self.cut) or self.hidden):
            return _read(self.text)
        prose, split = _read(self.text)
        if self.cut[0]:
            prose = re.sub(r"^\S+", lambda word: " " * len(word[0]), prose)
        if self.cut[1] and prose[-1:].strip():
            prose = prose[: -len(prose.rsplit(maxsplit=1)[-1])].ljust(len(prose))
        return markup.Reading(Stretches(self.hidden).blanked(prose), split)

    @property
    def prose(self) -> str:
        """The text as a reader sees it, without code. Each word starts where it does in `text`."""
        return self._reading.prose

    @property
    def split_words(self) -> str:
        """Those that have markup inside, and so are not to be found in `text`."""
        return " ".join("".join(each.text for each in letters) for letters in self._reading.split.values())

    def pieces(self, start: int) -> list[str]:
        """If the word of `prose` that starts here has markup inside, the stretches between."""
        letters = self._reading.split.get(start)
        return list(markup.pieces(letters)) if letters else []

    def is_as_written(self, start: int, end: int) -> bool:
        return self.text[start:end] == self.prose[start:end]

    def respell(self, start: int, end: int, right: str) -> Edit:
        """The edit that replaces a word of `prose`, and keeps any markup inside it."""
        if letters := self._reading.split.get(start):
            return self.edit(letters[0].start, letters[-1].end, markup.respelt(self.text, letters, right))
        return self.edit(start, end, right)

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


@cached_by_text
def _read(text: str) -> markup.Reading:
    prose, split = markup.read(text)
    # Blanked markup would pass for indentation, so code is looked for in the text as it is written.
    return markup.Reading(Stretches(code).blanked(prose) if (code := code_spans(text)) else prose, split)


def texts_of(record: dict[str, Any]) -> list[tuple[Steps, str]]:
    """Every text as it is stored, code and all."""
    return [leaf for leaf in leaves(record) if isinstance(leaf[1], str)]


def every_passage(record: dict[str, Any]) -> list[Passage]:
    """Each text that is not code, in the record's order."""
    found = []
    for steps, value, language in _strings(record, UNDECLARED):
        if held := _held_json(value):
            document, offsets = held
            found += [
                Passage(steps, value, text, inner, value_at(offsets, inner), declared=own)
                for inner, text, own in _strings(document, language)
            ]
        else:
            found.append(Passage(steps, value, value, cut=cut_ends(record, steps), declared=language))
    return [each for each in found if not holds_code(each.keys, each.text)]


def own_keys(record: dict[str, Any]) -> set[str]:
    """Those of the record's objects, and of any JSON that it holds in a string."""
    held = (_held_json(value) for _, value in leaves(record) if isinstance(value, str))
    documents = [record, *(each[0] for each in held if each)]
    return {key for document in documents for _, node in objects(document) for key in node}


def _strings(root: Any, language: Declared) -> Iterator[tuple[Steps, str, Declared]]:
    stack: list[tuple[Steps, Any, Declared]] = [((), root, language)]
    while stack:
        steps, node, language = stack.pop()
        if isinstance(node, str):
            yield steps, node, language
        elif isinstance(node, list):
            stack += [((*steps, at), item, language) for at, item in enumerate(node)][::-1]
        elif isinstance(node, dict):
            language = of_object(node, language, is_root=not steps)
            if "value" in node and isinstance(name := node.get("key"), str):  # A key written as data.
                language = of_keys({name}).get(name, language)
            own = of_keys(node.keys())
            stack += [((*steps, key), item, own.get(key, language)) for key, item in node.items()][::-1]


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
