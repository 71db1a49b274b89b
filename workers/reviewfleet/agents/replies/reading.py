"""Read a model's reply. A review that did not happen must never look like a clean record."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from reviewfleet.agents.replies.blocks import Block, Unreadable, find_blocks, split_thinking

__all__ = [
    "Reading",
    "Unreadable",
    "opens_with_json",
    "read_items",
    "read_json",
    "says_terminate",
    "without_thinking",
]

_NEAR = 100  # How far around a block to look.
_STARTS_LINE = re.compile(r"(?:\n|```\w*|<\w+>)[ \t`*]*\Z")
_ENDS_LINE = re.compile(r"[ \t`*.,]*(?:[\r\n]|```|</\w+>|TERMINATE\b)")
_ANNOUNCED = re.compile(
    r"(?:\b(?:findings?|issues?|errors?|problems?|results?|answer|output|json)\b[^\n:]{0,60}:|[.!] )"
    r"[ \t`*]*\Z",
    re.I,
)
_EMPTY_WITH_REMARK = re.compile(r"\n\[\][\s(/#:.,–—-]*+(?:no|nothing)\b", re.I)
_SIGN_OFF = re.compile(r"[\s`*.]*+(?:TERMINATE[\s*.]*+)?\Z")
# After a line of introduction at most.
_OPENS_WITH_JSON = re.compile(r"(?:[^\n.\[{]{0,100}:\s*+)?(?:```\w*+\s*+|<\w+>\s*+|1\. )?[\[{]")
_REFUSAL = re.compile(
    r"\b(?:can['’]?t|cannot|could ?n['’o]t|unable to|not able to|won['’]t) "
    r"(?:help|assist|comply|review|access|process|read|complete|fulfil|do (?:that|this))"
    r"|\b(?:do ?n['’o]t have access|no review was|no (?:metadata|record) (?:was|has been) (?:provided|given|sent)"
    r"|please (?:send|provide|share) the (?:metadata|record))",
    re.I,
)

_JSON_MARK = "\x00"
_QUOTATION = re.compile(r'```.*?(?:```|\Z)|`[^`\n]*`|"[^"]*"|“[^“”]*”|«[^«»]*»|^[ \t]*>[^\n]*', re.S | re.M)
_OWN_LINE = re.compile(r"^[ \t*_#\x00]*+TERMINATE[ \t\r*_.!]*+$", re.M)
_LAST_WORD = re.compile(r"(?<![\w'‘-])TERMINATE\Z")
_MENTION = re.compile(
    r"(?:(?:\b(?:not|never|cannot|without|if|whether|before)|n['’]t)\b[^.!,;:\n\x00]{0,30}"
    r"|\b(?:says|said|reads|contains?|word|is|with|value|text|title|name)\b[ :]*|[\"“«][^\n]*)[\s*_]*\Z",
    re.I,
)
_FINDING_KEYS = {"detected_issue", "current_metadata", "suggested_metadata", "suggested"}
_ID_KEYS = {"id", "ids", "finding_id"}
_ANSWER_KEYS = {
    *("keep", "drop", "verdict", "decision", "reason"),
    *("category", "severity", "issue_category", "issue_severity"),
}
_LIST_KEYS = ("findings", "issues", "detected_issues", "results", "items", "answers", "decisions", "verdicts")
_FAILURE_KEYS = ("error", "refusal")
# An empty list means "clean" only under a key that could hold findings: {"keywords": []} is an echo.
_ABOUT_FINDINGS = re.compile(
    r"find|issue|error|problem|typo|result|item|answer|decision|verdict|review|correction|suggestion|output|response|data",
    re.I,
)
_TROUBLE = re.compile(r"limit|exceed|fail|unavailable|timed? ?out|invalid|denied|quota", re.I)


@dataclass
class Reading:
    value: Any
    cut_off: bool = False


def without_thinking(text: str) -> str:
    try:
        return split_thinking(text)[0].strip()
    except Unreadable:
        return ""


def read_json(
    text: str, accept: Callable[[Any], bool] = lambda value: isinstance(value, list | dict)
) -> Reading:
    """The reply's answer: of the values that `accept` takes, the last that stands most apart from prose."""
    reply = _Reply(text)
    block = reply.answer(
        [block for block in reply.readable if accept(block.value)], "the JSON that was asked for"
    )
    return Reading(block.value, block.cut_off)


def read_items(text: str) -> Reading:
    """The reply's findings, or its answers about findings, as a list of dicts."""
    reply = _Reply(text)
    lists = [
        Block(block.start, block.end, items, block.cut_off)
        for block in reply.readable
        if (items := items_in(block.value)) is not None and (items or not block.cut_off)
    ]
    singles = [block for block in reply.readable if is_item(block.value) and not block.cut_off]
    best = max((reply.standing(block) for block in lists if block.value), default=-1)
    if singles and max(map(reply.standing, singles)) > best:
        return reply.series(singles, lists)
    block = reply.answer(lists, "a JSON array of findings, which is [] if there are none")
    return Reading(block.value, block.cut_off)


def opens_with_json(text: str) -> bool:
    return bool(_OPENS_WITH_JSON.match(without_thinking(text.removeprefix("\ufeff"))))


