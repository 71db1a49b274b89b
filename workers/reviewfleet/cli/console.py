"""Where the commands write, and how they exit."""

import sys
from collections.abc import Iterable, Sequence
from enum import StrEnum

from rich.console import Console, RenderableType

from reviewfleet.records.formats.pages import SavedPage
from reviewfleet.records.record import BadRecord
from reviewfleet.report.terminal import json_text, plain

FINDINGS_FOUND, BAD_USAGE, INCOMPLETE, INTERRUPTED = 1, 2, 3, 130
_MAX_WARNINGS = 10

messages = Console(stderr=True, highlight=False)


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    JSONL = "jsonl"


def say(text: str, style: str = "") -> None:
    messages.print(plain(text, style), soft_wrap=True)


def warn(text: str) -> None:
    say(text, "yellow")


def warn_of_first(sentences: Sequence[str], rest: str) -> None:
    """`rest` has a place for the number that are left out."""
    for sentence in sentences[:_MAX_WARNINGS]:
        warn(f"{sentence}.")
    if len(sentences) > _MAX_WARNINGS:
        warn(rest.format(f"{len(sentences) - _MAX_WARNINGS:,}"))


def print_results(parts: Iterable[RenderableType]) -> None:
    console = Console(highlight=False, width=None if sys.stdout.isatty() else 120)
    for part in parts:
        console.print(part)


def print_json(items: Iterable[object], form: Format) -> None:
    if form == Format.JSON:
        print(json_text(list(items), indent=2))
    else:
        for item in items:
            print(json_text(item))


def first_error(records: Sequence[BadRecord]) -> str:
    return records[0].error + (f" (and {len(records) - 1:,} more)" if len(records) > 1 else "")


def say_pages(pages: Sequence[SavedPage], covers: str) -> None:
    """For figures that would otherwise pass for those of a whole catalogue."""
    if pages:
        warn(f"{covers} only the saved records. {first_error(pages)}")
