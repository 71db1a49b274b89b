"""Reading a text as its reader sees it, without HTML, Markdown and templates. Every pattern takes linear time."""

import html
import re
from collections.abc import Iterator
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from reviewfleet.catalogue.words import WORD
from reviewfleet.records.text import replaced

_BRACES = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+\}"
_OPEN, _CLOSE = "(?:<|&lt;)", "(?:>|&gt;)"
# What is shown to the reader, but is no prose.
_VERBATIM = (
    r"^[ \t]*+(?P<fence>```|~~~)[^`\n]*+\n.*?(?:(?P=fence)|\Z)|```.*?```|``[^\n]{1,500}?``"
    r"|`[^`\n]*+`|(?<!\S)`\w[^`\n]*+\n[^`\n]++(?<=\S)`"
    rf"|{_OPEN}(?P<element>(?i:code|pre|script|style|kbd|samp|tt|var|math))(?:\s[^<>]{{0,500}}?)?{_CLOSE}"
    rf".*?(?:{_OPEN}/(?P=element){_CLOSE}|\Z)"
    rf"|{_BRACES}|<[%?][^<>]*+>|\$\$[^$]++\$\$"
)
_SIGN = re.compile(r"[<&`~{$\]]")  # All markup has one, and it is far quicker to look for.
_MARKUP = re.compile(
    rf"(?:(?P<verbatim>{_VERBATIM})"
    r"""|<(?:/?(?P<tag>[A-Za-z][\w:-]*+)|[/!<])(?:="[^"<]*+"|[^<>])*+>"""
    r"|&lt;/?(?P<escaped>[A-Za-z][\w:-]*+)(?:\s(?:(?!&[lg]t;)[^<>])*+|/)?&gt;"
    r"|\]\([^()\s]*+\)|(?P<entity>&(?:amp;)*#?\w++;))",
    re.DOTALL | re.MULTILINE,
)
_BLOCK = re.compile(
    r"p|div|[bh]r|[dou]l|li|d[dt]|h\d|t[dhr]|table|t(?:head|body|foot)|caption|blockquote|section|article"
    r"|header|footer|option|img|title|para|(?:list-?)?item|entry|description",
    re.IGNORECASE,
)
_OBJECT = re.compile(r'\{\s*+"')
_UNSEEN = frozenset("\u00ad\u200b\u200c\u200d\u2060\ufeff")
_IN_WORDS = "'’"
_BLANK, _JOIN, _UNKNOWN = " ", "\x00", "\x01"  # What stands for each character of some markup.
_LETTER = rf"(?:[^\W\d_]|[{_IN_WORDS}])"
_IS_LETTER, _HIDDEN = re.compile(_LETTER), re.compile(f"[{_JOIN}{_UNKNOWN}]")
_RUN = re.compile(rf"{_LETTER}*+(?:[{_JOIN}{_UNKNOWN}]++{_LETTER}*+)++")
_NEW_WORD = re.compile(rf"{_JOIN}(?<=[a-z].){_JOIN}*+(?=[A-Z])")


class Letter(NamedTuple):
    text: str
    start: int  # Of the letter or its entity, in the source.
    end: int


class Reading(NamedTuple):
    """`prose` is as long as the source, and each word starts where it does there."""

    prose: str
    split: dict[int, list[Letter]]  # The words that have markup inside, by where they start.


def read(text: str) -> Reading:
    if not _SIGN.search(text):
        return Reading(text, {})
    entities: dict[int, Letter] = {}

    def marked(markup: re.Match[str]) -> str:
        size = len(markup[0])
        if markup["entity"]:
            shown = html.unescape(re.sub("^&(?:amp;)+(?=.)", "&", markup[0]))
            if len(shown) == 1 and (shown.isalpha() or shown in _IN_WORDS):
                entities[markup.start()] = Letter(shown, *markup.span())
                return shown.ljust(size, _JOIN)
            return size * (_JOIN if shown in _UNSEEN else _UNKNOWN if shown[0] == "&" != shown else _BLANK)
        if markup["verbatim"]:
            return size * _UNKNOWN
        tag = (markup["tag"] or markup["escaped"] or "").lower()
        if tag in ("sub", "sup"):  # Letters in it may end a word, or be the mark of a footnote.
            return size * (_UNKNOWN if text[markup.end() : markup.end() + 1].isalpha() else _BLANK)
        return size * (_BLANK if _BLOCK.fullmatch(tag) else _JOIN)

    shown = replaced(text, ((*each.span(), marked(each)) for each in _markup_in(text)))
    if shown == text:
        return Reading(text, {})
    split: dict[int, list[Letter]] = {}

    def joined(run: re.Match[str]) -> str:
        if _UNKNOWN in run[0]:
            return _BLANK * len(run[0])
        if _JOIN not in run[0].strip(_JOIN) and not entities:
            return run[0].replace(_JOIN, _BLANK)
        letters = [
            entities.get(at) or Letter(char, at, at + 1)
            for at, char in enumerate(run[0], run.start())
            if char != _JOIN
        ]
        if not letters:
            return _BLANK * len(run[0])
        word, start = "".join(each.text for each in letters), letters[0].start
        if letters[-1].end - start > len(letters):
            split.update({start + part.start(): letters[slice(*part.span())] for part in WORD.finditer(word)})
        return (_BLANK * (start - run.start()) + word).ljust(len(run[0]))

    shown = _NEW_WORD.sub(lambda gap: _BLANK * len(gap[0]), shown)
    return Reading(replaced(shown, ((*run.span(), joined(run)) for run in _runs_in(shown))), split)


def _markup_in(text: str) -> Iterator[re.Match[str]]:
    end = 0
    while sign := _SIGN.search(text, end):
        start = sign.start()
        while sign[0] in "`~" and start > end and text[start - 1] in " \t":  # A fence may be indented.
            start -= 1
        found = _MARKUP.match(text, start) or _MARKUP.match(text, sign.start())
        end = found.end() if found else sign.end()
        yield from [found] if found else ()


def _runs_in(shown: str) -> Iterator[re.Match[str]]:
    """Each stretch of hidden markup, with the letters that touch it."""
    end = 0
    while hidden := _HIDDEN.search(shown, end):
        start = hidden.start()
        while start > end and _IS_LETTER.match(shown, start - 1):
            start -= 1
        run = _RUN.match(shown, start)
        assert run
        end = run.end()
        yield run


def verbatim_spans(text: str) -> list[tuple[int, int]]:
    """Where markup sets code or a template apart. JSON that a field holds is neither."""
    found = (each for each in _markup_in(text) if each["verbatim"] and not _OBJECT.match(each[0]))
    return [each.span() for each in found]


def pieces(letters: list[Letter]) -> Iterator[str]:
    """The stretches of a word that markup parts."""
    piece = ""
    for at, letter in enumerate(letters):
        if at and letter.start != letters[at - 1].end:
            yield piece
            piece = ""
        piece += letter.text
    yield piece


def respelt(source: str, letters: list[Letter], right: str) -> str:
    """The source of a word with markup inside, spelt as `right`, with all of its markup."""
    written = [source[each.start : each.end] for each in letters]
    added = [""] * (len(letters) + 1)
    for change, at, new in Levenshtein.editops("".join(each.text for each in letters), right):
        if change == "insert":
            added[int(at)] += right[int(new)]
        else:
            written[int(at)] = right[int(new)] if change == "replace" else ""
    following = [*(each.start for each in letters[1:]), letters[-1].end]
    return added[0] + "".join(
        written[at] + added[at + 1] + source[letter.end : following[at]] for at, letter in enumerate(letters)
    )
