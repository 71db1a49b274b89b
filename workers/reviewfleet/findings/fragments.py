"""Long values and lists, cut down to what a person or an agent needs to read."""

from collections.abc import Sequence
from typing import Any

from reviewfleet.findings.finding import Finding
from reviewfleet.findings.passages import Span, differences

_LONGEST_COMPARED = 100_000


def shorten(text: str, length: int = 300) -> str:
    return text if len(text) <= length else f"{text[:length]}…"


def listed(names: Sequence[str], most: int = 3) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def changed_fragment(finding: Finding, context: int = 60) -> tuple[Any, Any]:
    """The parts of a long text that differ, with some context and "…" for the rest; else whole values."""
    old, new = finding.current, finding.suggested
    if finding.fix == "unknown" and isinstance(old, str):
        return shorten(old), shorten(old)
    if not isinstance(old, str) or not isinstance(new, str) or max(len(old), len(new)) <= 2 * context + 40:
        return old, new
    changes = differences(old, new) if len(old) + len(new) < _LONGEST_COMPARED else _far_differences(finding)
    windows: list[tuple[Span, Span]] = []
    for before, after in changes:
        lead, tail = _margins(old, before, context)
        start, new_start = before.start - lead, after.start - lead
        if windows and start <= windows[-1][0].end + 1:
            start, new_start = (span.start for span in windows.pop())
        windows.append((Span(start, before.end + tail), Span(new_start, after.end + tail)))
    if not windows:
        return old, new
    return _excerpt(old, [pair[0] for pair in windows]), _excerpt(new, [pair[1] for pair in windows])


def _far_differences(finding: Finding) -> list[tuple[Span, Span]]:
    """By whole words, which is quick even in a very long text."""
    spans, shift = [], 0
    for edit in finding.edits:
        spans.append(
            (Span(edit.start, edit.end), Span(edit.start + shift, edit.start + shift + len(edit.right)))
        )
        shift += len(edit.right) - len(edit.wrong)
    return spans


def _margins(text: str, span: Span, context: int) -> tuple[int, int]:
    """How much to show on each side of `span`, in whole words."""
    lead, tail = text[max(span.start - context, 0) : span.start], text[span.end : span.end + context]
    if span.start > context:
        lead = lead.split(" ", 1)[-1]
    if span.end + context < len(text):
        tail = tail.rsplit(" ", 1)[0]
    return len(lead), len(tail)


def _excerpt(text: str, spans: list[Span]) -> str:
    shown = " … ".join(text[slice(*span)] for span in spans)
    return f"{'… ' if spans[0].start else ''}{shown}{' …' if spans[-1].end < len(text) else ''}"
