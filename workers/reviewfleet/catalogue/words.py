"""The words of a catalogue, counted by sentence: a paragraph that many records share has one vote."""

import re
from collections import Counter
from hashlib import blake2b

from pydantic import BaseModel

from reviewfleet.catalogue.fields import Deriving
from reviewfleet.records.paths import leaves
from reviewfleet.records.record import Record

WORD = re.compile(r"[^\W\d_]+")
LONGEST_WORD = 24
MAX_BYTES = 1_200_000  # Of JSON, for the words. The values get a tenth as much again.

_LINK = re.compile(r"://\S+")
# A line break ends no sentence, since files wrap the same text differently.
_SENTENCE_END = re.compile(r"[.!?]\s|\n\n|\\[nrt]")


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
        self._seen: set[bytes] = set()
        self._texts: set[str] = set()  # The last record's, most of which its sibling may repeat.
        self._sentences = Counter[str]()
        self._values = Counter[str]()

    def add(self, record: Record) -> None:
        texts = {value.lower() for _, value in leaves(record.data) if isinstance(value, str)}
        self._values.update(filter(str.isalpha, texts))
        for text in texts - self._texts:
            for sentence in _SENTENCE_END.split(_LINK.sub(" ", text)):
                # Sentences that differ only in numbers, spacing or punctuation are one.
                words = WORD.findall(sentence)
                mark = blake2b(" ".join(words).encode(), digest_size=8).digest()
                if mark not in self._seen:
                    self._seen.add(mark)
                    self._sentences.update(set(words))
        self._texts = texts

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
