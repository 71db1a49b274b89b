"""A cell's text is a series of runs, each with its own font. A correction leaves every letter in its run."""

import re
from collections.abc import Iterator
from xml.sax.saxutils import escape

from rapidfuzz.distance import Levenshtein

from reviewfleet.records.formats.splicing import differences, spellings
from reviewfleet.records.formats.written import Escapes
from reviewfleet.records.formats.xml.tree import unescaped
from reviewfleet.records.text import Splice, replaced

_NEEDS_ESCAPE = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
# A reading aid for Japanese has a <t> too, which is no part of the text.
_TEXT = re.compile(r"<(?:\w+:)?rPh\b.*?</(?:\w+:)?rPh>|<(?:\w+:)?t(\s[^<>]*|)(?<!/)>([^<]*)", re.DOTALL)
_AID_EDGE = re.compile(r'(?<=\s[se]b=")\d+')
_LOOSE_SPACE = re.compile(r"^\s|\s$|\n")


def _decoded(written: str) -> str:
    if written.endswith(("\n", "\r")):
        return "\n"
    return chr(int(written[2:6], 16)) if written.startswith("_") else unescaped(written)


_ESCAPES = Escapes(
    re.compile(r"(?:_x000D_|&#13;|&#xD;)?\r?\n|\r|&#?\w+;|_x[0-9A-Fa-f]{4}_"),
    _decoded,
)


def escaped(text: str) -> str:
    return escape(_NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", text))


def reworded(xml: str, new: str) -> str | None:
    """The content of an <is> or <si> element with `new` as its text. None if it has no runs to keep."""
    elements = list(_TEXT.finditer(xml))
    runs = [element for element in elements if element[2]]
    if not runs or "<!" in xml:
        return None
    read = [spellings(run[2], _ESCAPES) for run in runs]
    old = "".join(text for text, _ in read)
    letters = [letter for _, written in read for letter in written]
    shifts, added = [], {}
    for start, end, text in _letter_edits(old, new):
        if end > start:
            letters[start] = escaped(text)
        elif start == len(old) or (start and text[0].isalnum() and not old[start - 1].isspace()):
            letters[start - 1] += escaped(text)  # It continues the word before it.
        else:
            added[start] = escaped(text)
        shifts.append((start, end, len(text) - (end - start)))
    letters = [added.get(at, "") + letter for at, letter in enumerate(letters)]
    splices, at, result = [], 0, ""
    for run, (text, _) in zip(runs, read, strict=True):
        written, at = "".join(letters[at : at + len(text)]), at + len(text)
        result += spellings(written, _ESCAPES)[0]
        if written != run[2] and "xml:space" not in run[1] and _LOOSE_SPACE.search(written):
            splices.append((run.end(1), run.end(1), ' xml:space="preserve"'))
        splices.append((*run.span(2), written))
    for aid in (element for element in elements if element[2] is None):
        for edge in _AID_EDGE.finditer(xml, aid.start(), xml.index(">", aid.start())):
            was = int(edge[0])
            now = was + sum(max(by, start - was) for start, _, by in shifts if start < was)
            splices.append((*edge.span(), str(now)))
    return replaced(xml, sorted(splices)) if result == new else None


def _letter_edits(old: str, new: str) -> Iterator[Splice]:
    """In order. Replacements go letter by letter, because one word can lie in several runs."""
    for start, end, text in differences(old, new):
        for block in Levenshtein.opcodes(old[start:end], text):
            at, letters = start + block.src_start, text[block.dest_start : block.dest_end]
            if block.tag == "insert":
                yield at, at, letters
            elif block.tag != "equal":
                for step in range(block.src_end - block.src_start):
                    yield at + step, at + step + 1, letters[step : step + 1]
