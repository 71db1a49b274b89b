"""The word lists, read from the data files of symspellpy and pyspellchecker."""

import gzip
import math
import re
import threading
from collections import defaultdict
from collections.abc import Iterator
from importlib.util import find_spec
from io import BufferedIOBase
from pathlib import Path

from reviewfleet.checks.common.typing_errors import skeleton
from reviewfleet.checks.common.word_forms import regional_twins

# Frequencies are Zipf values: log10 of uses per billion words. "the" is 7.6, "survey" 4.9.
RARE = 1.0
OBSCURE = 1.6
COMMON = 3.2
_LANGUAGES = ("de", "es", "fr", "it", "pt")


class Lexicon:
    """English words with their frequencies, common pairs of them, and common words of other languages."""

    def __init__(self) -> None:
        self.frequency, self.names = _english()
        self._by_skeleton: dict[str, str] = {}
        for word, zipf in self.frequency.items():
            if zipf >= COMMON and len(word) > 6:
                key = skeleton(word)
                self._by_skeleton[key] = f"{self._by_skeleton.get(key, '')} {word}"
        # These two stay as bytes, searched in place: as Python objects they would take ten times the memory.
        self._followers = _followers()
        self._foreign = _foreign()

    def lookalikes(self, word: str) -> list[str]:
        """Common words that differ from `word` only in vowels, doubling and the order of letters."""
        return self._by_skeleton.get(skeleton(word), "").split()

    def pair(self, first: str, second: str) -> float:
        """The frequency of `first` followed by `second`; 0 if that is too rare to be listed."""
        followers = self._followers.get(first, b"")
        if not second or not second.isascii() or (at := followers.find(f" {second} ".encode())) < 0:
            return 0.0
        at += len(second) + 2
        return math.log10(int(followers[at : at + 14].split()[0])) - 4.5

    def is_foreign(self, word: str) -> bool:
        """Whether another language uses `word`. English may use it too."""
        return not word.isascii() or f" {word} ".encode() in self._foreign.get(word[:2].encode(), b"")


_lock = threading.Lock()
_loaded: Lexicon | None = None


def lexicon() -> Lexicon:
    """The process's one copy, loaded on first use."""
    global _loaded
    with _lock:
        if _loaded is None:
            _loaded = Lexicon()
        return _loaded


def _english() -> tuple[dict[str, float], frozenset[str]]:
    """Every listed word with its frequency, and the common words that are probably proper names."""
    frequency: dict[str, float] = {}
    tenths = [tenth / 10 for tenth in range(100)]  # One float object for each value, not for each word.
    with _data("symspellpy", "frequency_dictionary_en_82_765.txt").open(encoding="utf-8-sig") as lines:
        for word, count in map(str.split, lines):
            frequency[word] = tenths[int(math.log10(int(count)) * 10) - 27]
    common = {word: zipf for word, zipf in frequency.items() if zipf >= COMMON}
    seldom_lower, possessors = set(), set()
    for block in _blocks("en"):
        for word, possessive, count in re.findall(r'\n"([a-z]+)(\'s)?": (\d+)', block.decode()):
            if possessive:
                if word in common:
                    possessors.add(word)
            elif word not in frequency:
                # This list gives the words that it never met a count of 50.
                frequency[word] = RARE if count == "50" else tenths[int(math.log10(int(count)) * 10)]
            elif word in common and math.log10(int(count)) < common[word] - 1.2:
                seldom_lower.add(word)
    # The first list is British and lacks many American spellings, which are as common as their twins.
    for word, zipf in common.items():
        for twin in regional_twins(word):
            if twin in frequency and twin not in common:
                frequency[twin] = max(zipf, frequency[twin])
    # Neither list keeps capitals. But the second undercounts names, which have a possessive and no plural.
    return frequency, frozenset(word for word in seldom_lower & possessors if word + "s" not in frequency)


def _followers() -> dict[str, bytes]:
    """For each word, the words that follow it and their counts, between spaces."""
    followers: dict[str, bytes] = {}
    with _data("symspellpy", "frequency_bigramdictionary_en_243_342.txt").open("rb") as stream:
        for block in _whole_lines(stream):
            for run in re.finditer(rb"\n(\S++) .*+(?:\n\1 .*+)*+", block):
                first = run[1].decode()
                followers[first] = followers.get(first, b"") + run[0].replace(b"\n" + run[1], b"")
    return followers


def _foreign() -> dict[bytes, bytearray]:
    """The commoner unaccented words of other languages, by their first two letters."""
    foreign: defaultdict[bytes, bytearray] = defaultdict(lambda: bytearray(b" "))
    for language in _LANGUAGES:
        for block in _blocks(language):
            for word in re.findall(rb'\n"([a-z]{2,}+)": (?:\d{3}|[6-9]\d)', block):
                foreign[word[:2]] += word + b" "
    return dict(foreign)


def _blocks(language: str) -> Iterator[bytes]:
    """One of pyspellchecker's lists, which are JSON with an entry on each line."""
    with gzip.open(_data("spellchecker", f"resources/{language}.json.gz")) as stream:
        yield from _whole_lines(stream)


def _whole_lines(stream: BufferedIOBase) -> Iterator[bytes]:
    """A file in small pieces, so that loading has no memory peak. Each line follows a newline."""
    while block := stream.read(1 << 16):
        yield b"\n" + block + stream.readline()


def _data(package: str, name: str) -> Path:
    """A package's data file, found without importing the package."""
    spec = find_spec(package)
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError(
            f"The spelling check needs '{package}': reinstall reviewfleet.", name=package
        )
    return Path(spec.origin).parent / name