def says_terminate(text: str) -> bool:
    """Whether the agent itself ends the run, rather than quoting or mentioning the word."""
    if "TERMINATE" not in text:
        return False
    text = without_thinking(text).replace(_JSON_MARK, " ")
    try:
        blocks = find_blocks(text)
    except Unreadable:
        return False
    edges = [0, *(edge for block in blocks for edge in (block.start, block.end)), len(text)]
    prose = _JSON_MARK.join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    # A fence that holds JSON is the agent's own answer, and it may have signed off inside it.
    prose = _QUOTATION.sub(
        lambda quote: quote[0].replace("```", "\n") if _is_answer(quote[0]) else "(…)", prose
    )
    if _OWN_LINE.search(prose):
        return True
    ending = prose.rstrip(" \t\r\n*_.!")[-_NEAR:]
    last = _LAST_WORD.search(ending)
    return bool(last and not _MENTION.search(ending[: last.start()]))


def _is_answer(quotation: str) -> bool:
    return quotation.startswith("```") and _JSON_MARK in quotation


class _Reply:
    def __init__(self, text: str) -> None:
        visible, finished = split_thinking(text.removeprefix("\ufeff"))
        if not finished:
            raise Unreadable("the reply ends in the middle of its thinking, before any answer")
        if not visible.strip():
            raise Unreadable(
                "the reply is empty" if not text.strip() else "the reply has no answer after its thinking"
            )
        self.text = f"\n{visible.strip()}"
        self.blocks = find_blocks(self.text)
        self.readable = [block for block in self.blocks if block.value is not None]
        self.broken = [block for block in self.blocks if block.value is None]

    def standing(self, block: Block) -> int:
        """2 for a block on lines of its own, 1 if it starts or ends a line, 0 within a sentence."""
        starts = _STARTS_LINE.search(self._before(block))
        ends = block.end == len(self.text) or block.cut_off or _ENDS_LINE.match(self.text, block.end)
        return bool(starts) + bool(ends or _SIGN_OFF.match(self.text, block.end))

    def answer(self, candidates: list[Block], wanted: str) -> Block:
        candidates = [block for block in candidates if not _slight(block.value) or self._deliberate(block)]
        if not candidates and not self.broken:
            if any(block.cut_off for block in self.blocks):
                raise Unreadable("the reply is cut off before its first complete item")
            raise Unreadable(f"the reply doesn't hold {wanted}")
        best = max([*candidates, *self.broken], key=lambda block: (self.standing(block), block.start))
        if best.value is None:
            raise _broken(best)
        if _slight(best.value):
            self._doubt_emptiness(candidates)
        return best

    def series(self, singles: list[Block], lists: list[Block]) -> Reading:
        """Findings written one after another, as in JSON Lines."""
        last = self.blocks[-1]
        for block in self.broken:
            if self.standing(block) and not (block is last and block.cut_off):
                raise _broken(block)
        if any(not block.value and self._deliberate(block) for block in lists):
            raise Unreadable("the reply holds both findings and an empty list; give one JSON array")
        return Reading([block.value for block in singles], last.cut_off)

    def _deliberate(self, block: Block) -> bool:
        """Prose is full of `[]` and `[1]`, so such a value counts only when it is set apart as the answer."""
        if self.standing(block) == 2 or (block.start == 1 and _EMPTY_WITH_REMARK.match(self.text)):
            return True
        return bool(_SIGN_OFF.match(self.text, block.end) and _ANNOUNCED.search(self._before(block)))

    def _doubt_emptiness(self, candidates: list[Block]) -> None:
        for block in self.broken:
            if self.standing(block):
                raise _broken(block)
        if any(block.cut_off for block in self.blocks):
            raise Unreadable("the reply is cut off before its first complete item")
        if any(self.standing(block) and not _slight(block.value) for block in candidates):
            raise Unreadable("the reply holds both an answer and an empty one; give only one")
        if _REFUSAL.search(self.text):
            raise Unreadable("the reply says that the review was not done")

    def _before(self, block: Block) -> str:
        return self.text[max(block.start - _NEAR, 0) : block.start]


def _slight(value: Any) -> bool:
    if isinstance(value, dict):
        return all(inner == [] for inner in value.values())
    return not any(isinstance(item, dict) for item in value)


def _broken(block: Block) -> Unreadable:
    return Unreadable(f"the reply's JSON can't be read: {block.problem}")


def is_item(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    keys = value.keys()
    return bool(keys & _FINDING_KEYS or (keys & _ID_KEYS and keys & _ANSWER_KEYS and not _failed(value)))


def items_in(value: Any) -> list[dict[str, Any]] | None:
    """The list that `value` is or wraps. None for anything else, such as an error or an echoed record."""
    if isinstance(value, list):
        if not all(isinstance(item, dict) for item in value):
            return None
        if not value or any(is_item(item) or (item and item.keys() <= _ID_KEYS) for item in value):
            return value
        return (items_in(value[0]) or None) if len(value) == 1 else None
    if not isinstance(value, dict) or is_item(value) or _failed(value):
        return None
    if len(value) == 1:
        [(key, inner)] = value.items()
        if is_item(inner):
            return [inner]
        items = None if key in _FAILURE_KEYS else items_in(inner)
        says_none = (isinstance(inner, list) and _ABOUT_FINDINGS.search(key)) or _named_lists(inner)
        return items if items or says_none else None
    named = _named_lists(value)
    if len(named) == 1:
        return items_in(named[0]) if named[0] or not _TROUBLE.search(str(value.get("message", ""))) else None
    lists = [inner for inner in value.values() if isinstance(inner, list) and any(map(is_item, inner))]
    return items_in(lists[0]) if len(lists) == 1 else None


def _named_lists(value: Any) -> list[Any]:
    return [value[key] for key in _LIST_KEYS if isinstance(value, dict) and isinstance(value.get(key), list)]


def _failed(value: dict[str, Any]) -> bool:
    return any(value.get(key) for key in _FAILURE_KEYS) or value.get("status") in ("error", "failed")
