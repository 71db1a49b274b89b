"""The rules in this process, with their progress on a terminal. That starts no thread, since the work forks."""

import asyncio
import logging
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout

from rich.live import Live
from rich.text import Text

from reviewfleet.agents.spec import Spec
from reviewfleet.checks.english.word_cache import compiling
from reviewfleet.cli.console import messages
from reviewfleet.cli.links import ask_links
from reviewfleet.config import load_config
from reviewfleet.curation.ledger import Ledger
from reviewfleet.links.answer import Answer
from reviewfleet.report.checking import Checker, Entry, Progress
from reviewfleet.report.diagnostics import Checked

_SHOWN_FROM = time.monotonic() + 1.5  # A run that is over by then shows nothing.
_BETWEEN = 0.1


class _Notice(logging.Handler):
    """For a long step that has no records to count."""

    def emit(self, record: logging.LogRecord) -> None:
        if messages.is_terminal:
            messages.print(Text(record.getMessage()))


@contextmanager
def meter() -> Iterator[Progress]:
    live = Live(console=messages, auto_refresh=False, transient=True, redirect_stdout=False)
    due = _SHOWN_FROM

    def show(stage: str, done: int, total: int) -> None:
        nonlocal due
        if messages.is_terminal and time.monotonic() >= due:
            due = time.monotonic() + _BETWEEN
            live.start()
            live.update(
                Text(f"{stage}: {done:,} of {total:,} records" if total else f"{stage}: {done:,} records"),
                refresh=True,
            )

    compiling.setLevel(logging.INFO)
    compiling.propagate = False
    compiling.addHandler(notice := _Notice())
    try:
        yield show
    finally:
        compiling.removeHandler(notice)
        live.stop()


def check_all(
    entries: Sequence[Entry], reported: Sequence[Entry], spec: Spec, ledger: Ledger, *, fresh: bool
) -> tuple[Checker, dict[str, Answer], list[Checked]]:
    """Indexes the records, asks their links if the spec wants that, and runs the rules."""
    config = load_config()
    with meter() as progress:
        checker = Checker(entries, reported, spec, config, ledger, progress)
    answers = asyncio.run(ask_links(wanted, config.links, fresh=fresh)) if (wanted := checker.links()) else {}
    with meter() as progress, redirect_stdout(sys.stderr):  # A user's rule may print.
        return checker, answers, checker.run(answers, progress)
