"""Change parts of a text file, and keep every other byte."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import Any

from rapidfuzz.distance import Indel

from reviewfleet.errors import InputError
from reviewfleet.records.additions import is_empty
from reviewfleet.records.encoding import ADVICE, MARK, UNDECODED, Encoding
from reviewfleet.records.formats.faults import LineError
from reviewfleet.records.formats.written import LINE_END, Escapes
from reviewfleet.records.paths import Steps, nearest
from reviewfleet.records.text import Splice, changed_words, replaced, shared_ends

_SHORT = 10_000  # Indel keeps the most characters, but its memory grows with the square of the length.
_PHRASE = 1_000
_WORD = re.compile(r"\w")
_NAMED = {"b": "\b", "t": "\t", "n": "\n", "f": "\f", "r": "\r", '"': '"', "'": "'", "\\": "\\"}
_NAMES = {char: f"\\{name}" for name, char in _NAMED.items()}
_CONTROL = re.compile("[\x00-\x1f\x7f]")


class Disagreement(InputError):
    """Changes that can only be made together with others, which are missing or differ."""

    def __init__(self, refusals: dict[int, str]) -> None:
        self.refusals = refusals  # By the `id` of each change.
        super().__init__(next(iter(refusals.values())))


class Original:
    """A file's text with its own line ends, and the way back to its bytes."""

    def __init__(self, raw: bytes, encoding: Encoding) -> None:
        self.encoding = encoding
        mark = MARK.encode(encoding.name, "ignore")
        self._mark, self._body = (mark, raw[len(mark) :]) if raw.startswith(mark) else (b"", raw)
        self._stored = encoding.decode(self._body)
        self.text = self._stored  # A reader may put masks over its faults, which keep every offset.
        end = LINE_END.search(self.text)
        self.newline = end[0] if end else "\n"

    def intact(self) -> str:
        """The text, for a parser that can't step over bytes that were not decoded."""
        if not self.text.isascii() and (damage := UNDECODED.search(self.text)):
            line = self.text.count(self.newline[-1], 0, damage.start()) + 1
            raise LineError(line, f"the text is not valid {self.encoding.name}; {ADVICE}")
        return self.text

    def holds(self, text: str) -> bool:
        """Whether `text` can be written without escapes."""
        return self.encoding.decode(text.encode(self.encoding.name, "replace")) == text

    def spliced(self, splices: Iterable[Splice]) -> bytes:
        """Unchanged text is copied, not encoded again: Shift-JIS has two spellings of some characters."""
        pieces, expected, at, byte, last = [], [], 0, 0, 0
        for start, end, text in sorted(splices, key=lambda splice: splice[:2]):
            if start < last:
                raise InputError("two changes are to the same value")
            for left, right, new in differences(self.text[start:end], text):
                kept = self._size(at, start + left)
                pieces += [self._body[byte : byte + kept], new.encode(self.encoding.name, "replace")]
                expected += [self._stored[at : start + left], new]
                at, byte = start + right, byte + kept + self._size(start + left, start + right)
            last = end
        body = b"".join([*pieces, self._body[byte:]])
        if self.encoding.decode(body) != "".join([*expected, self._stored[at:]]):
            raise InputError(f"{self.encoding.name} can't hold the new value; save the file as UTF-8")
        return self._mark + body

    def _size(self, start: int, end: int) -> int:
        return len(self._stored[start:end].encode(self.encoding.name, "surrogateescape"))


def differences(old: str, new: str) -> list[Splice]:
    """What turns `old` into `new`, in order: the letters that differ in each changed word."""
    splices = []
    # Words are matched first: letter by letter, one space could be taken for another.
    for words in _neighbours(old, changed_words(old, new)):
        apart = [each for word in words for each in _letters(old, *word)]
        start, end = words[0][0], words[-1][1]
        if len(words) > 1 and end - start < _PHRASE:
            # If a word is split in two, its neighbours may have been matched with the wrong words.
            phrase = replaced(old, words, start, end)
            apart = min(apart, list(_letters(old, start, end, phrase)), key=lambda each: _cost(old, each))
        splices += apart
    return splices


def _neighbours(old: str, words: list[Splice]) -> list[list[Splice]]:
    """Changed words with no other word between them."""
    groups: list[list[Splice]] = []
    for word in words:
        if not groups or _WORD.search(old, groups[-1][-1][1], word[0]):
            groups.append([])
        groups[-1].append(word)
    return groups


