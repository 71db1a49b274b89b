"""The words of a catalogue, counted by sentence: a paragraph that many records share has one vote."""

import re
from collections import Counter
from collections.abc import Hashable

from pydantic import BaseModel

from reviewfleet.catalogue.cells import Cell
from reviewfleet.catalogue.fields import Deriving

WORD = re.compile(r"[^\W\d_]+")
LONGEST_WORD = 24
MAX_BYTES = 1_200_000  # Of JSON, for the words. The values get a tenth as much again.

_LINK = re.compile(r"://\S+")
# A line break ends no sentence, since files wrap the same text differently.
_SENTENCE_END = re.compile(r"[.!?\n\\](?:(?<=[.!?])\s|(?<=\n)\n|(?<=\\)[nrt])")

_LETTERS_ONLY = bytes(code if code > 127 or chr(code).isalpha() else 32 for code in range(256))


def lower_words(text: str) -> list[str]:
    """`WORD.findall(text.lower())`, several times as fast."""
    words = text.lower().encode(errors="replace").translate(_LETTERS_ONLY).decode().split()
    return (
        words
        if text.isascii()
        else [word for each in words for word in ((each,) if each.isascii() else WORD.findall(each))]
    )


class WordIndex(Deriving, BaseModel):
    sentences: dict[str, int] = {}  # For each word, how many different sentences have it.
    values: dict[str, int] = {}  # For a word that several records have as a whole value, how many do.
    truncated: bool = False  # The rarest words were left out, so a count of 0 shows nothing.

    def uses(self, word: str) -> int:
        """How many different sentences have `word`, in any case."""
        return self.sentences.get(word.lower(), 0)

    def uses_as_value(self, word: str) -> int:
        """How many records have a field that holds `word` and nothing else; 0 if fewer than two do."""
        return self.values.get(word.lower(), 0)


class WordCounter:
    def __init__(self) -> None:
        self._seen: set[int] = (
            set()
        )  # The hashes of the texts, sentences and lists of words that have been counted.
        self._sentences = Counter[str]()
        self._values = Counter[str]()

    def add(self, filled: list[Cell]) -> None:
        texts = {cell.value for cell in filled if isinstance(cell.value, str)}
        self._values.update({text.lower() for text in texts if text.isalpha()})
        words: list[str] = []
        for text in filter(self._is_new, texts):
            for sentence in _SENTENCE_END.split(_LINK.sub(" ", text) if "://" in text else text):
                # Sentences that differ only in numbers, spacing or punctuation are one.
                if self._is_new((sentence, 0)) and self._is_new(own := tuple(lower_words(sentence))):
                    words += set(own)
        self._sentences.update(words)

    def _is_new(self, thing: Hashable) -> bool:
        size = len(self._seen)
        self._seen.add(hash(thing))
        return len(self._seen) > size

    def result(self) -> WordIndex:
        words = {word: count for word, count in self._sentences.items() if len(word) <= LONGEST_WORD}
        values = {word: count for word, count in self._values.items() if count > 1 and word in words}
        kept = _commonest(words, MAX_BYTES)
        return WordIndex(
            sentences=kept, values=_commonest(values, MAX_BYTES // 10), truncated=len(kept) < len(words)
        )


def _commonest(counts: dict[str, int], room: int) -> dict[str, int]:
    kept = {}
    for word in sorted(sorted(counts), key=counts.__getitem__, reverse=True):
        room -= len(f'"{word}":{counts[word]},'.encode())
        if room < 0:
            break
        kept[word] = counts[word]
    return kept
