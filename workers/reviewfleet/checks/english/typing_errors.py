"""The error model: how a word gets mistyped. A cost is roughly -log10 of a slip's relative likelihood."""

from collections.abc import Iterator
from functools import lru_cache
from string import ascii_lowercase

_VOWELS = "aeiouy"
_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_KEYS = {key: (y, x + y / 2) for y, row in enumerate(_ROWS) for x, key in enumerate(row)}
_ADJACENT = frozenset(
    a + b for a, (y, x) in _KEYS.items() for b, (v, u) in _KEYS.items() if abs(y - v) <= 1 and abs(x - u) <= 1
)
_SOUND_ALIKE = frozenset(["cs", "sc", "ck", "kc", "sz", "zs", "mn", "nm", "ts", "st", "tc", "ct", "gj", "jg"])
_NO_VOWELS = str.maketrans("", "", _VOWELS)


def skeleton(word: str) -> str:
    """What survives the commonest slips: the first letter and the set of consonants."""
    return word[0] + "".join(sorted(set(word[1:].translate(_NO_VOWELS))))


def one_edit_away(word: str) -> Iterator[str]:
    for cut in range(len(word) + 1):
        head, tail, rest = word[:cut], word[cut:], word[cut + 1 :]
        yield from [f"{head}{letter}{tail}" for letter in ascii_lowercase]
        if tail:
            yield head + rest
            yield from [f"{head}{letter}{rest}" for letter in ascii_lowercase]
        if rest:
            yield head + rest[0] + tail[0] + rest[1:]
        if cut >= 4 and tail.startswith(head[-2:]):
            yield head + tail[2:]


def likeliest_sources(word: str) -> list[str]:
    """What gives `word` by a lost, extra or swapped letter or a wrong vowel: a third of all edits."""
    found = []
    for cut in range(1, len(word) + 1):
        head, tail, rest = word[:cut], word[cut:], word[cut + 1 :]
        found += [f"{head}{letter}{tail}" for letter in "acdeghilmnoprstuy"]
        if tail:
            found += [head + rest, head + rest[:1] + tail[0] + rest[1:]]
            if tail[0] in _VOWELS:
                found += [f"{head}{letter}{rest}" for letter in "aeiou"]
    return found


@lru_cache(maxsize=16_384)
def cost(typed: str, meant: str, edits: int = 1) -> float:
    """The cheapest way to type `typed` for `meant` in so many edits; infinite if there is none."""
    return _cost(typed, meant, 0, 0, edits)


def _cost(typed: str, meant: str, i: int, j: int, edits: int) -> float:
    while i < len(typed) and j < len(meant) and typed[i] == meant[j]:
        i, j = i + 1, j + 1
    if i == len(typed) and j == len(meant):
        return 0.0
    if edits == 0 or not -edits <= (len(typed) - i) - (len(meant) - j) <= edits + 1:
        return float("inf")
    moves = []
    if j < len(meant):
        moves.append((_omitted(meant, j), i, j + 1))
    if i < len(typed):
        moves.append((_added(typed, i), i + 1, j))
    if i < len(typed) and j < len(meant):
        moves.append((_replaced(typed[i] + meant[j]) + 0.5 * (i == len(typed) - 1), i + 1, j + 1))
        if typed[i : i + 2] == meant[j : j + 2][::-1]:
            moves.append((0.5, i + 2, j + 2))
    if i >= 4 and typed[i : i + 2] == typed[i - 2 : i] != "":
        moves.append((0.6, i + 2, j))  # A syllable typed twice.
    # People seldom get the first letter wrong.
    return (i == 0) + min(price + _cost(typed, meant, a, b, edits - 1) for price, a, b in moves)


def _omitted(meant: str, at: int) -> float:
    if at and meant[at] == meant[at - 1]:
        return 0.2
    return 1.1 if at == len(meant) - 1 else 0.7


def _added(typed: str, at: int) -> float:
    letter, beside = typed[at], typed[max(at - 1, 0) : at] + typed[at + 1 : at + 2]
    if letter in beside:
        return 0.5
    if at == 0:
        return 2.4  # Far more often a prefix that makes a name or an identifier.
    echoed = letter in typed[max(at - 2, 0) : at] + typed[at + 1 : at + 3]
    likely = echoed or letter in _VOWELS or any(letter + other in _ADJACENT for other in beside)
    return (1.5 if likely else 2.2) + (0.5 if at == len(typed) - 1 else 0)


def _replaced(pair: str) -> float:
    if pair[0] in _VOWELS and pair[1] in _VOWELS:
        return 2.2 if "y" in pair else 1.4
    return 1.8 if pair in _ADJACENT or pair in _SOUND_ALIKE else 2.8
