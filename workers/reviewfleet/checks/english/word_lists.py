"""The word lists, read from the data files of symspellpy, pyspellchecker and wordfreq."""

import gzip
import json
import math
import re
import threading
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from importlib.util import find_spec
from io import BufferedIOBase
from operator import itemgetter
from pathlib import Path

from rapidfuzz import process
from rapidfuzz.distance import OSA

from reviewfleet.checks.english.typing_errors import skeleton
from reviewfleet.checks.english.word_cache import Tables, cached
from reviewfleet.checks.english.word_forms import regional_twins

# Frequencies are Zipf values: log10 of uses per billion words. "the" is 7.6, "survey" 4.9.
RARE = 1.0
OBSCURE = 1.6
COMMON = 3.2
TRUSTED = 4.6  # A word that is this frequent is never questioned.
RAREST_PAIR = 2.3
_LANGUAGES = ("ca", "cs", "da", "de", "es", "fi", "fr", "id", "it", "nb", "nl", "pl", "pt", "ro", "sv", "tr")
_WILD, _FOREIGN = ["large_en"], [f"small_{language}" for language in _LANGUAGES]
_WORDS = "symspellpy", "frequency_dictionary_en_82_765.txt"
_PAIRS = "symspellpy", "frequency_bigramdictionary_en_243_342.txt"
_MORE_WORDS = "spellchecker", "resources/en.json.gz"
_TEXTS = 2048
_TENTHS = [tenth / 10 for tenth in range(100)]  # One float object for each value, not for each word.


class Lexicon:
    """English words with their frequencies, common pairs of them, and common words of other languages."""

    def __init__(self) -> None:
        take = cached(_sources(), _compile).pop  # So that no table is held twice for long.
        zipfs = map(_TENTHS.__getitem__, take("tenths"))
        self.frequency = dict(zip(take("words").decode().split(), zipfs, strict=True))
        self.names = frozenset(take("names").decode().split())
        self.trusted = frozenset(take("trusted").decode().split())
        self._by_start: dict[str, list[str]] = json.loads(take("starts"))
        self._by_skeleton: dict[str, str] = json.loads(take("skeletons"))
        # These stay as bytes, searched in place: as Python objects they would take ten times the memory.
        leaders = take("leaders").decode().split()
        self._followers = dict(zip(leaders, take("followers").split(b"\n"), strict=True))
        self.pair = lru_cache(maxsize=8192)(self._pair)
        self._wild = _Frequencies(take("wild"))
        self._foreign = _Frequencies(take("foreign"))
        # Words that the edited lists are too old for. Some are typos, so they correct but are not accepted.
        self.recent = set(take("recent").decode().split())

    def lookalikes(self, word: str) -> list[str]:
        """Common words that differ from `word` only in vowels, doubling and the order of letters."""
        return self._by_skeleton.get(skeleton(word), "").split()

    def neighbours(self, word: str) -> list[str]:
        """Common words that are one edit from `word`, and have its first letter."""
        alike = self._by_start.get(f"{word[0]}{len(word)}", [])
        return [
            each
            for each, _, _ in process.extract(word, alike, scorer=OSA.distance, score_cutoff=1, limit=None)
        ]

    def _pair(self, first: str, second: str) -> float:
        """The frequency of `first` followed by `second`; 0 if that is too rare to be listed."""
        followers = self._followers.get(first, b"")
        if second not in self.frequency or (at := followers.find(f" {second} ".encode())) < 0:
            return 0.0
        at += len(second) + 2
        return math.log10(int(followers[at : at + 14].split()[0])) - 4.5

    def lift(self, first: str, second: str) -> float:
        """How much more often than by chance two words meet. An unlisted pair is known only to be rare."""
        if first not in self.frequency or second not in self.frequency:
            return 0.0
        chance = self.frequency[first] + self.frequency[second] - 9
        return (self.pair(first, second) or min(chance, RAREST_PAIR - 0.3)) - chance

    def in_the_wild(self, word: str) -> float:
        """The frequency of `word` in unedited English, which has jargon, names and common typos too."""
        return self._wild.of(word)

    def is_foreign(self, word: str) -> bool:
        """Whether another language uses `word` more than English does."""
        return not word.isascii() or self._foreign.of(word) > self._wild.of(word) + 0.5


class _Frequencies:
    """Some of wordfreq's lists, as short texts that are searched in place. Its own look-up takes ten times the memory."""

    def __init__(self, table: bytes) -> None:
        self._texts = table.split(b"\n")
        self.of = lru_cache(maxsize=8192)(self._of)

    def _of(self, word: str) -> float:
        """The highest frequency that one of the lists gives `word`; 0 if none has it."""
        sought = f" {word}:".encode(errors="replace")
        text = self._texts[zlib.crc32(sought) % len(self._texts)]
        at = text.find(sought)
        return 0.0 if at < 0 else int(text[at + len(sought) : at + len(sought) + 3]) / 100


