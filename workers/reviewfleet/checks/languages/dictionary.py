"""A language's words, compiled once from the data files of simplemma, pyspellchecker and wordfreq.

German has a million and a half forms. Each is one number in a sorted table, which is searched as it was read.
"""

import gzip
import json
import threading
import unicodedata
from array import array
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from importlib.util import find_spec
from itertools import takewhile
from pathlib import Path
from zlib import crc32

from reviewfleet.checks.english.word_cache import Tables, cached
from reviewfleet.errors import ConfigError
from reviewfleet.records.languages import Language

# A word's entry. Its lowest seven bits are its Zipf frequency in unedited text, in tenths.
LISTED = 1 << 7  # An edited list has it.
ORDINARY = 1 << 8  # A list that keeps capitals has it with none, so it is not just a name.
CAPITALISED = 1 << 9
MAINLY_ENGLISH = 1 << 10
ENGLISH = 1 << 11  # Each neighbour has one of the bits above this.
_ZIPF, _ENTRY_BITS = (1 << 7) - 1, 20
_RAREST_TARGET = 15
_RAREST_ENGLISH = 20
_COMMON = 25
_CLEARLY = 7  # Tenths by which a word is commoner in one language, for it to be only quoted in the other.


class Dictionary:
    def __init__(self, language: Language) -> None:
        assert language.spelling
        self.language, self.spelling = language, language.spelling
        neighbours = self.spelling.neighbours.split()
        self.neighbours = {code: ENGLISH << at for at, code in enumerate(["en", *neighbours])}
        self.foreign = sum(self.neighbours.values())
        if not (own := [path for path in _edited(language.code) if path.exists()]):
            raise ConfigError(f"{language.name}: simplemma and pyspellchecker have no list of its words")
        lists = [path for code in (language.code, *self.neighbours) for path in _frequencies(code)]
        lists += [path for code in neighbours if not _frequencies(code) for path in _edited(code)]
        sources = [Path(__file__), *own, *filter(Path.exists, lists)]
        tables = cached(sources, self._compile, language.code, neighbours, name=language.name)
        self._table = memoryview(tables["entries"]).cast("Q")
        self._targets = tables["targets"]
        self._own = dict.fromkeys(self.spelling.words.split(), LISTED | ORDINARY | 35)
        self.entry = lru_cache(maxsize=1 << 16)(self._entry)

    def _entry(self, word: str) -> int:
        """Of a word in lower case; 0 if no list has it."""
        key = _key(word)
        at = bisect_left(self._table, key)
        entry = self._table[at] - key if at < len(self._table) else -1
        return self._own.get(word) or (entry if 0 <= entry < 1 << _ENTRY_BITS else 0)

    def zipf(self, word: str) -> float:
        return (self.entry(word) & _ZIPF) / 10

    def is_listed(self, word: str) -> bool:
        return bool(self.entry(word) & LISTED)

    def is_mainly_english(self, word: str) -> bool:
        return bool(self.entry(word) & MAINLY_ENGLISH)

    @cached_property
    def usual(self) -> frozenset[str]:
        """The words that are listed and in use, and so may be what a slip was meant for."""
        return frozenset([*self._targets.decode().split(), *self._own])

    def _compile(self) -> Tables:
        code = self.language.code
        entries = dict(_tenths(code))
        for word in _lemmatised(code):
            lower = word.lower()
            entries[lower] = entries.get(lower, 0) | LISTED | (ORDINARY if lower == word else CAPITALISED)
        for word in _spelt(code):
            entries[word] = entries.get(word, 0) | LISTED
        # The edited lists lack some accented words. Of those with the same letters, the commonest is right.
        commonest = dict[str, str]()
        for word in takewhile(lambda word: entries[word] & _ZIPF >= _COMMON, entries):
            if commonest.setdefault(unaccented(word), word) == word and not word.isascii():
                entries[word] |= LISTED
        # wordfreq folds ß to ss.
        for word in [word for word in entries if "ß" in word]:
            entries[word] |= entries.get(word.casefold(), 0) & _ZIPF
        for other, bit in self.neighbours.items():
            for word, tenths in _tenths(other, is_large=other == "en"):
                entry = entries.get(word, 0)
                if tenths >= _RAREST_ENGLISH and (lead := tenths - (entry & _ZIPF)) > -_CLEARLY:
                    entries[word] = entry | bit | MAINLY_ENGLISH * (other == "en" and lead >= _CLEARLY)
            for word in () if _frequencies(other) else map(str.lower, (*_lemmatised(other), *_spelt(other))):
                entries[word] = entries.get(word, 0) | bit
        targets = (
            word for word, entry in entries.items() if entry & LISTED and entry & _ZIPF >= _RAREST_TARGET
        )
        return {
            "entries": array("Q", sorted(_key(word) | entry for word, entry in entries.items())).tobytes(),
            "targets": " ".join(targets).encode(),
        }


_lock = threading.Lock()
_loaded: dict[Language, Dictionary] = {}


def dictionary(language: Language) -> Dictionary:
    """The process's one copy, loaded on first use."""
    if language not in _loaded:
        with _lock:
            if language not in _loaded:
                _loaded[language] = Dictionary(language)
    return _loaded[language]


def unaccented(word: str) -> str:
    return word if word.isascii() else "".join(unicodedata.normalize("NFD", letter)[0] for letter in word)


def _key(word: str) -> int:
    """44 bits, so that about one look-up in ten million meets another word's entry."""
    written = word.encode(errors="replace")
    return crc32(written) << 32 | (crc32(written[::-1]) & 0xFFF) << _ENTRY_BITS


def _tenths(code: str, *, is_large: bool = True) -> Iterator[tuple[str, int]]:
    from wordfreq import read_cBpack  # Slow to load.

    for path in _frequencies(code)[:: 1 if is_large else -1][:1]:
        for centibels, words in enumerate(read_cBpack(str(path))):
            tenths = (905 - centibels) // 10
            yield from ((word, tenths) for word in words if word.isalpha())


def _lemmatised(code: str) -> Iterable[str]:
    from simplemma.strategies.dictionaries import DefaultDictionaryFactory

    return (
        DefaultDictionaryFactory(cache_max_size=0).get_dictionary(code) if _edited(code)[0].exists() else ()
    )


def _spelt(code: str) -> Iterable[str]:
    path = _edited(code)[1]
    words: dict[str, int] = json.loads(gzip.decompress(path.read_bytes())) if path.exists() else {}
    return words


def _edited(code: str) -> list[Path]:
    return [
        _folder("simplemma") / f"strategies/dictionaries/data/{code}.plzma",
        _folder("spellchecker") / f"resources/{code}.json.gz",
    ]


def _frequencies(code: str) -> list[Path]:
    paths = (_folder("wordfreq") / f"data/{size}_{code}.msgpack.gz" for size in ("large", "small"))
    return [path for path in paths if path.exists()]


def _folder(package: str) -> Path:
    """Found without importing the package."""
    spec = find_spec(package)
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError(
            f"The spelling check needs '{package}': reinstall reviewfleet.", name=package
        )
    return Path(spec.origin).parent
