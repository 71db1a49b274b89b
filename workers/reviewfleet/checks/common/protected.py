"""The stretches of a text that programs read, so that a fix of its wording would break them."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import replace

from reviewfleet.checks.common.field_kinds import holds_code
from reviewfleet.checks.english.code import Span, code_spans
from reviewfleet.checks.english.markup import verbatim_spans
from reviewfleet.findings.finding import Finding
from reviewfleet.records.paths import Steps
from reviewfleet.records.text import shared_ends

_LINK = re.compile(
    r"""(?:(?<![\w+.-])[a-z][a-z0-9+.-]{1,30}://|\b(?:www\.|mailto:|urn:|doi:|10\.\d{4,9}/))[^\s"<>\\]++"""
    r"""|(?<=\]\()[^()\s]++(?=\))|(?:(?<=href=["'])|(?<=src=["']))[^"'<>]++"""
    r"|(?<![\w./-])(?:(?:[\w-]++\.)++[a-z]{2,}+|\.{0,2})/[\w.~%-]++[/.?][^\s\"<>\\]++",
    re.IGNORECASE,
)


def link_spans(text: str) -> list[Span]:
    return [each.span() for each in _LINK.finditer(text)]


class Stretches:
    def __init__(self, spans: Iterable[Span]) -> None:
        self.spans: list[Span] = []
        for start, end in sorted(spans):
            if self.spans and start <= self.spans[-1][1]:
                start, last = self.spans.pop()
                end = max(end, last)
            self.spans.append((start, end))

    def touch(self, start: int, end: int) -> bool:
        """Whether a change from `start` to `end` alters one of them."""
        at = bisect_right(self.spans, start, key=lambda span: span[1])
        return at < len(self.spans) and self.spans[at][0] < end

    def blanked(self, text: str) -> str:
        pieces, at = [], 0
        for start, end in self.spans:
            pieces += [text[at:start], " " * (end - start)]
            at = end
        return "".join([*pieces, text[at:]])


def sparing_links_and_code(finding: Finding) -> Finding:
    """The finding without its edits inside links and code. If it has no others, it is possible, with no fix."""
    text = finding.current
    if not (isinstance(text, str) and isinstance(finding.suggestion, str | tuple)):
        return finding
    code = [] if finding.is_by_edits else _code_in(finding.steps, text)  # The spelling rules read no code.
    # No link goes on past a line's end.
    start = text.rfind("\n", 0, finding.edits[0].start) + 1 if finding.is_by_edits and finding.edits else 0
    end = (
        text.find("\n", finding.edits[-1].end) % (len(text) + 1)
        if finding.is_by_edits and finding.edits
        else len(text)
    )
    protected, kept = Stretches([*(each.span() for each in _LINK.finditer(text, start, end)), *code]), []
    changes = finding.edits if protected.spans else ()
    for edit in changes:
        head, tail = shared_ends(edit.wrong, edit.right)
        if not protected.touch(edit.start + head, edit.end - tail):
            kept.append(edit)
    if len(kept) == len(changes):
        return finding
    if kept:
        return replace(finding, suggestion=tuple(kept))
    return replace(finding, suggestion=None, sure=False)


def _code_in(steps: Steps, text: str) -> list[Span]:
    if holds_code(steps, text) and " " in text:
        return [(0, len(text))]
    return [*verbatim_spans(text), *code_spans(text)]
