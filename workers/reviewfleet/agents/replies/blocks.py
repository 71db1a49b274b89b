"""Split a reply into thinking, prose and blocks of JSON."""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple

from reviewfleet.agents.replies.loose_json import CutOff, Malformed, parse
from reviewfleet.models.calls import MAX_REPLY


class Markup(NamedTuple):
    """The marks that a model puts around its thinking, which a server may leave in the reply."""

    opening: str

    closing: str
    announces: bool = False  # The closing mark says that the answer follows, so nothing before it counts.


_TAG = r"(?:\w{1,12}:)?(?:think|thinking|thoughts?|reasoning)"
_OTHER_TAGS = ("analysis", "scratchpad", "reflection", "inner_monologue")
_HEADER = r"(?:<\|start\|>\s?assistant\s?)?"
MARKUPS = (
    Markup(f"<{_TAG}>", f"</{_TAG}>"),
    *(Markup(f"<{name}>", f"</{name}>") for name in _OTHER_TAGS),
    # Harmony, whose every channel but the final one is the model's own. Servers may strip its special tokens.
    Markup(
        rf"{_HEADER}<\|channel\|>\s?(?:analysis|commentary)|<\|start\|>\s?assistant\s*+\Z"
        r"|\Aanalysis(?-i:(?=[A-Z\[{]))|assistant(?:analysis|commentary)",
        rf"{_HEADER}<\|channel\|>\s?final(?:[^<]{{0,40}}<\|constrain\|>)?[^<]{{0,40}}<\|message\|>|assistantfinal",
        announces=True,
    ),
    Markup(r"\[THINK\]", r"\[/THINK\]"),  # Mistral
    Markup("◁think▷", "◁/think▷"),  # Kimi
    Markup(r"<\|channel>thought", r"<channel\|>"),  # Gemma
    Markup(r"<\|START_THINKING\|>", r"<\|END_THINKING\|>"),  # Cohere
    Markup(r"<\|begin_of_thought\|>", r"<\|end_of_thought\|>"),
    Markup(r"<\|inner_prefix\|>", r"<\|inner_suffix\|>"),  # Apertus
    Markup(r"\AThinking\.\.\.(?=\n)", r"\.\.\.done thinking\."),  # Ollama's command line
    Markup(r"Here(?: is|'s) my thought process:", r"Here(?: is|'s) my response:", announces=True),  # Granite
    Markup(r"Here are my reasoning steps:", r"\[BEGIN FINAL RESPONSE\]", announces=True),  # Apriel
)
_CLOSINGS = [re.compile(each.closing, re.I) for each in MARKUPS]
ANY_CLOSING = re.compile("|".join(each.closing for each in MARKUPS), re.I)

_OPENINGS = "|".join(f"(?P<opening{number}>{each.opening})" for number, each in enumerate(MARKUPS))
_TOKEN = r"<\|\w{1,30}\|>|\[END FINAL RESPONSE\]"  # Such as those that end a message.
_START = r"(?-i:(?=[<\[◁.aHT]))"  # How every mark begins, which makes the search several times faster.
_UNQUOTED = r"""(?!["']|`(?!``))"""
MARK = re.compile(
    rf"{_START}(?:(?P<closing>{ANY_CLOSING.pattern})|{_OPENINGS}|(?P<token>{_TOKEN})){_UNQUOTED}", re.I
)

_OPENER = re.compile(r"[\[{]")
_MARK_OR_OPENER = re.compile(rf"{MARK.pattern}|(?P<bracket>[\[{{])", re.I)
_MEANT_AS_JSON = re.compile(r"""\[\s*+(?:[\[{"']|//|\Z)|\{\s*+(?:["']|//|\w++\s*+:|\Z)""")
_STRUCTURE = re.compile(r'"(?:[^"\\\n]++|\\.)*+"?|[\[\]{}]|```')
_LONGEST_PROSE = 100  # Whatever reads as JSON for longer than this was meant as JSON.
_PASSES = 8  # How many times over a reply may be read, which keeps the time linear.
# Each of these takes microseconds on the worker's one event loop, so a reply's length alone is too loose a bound.
MAX_BRACKETS = 5_000  # Those outside any JSON, and those that open it.
MAX_VALUES = 25_000


def closing_of(mark: re.Match[str]) -> tuple[re.Match[str] | None, bool]:
    """Where the thinking that `mark` opens comes to an end, and whether that announces the answer."""
    number = int(str(mark.lastgroup).removeprefix("opening"))
    return _CLOSINGS[number].search(mark.string, mark.end()), MARKUPS[number].announces


