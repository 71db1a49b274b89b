"""Change the characters of a written string that differ, and keep the spelling of all the others."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, groupby

from rapidfuzz.distance import Indel, Levenshtein, Opcodes

from reviewfleet.records.formats.splicing import Original
from reviewfleet.records.formats.written import Escapes
from reviewfleet.records.text import shared_ends

_SHORT = 10_000  # Indel keeps the most characters, but its memory grows with the square of the length.
_WORD_OR_GAP = re.compile(r"\w+|\W+")
_NAMED = {"b": "\b", "t": "\t", "n": "\n", "f": "\f", "r": "\r", '"': '"', "'": "'", "\\": "\\"}
_NAMES = {char: f"\\{name}" for name, char in _NAMED.items()}
_CONTROL = re.compile("[\x00-\x1f\x7f]")


def differences(old: str, new: str) -> Iterator[tuple[int, int, str]]:
    """Each stretch of `old` that has to change, and what replaces it."""
    # Words are matched first: letter by letter, one space could be taken for another.
    before, after = _WORD_OR_GAP.findall(old), _WORD_OR_GAP.findall(new)
    starts = [0, *accumulate(map(len, before))]
    for first, last, words in _unequal(Levenshtein.opcodes(before, after, score_hint=64), after):
        at, wrong, right = starts[first], "".join(before[first:last]), "".join(words)
        head, tail = shared_ends(wrong, right)
        wrong, right = wrong[head : len(wrong) - tail], right[head : len(right) - tail]
        if max(len(wrong), len(right)) > _SHORT:
            yield at + head, at + head + len(wrong), right
            continue
        for start, end, letters in _unequal(Indel.opcodes(wrong, right), right):
            yield at + head + start, at + head + end, "".join(letters)


def _unequal(blocks: Opcodes, new: Sequence[str]) -> Iterator[tuple[int, int, Sequence[str]]]:
    for is_equal, group in groupby(blocks, lambda block: block.tag == "equal"):
        if not is_equal:
            run = list(group)
            yield run[0].src_start, run[-1].src_end, new[run[0].dest_start : run[-1].dest_end]


def respelt(raw: str, escapes: Escapes, value: str, spell: Callable[[str], str]) -> str:
    """`raw` edited to stand for `value`. An escape stands for one character, or for none if it is layout."""
    characters: list[str] = []
    spellings: list[str] = []
    layout: dict[int, str] = {}  # What stands before the character of this number.
    at = 0
    for escape in escapes.pattern.finditer(raw):
        characters += raw[at : escape.start()]
        spellings += raw[at : escape.start()]
        if char := escapes.decode(escape[0]):
            characters.append(char)
            spellings.append(escape[0])
        else:
            layout[len(characters)] = layout.get(len(characters), "") + escape[0]
        at = escape.end()
    old = "".join(characters) + raw[at:]
    spellings += [*raw[at:], ""]
    for start, end, new in differences(old, value):
        written = "".join(map(spell, new))
        spellings[start:end] = [""] * (end - start)
        if start == end and start and (old[start - 1].isalnum() or new[0].isspace()):
            spellings[start - 1] += written  # It stays on the line of the word that it follows.
        else:
            spellings[start] = written + spellings[start]
    return "".join(layout.get(at, "") + spelling for at, spelling in enumerate(spellings))


def unescaped(escape: str) -> str:
    """What a line end or a backslash escape stands for, in TOML and Turtle. Raises ValueError."""
    if escape[0] != "\\":
        return "\n"
    if escape[1] in _NAMED:
        return _NAMED[escape[1]]
    if escape[1] not in "uU":
        raise ValueError(escape)
    # Some programs write a character as the two halves that it has in UTF-16.
    halves = "".join(chr(int(digits, 16)) for digits in re.split(r"\\[uU]", escape)[1:])
    return halves.encode("utf-16", "surrogatepass").decode("utf-16")


def escaped(file: Original, quotes: str, char: str) -> str:
    """A new character, as it is written between `quotes`."""
    if char == "\n" and len(quotes) == 3:
        return file.newline
    if char in ("\\", quotes[0]) or (char in _NAMES and char < " "):
        return _NAMES[char]
    if file.holds(char) and not _CONTROL.match(char):
        return char
    return f"\\u{ord(char):04X}" if char <= "\uffff" else f"\\U{ord(char):08X}"


def quotes_of(raw: str) -> str:
    return raw[:3] if raw[:3] in ('"""', "'''") else raw[0]