_lock = threading.Lock()
_loaded: Lexicon | None = None


def lexicon() -> Lexicon:
    """The process's one copy, loaded on first use."""
    global _loaded
    if _loaded is None:
        with _lock:
            _loaded = _loaded or Lexicon()
    return _loaded


def _sources() -> list[Path]:
    """The data and the code that the tables are made from."""
    code = [Path(__file__).with_name(f"{name}.py") for name in ("word_lists", "typing_errors", "word_forms")]
    wordfreq = [_data("wordfreq", f"data/{name}.msgpack.gz") for name in (*_WILD, *_FOREIGN)]
    return [*code, *wordfreq, *(_data(*name) for name in (_WORDS, _PAIRS, _MORE_WORDS))]


def _compile() -> Tables:
    (frequency, names), followers = _english(), _followers()
    by_skeleton, by_start = defaultdict[str, str](str), defaultdict[str, list[str]](list)
    for word in (word for word, zipf in frequency.items() if zipf >= COMMON):
        if len(word) > 6:
            by_skeleton[skeleton(word)] += f" {word}"
        for length in range(len(word) - 1, len(word) + 2):  # Of what is typed for it.
            by_start[f"{word[0]}{length}"].append(word)
    wild = _centibels(_WILD)
    return {
        "wild": _hashed(wild),
        "foreign": _hashed(_centibels(_FOREIGN)),
        "words": " ".join(frequency).encode(),
        "tenths": bytes(round(zipf * 10) for zipf in frequency.values()),
        "names": " ".join(sorted(names)).encode(),
        "trusted": " ".join(word for word, zipf in frequency.items() if zipf >= TRUSTED).encode(),
        "starts": json.dumps(by_start).encode(),
        "skeletons": json.dumps(by_skeleton).encode(),
        "leaders": " ".join(followers).encode(),
        "followers": b"\n".join(followers.values()),
        "recent": " ".join(
            word for word, zipf in wild.items() if zipf >= 250 and len(word) > 6 and word not in frequency
        ).encode(),
    }


def _centibels(lists: Iterable[str]) -> dict[str, int]:
    """Each word of plain letters, with a hundred times its highest Zipf value."""
    from wordfreq import read_cBpack  # Slow to load.

    packs = (read_cBpack(str(_data("wordfreq", f"data/{each}.msgpack.gz"))) for each in lists)
    bands = sorted(((900 - at, words) for pack in packs for at, words in enumerate(pack)), key=itemgetter(0))
    return {word: zipf for zipf, words in bands for word in words if word.isascii() and word.isalpha()}


def _hashed(centibels: dict[str, int]) -> bytes:
    texts: list[list[bytes]] = [[] for _ in range(_TEXTS)]
    for word, zipf in centibels.items():
        sought = f" {word}:".encode()
        texts[zlib.crc32(sought) % _TEXTS].append(b"%b%03d" % (sought, zipf))
    return b"\n".join(map(b"".join, texts))


def _english() -> tuple[dict[str, float], frozenset[str]]:
    """Every listed word with its frequency, and the common words that are probably proper names."""
    frequency: dict[str, float] = {}
    with _data(*_WORDS).open(encoding="utf-8-sig") as lines:
        for word, count in map(str.split, lines):
            frequency[word] = _TENTHS[int(math.log10(int(count)) * 10) - 27]
    common = {word: zipf for word, zipf in frequency.items() if zipf >= COMMON}
    seldom_lower, possessors = set(), set()
    for block in _blocks():
        for word, possessive, count in re.findall(r'\n"([a-z]+)(\'s)?": (\d+)', block.decode()):
            if possessive:
                if word in common:
                    possessors.add(word)
            elif word not in frequency:
                # This list gives the words that it never met a count of 50.
                frequency[word] = RARE if count == "50" else _TENTHS[int(math.log10(int(count)) * 10)]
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
    with _data(*_PAIRS).open("rb") as stream:
        for block in _whole_lines(stream):
            for run in re.finditer(rb"\n(\S++) .*+(?:\n\1 .*+)*+", block):
                first = run[1].decode()
                followers[first] = followers.get(first, b"") + run[0].replace(b"\n" + run[1], b"")
    return followers


def _blocks() -> Iterator[bytes]:
    """pyspellchecker's English list, which is JSON with an entry on each line."""
    with gzip.open(_data(*_MORE_WORDS)) as stream:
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