class Unreadable(ValueError):
    """A reply holds no answer. The message says why, in words fit to tell the model."""


@dataclass(frozen=True)
class Block:
    start: int
    end: int
    value: Any = None  # None if nothing of it can be read.
    cut_off: bool = False
    problem: str = ""


class _Scanner:
    def __init__(self, text: str) -> None:
        self.text = text
        self._allowance = _PASSES * len(text) + 1000
        self._brackets = self._values = 0

    def _count_value(self) -> None:
        self._values += 1
        if self._values > MAX_VALUES:
            raise Unreadable(f"the reply holds more than {MAX_VALUES:,} JSON values")

    def spend(self, characters: int) -> None:
        self._allowance -= characters
        if self._allowance < 0:
            raise Unreadable("the reply has too many unmatched brackets or quotes to find its JSON")

    def block_at(self, start: int) -> Block | None:
        """None for a bracket that is part of the prose."""
        self._brackets += 1
        if self._brackets > MAX_BRACKETS:
            raise Unreadable(
                f"the reply has more than {MAX_BRACKETS:,} separate brackets; give one JSON value"
            )
        try:
            value, end = parse(self.text, start, self._count_value)
        except Malformed as error:
            self.spend(error.at - start)
            cut_off = isinstance(error, CutOff)
            if isinstance(error, CutOff) and error.salvage:
                return Block(start, error.at, error.salvage, cut_off)
            if not _MEANT_AS_JSON.match(self.text, start) and error.at - start < _LONGEST_PROSE:
                return None
            near = self.text[max(start, error.at - 30) : error.at + 20]
            problem = error.problem if cut_off else f"{error.problem}, near {near!a}"
            end = self._end_of_broken(start)
            self.spend(end - start)
            return Block(start, end, None, cut_off, problem)
        return Block(start, end, value)

    def _end_of_broken(self, start: int) -> int:
        """Skipping a broken block whole keeps a list inside it from passing for the answer."""
        depth = 0
        for token in _STRUCTURE.finditer(self.text, start):
            self._count_value()
            if token[0] == "```":
                return token.start()
            depth += (token[0] in ("[", "{")) - (token[0] in ("]", "}"))
            if depth == 0:
                return token.end()
        return len(self.text)


def find_blocks(text: str) -> list[Block]:
    scanner = _Scanner(text)
    blocks = []
    at = 0
    while opener := _OPENER.search(text, at):
        block = scanner.block_at(opener.start())
        if block:
            blocks.append(block)
        at = block.end if block else opener.end()
    return blocks


def split_thinking(text: str) -> tuple[str, bool]:
    """The text outside thinking, and whether the thinking came to an end."""
    if len(text) > MAX_REPLY:  # A journal may hold one from before there was a limit.
        raise Unreadable(f"the reply is longer than {MAX_REPLY:,} characters")
    if not MARK.search(text := text.lstrip()):
        return text, True
    scanner = _Scanner(text)
    kept: list[str] = []
    start = at = 0
    while mark := _MARK_OR_OPENER.search(text, at):
        at = mark.end()
        if mark["bracket"]:
            if block := scanner.block_at(mark.start()):
                at = _resume(text, block)
        elif mark["closing"]:  # Some servers put the opening mark in the prompt.
            kept, start = [], at
        elif mark["token"]:
            kept.append(text[start : mark.start()])
            start = at
        else:
            closing, announces = closing_of(mark)
            kept.append(text[start : mark.start()])
            if announces:
                kept.clear()
            if not closing:
                return "\n".join(kept), False
            start = at = closing.end()
    return "\n".join([*kept, text[start:]]), True


def _resume(text: str, block: Block) -> int:
    """Where to look for marks next. One in a JSON string is content, but an abandoned draft ends at one."""
    if block.value is not None and not block.cut_off:
        return block.end
    strings = (token for token in _STRUCTURE.finditer(text, block.start, block.end) if token[0][0] == '"')
    string = next(strings, None)
    for tag in ANY_CLOSING.finditer(text, block.start, block.end):
        while string and string.end() <= tag.start():
            string = next(strings, None)
        if not string or string.start() > tag.start() or _starts_answer(text, tag.end()):
            return tag.start()
    return block.end


def _starts_answer(text: str, at: int) -> bool:
    return text.startswith(("\n", "\r", '[{"', '{"'), at)