def _letters(old: str, start: int, end: int, text: str) -> Iterator[Splice]:
    head, tail = shared_ends(old[start:end], text)
    at, wrong, right = start + head, old[start + head : end - tail], text[head : len(text) - tail]
    if max(len(wrong), len(right)) > _SHORT:
        yield at, at + len(wrong), right
        return
    for is_equal, group in groupby(Indel.opcodes(wrong, right), lambda block: block.tag == "equal"):
        if not is_equal:
            run = list(group)
            yield at + run[0].src_start, at + run[-1].src_end, right[run[0].dest_start : run[-1].dest_end]


def _cost(old: str, splices: list[Splice]) -> int:
    """A space weighs more than a letter, since it may be written as a line break."""
    changed = "".join(old[start:end] + text for start, end, text in splices)
    return len(changed) + 2 * sum(map(str.isspace, changed))


def spellings(written: str, escapes: Escapes) -> tuple[str, list[str]]:
    """The value, and how each of its characters is written."""
    return _spelled(written, escapes)[:2]


def respelled(written: str, escapes: Escapes, new: str, spell: Callable[[str], str]) -> str:
    """`new`, with all that it shares with `written` spelled as it is there. `spell` writes a new character."""
    old, letters, layout = _spelled(written, escapes)
    letters.append("")
    for start, end, text in differences(old, new):
        spelled = "".join(map(spell, text))
        letters[start:end] = [""] * (end - start)
        if start == end and start and (old[start - 1].isalnum() or text[0].isspace()):
            letters[start - 1] += spelled  # It stays on the line of the word that it follows.
        else:
            letters[start] = spelled + letters[start]
    for at, space in layout.items():
        letters[at] = space + letters[at]
    return "".join(letters)


def _spelled(written: str, escapes: Escapes) -> tuple[str, list[str], dict[int, str]]:
    """An escape stands for one character, or else is layout, which is kept by the character after it."""
    value: list[str] = []
    letters: list[str] = []
    layout: dict[int, str] = {}
    at = 0
    for escape in escapes.pattern.finditer(written):
        plain, char, at = written[at : escape.start()], escapes.decode(escape[0]), escape.end()
        value += [plain, char]
        letters += plain
        if char:
            letters.append(escape[0])
        else:
            layout[len(letters)] = layout.get(len(letters), "") + escape[0]
    return "".join([*value, written[at:]]), [*letters, *written[at:]], layout


def assignments(steps: Steps, old: Any, new: Any) -> Iterator[tuple[Steps, Any]]:
    """The smallest replacements and additions that turn `old` into `new`, so the rest keeps its layout."""
    if isinstance(old, dict) and isinstance(new, dict) and old.keys() <= new.keys():
        for key, value in new.items():
            yield from assignments((*steps, key), old[key], value) if key in old else [((*steps, key), value)]
    elif isinstance(old, list) and isinstance(new, list) and len(old) <= len(new):
        for at, value in enumerate(new):
            yield from assignments((*steps, at), old[at], value) if at < len(old) else [((*steps, at), value)]
    elif type(old) is not type(new) or old != new:
        yield steps, new


def growth(steps: Steps, old: Any, new: Any) -> Iterator[tuple[Steps, Any]]:
    """As `assignments`, where one value is a list of one, so that new items may follow it."""
    for below, value in assignments(steps, old, new):
        there, found = nearest(old, below[len(steps) :])
        if found and value and isinstance(value, list) and not (isinstance(there, list) or is_empty(there)):
            yield from growth(below, there, value[0])
            yield from (((*below, at), item) for at, item in enumerate(value) if at)
        else:
            yield below, value


def removals(old: Any, new: Any) -> set[int]:
    """The places of the items or keys that `new` lacks, if it differs in nothing else and keeps at least one."""
    if type(old) is not type(new) or not isinstance(new, list | dict) or not new:
        return set()
    before, after = (
        [*map(json.dumps, each.items() if isinstance(each, dict) else each)] for each in (old, new)
    )
    gone, kept = set(), 0
    for at, item in enumerate(before):
        if after[kept : kept + 1] == [item]:
            kept += 1
        else:
            gone.add(at)
    return gone if kept == len(after) else set()


def cuts(spans: list[tuple[int, int]], gone: set[int]) -> list[Splice]:
    """What takes some items out of those that commas part, each with one comma."""
    last = max(set(range(len(spans))) - gone)
    inner = [(spans[at][0], spans[at + 1][0], "") for at in sorted(gone) if at < last]
    return [*inner, (spans[last][1], spans[-1][1], "")]


def indent_at(text: str, at: int) -> str | None:
    """The space before `at`, if nothing else stands before it on its line."""
    start = at
    while start and text[start - 1] in " \t":
        start -= 1
    return text[start:at] if not start or text[start - 1] in "\r\n" else None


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
