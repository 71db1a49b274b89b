"""A batch's findings as a table for the terminal, the most severe records first."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from rapidfuzz.distance import Levenshtein
from rich import box
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from reviewfleet.report.terminal import counted, json_text, plain
from reviewfleet.store.views import JobStatus, JobView

MAX_ROWS = 500
MAX_PROBLEMS = 20
CONTEXT = 30
MAX_CHANGE = 300
SEVERITIES = {1: "trivial", 2: "low", 3: "moderate", 4: "high", 5: "critical"}
_COLOURS = {1: "dim", 2: "cyan", 3: "yellow", 4: "red", 5: "bold red"}


def findings_table(jobs: Iterable[JobView]) -> Iterator[RenderableType]:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, leading=1)
    table.add_column("Record", overflow="fold", max_width=26)
    table.add_column("Severity", no_wrap=True)
    table.add_column("Finding", overflow="fold")
    ranked = sorted(
        (job for job in jobs if job.result), key=lambda job: -(job.result[0]["issue_severity"] or 0)
    )
    rows = [(job, finding) for job in ranked for finding in job.result]
    for job, finding in rows[:MAX_ROWS]:
        record = Text("\n").join([plain(job.label, "bold"), Text(job.job_id, "dim")])
        table.add_row(record if finding is job.result[0] else "", _severity(finding), _describe(finding))
    if rows:
        yield table
    if len(rows) > MAX_ROWS:
        yield Text(
            f"\n… and {len(rows) - MAX_ROWS:,} more findings; --output or --format jsonl gives them all."
        )


def json_results(jobs: Iterable[JobView]) -> Iterator[RenderableType]:
    """For a team whose output is its own JSON."""
    for job in jobs:
        if job.status == JobStatus.DONE:
            yield Text("\n").join([plain(job.label, "bold"), Text(json_text(job.result, indent=2))])


def problems(jobs: Iterable[JobView], *, except_for: str | None = None) -> Iterator[RenderableType]:
    """Failed and partial reviews, and those with a note, with one message for each cause."""
    by_cause: dict[tuple[str, str], list[JobView]] = defaultdict(list)
    for job in jobs:
        if job.status == JobStatus.FAILED and job.error != except_for:
            by_cause["Failed", job.error or ""].append(job)
        elif job.notes:
            by_cause["Partial" if job.partial else "Note", "; ".join(job.notes)].append(job)
    for (kind, cause), alike in list(by_cause.items())[:MAX_PROBLEMS]:
        others = f" and {counted(len(alike) - 1, 'other')}" if len(alike) > 1 else ""
        who = "" if cause.startswith(alike[0].label) else f"{alike[0].label} ({alike[0].job_id}){others}: "
        yield Text.assemble((f"{kind}: ", "red" if kind == "Failed" else "yellow"), plain(who + cause))
    if len(by_cause) > MAX_PROBLEMS:
        yield Text(f"… and {len(by_cause) - MAX_PROBLEMS:,} more; `reviewfleet jobs` lists them.")


def _severity(finding: dict[str, Any]) -> Text:
    level = finding["issue_severity"]
    return Text(f"{level} {SEVERITIES[level]}", _COLOURS[level]) if level else Text("-", "dim")


def _describe(finding: dict[str, Any]) -> Text:
    ((path, current),) = finding["current_metadata"].items()
    heading = Text("  ").join([plain(path, "bold"), Text(finding["issue_category"] or "", "dim")])
    before, after = _change(current, finding["suggested_metadata"][path])
    return Text("\n").join(
        [heading, plain(finding["detected_issue"]), Text("- ") + before, Text("+ ") + after]
    )


def _change(current: object, suggested: object) -> tuple[Text, Text]:
    """Both values with the changed words marked, and long unchanged stretches left out."""
    old, new = (
        re.findall(r"\w+|\W", plain(value).plain.replace("\n", "⏎")) for value in (current, suggested)
    )
    before, after = Text(), Text()
    for kind, old_from, old_to, new_from, new_to in Levenshtein.opcodes(old, new, score_hint=8).as_list():
        was = "".join(old[old_from:old_to])
        if kind == "equal":
            context = _context(
                was, after_change=old_from > 0, before_change=old_to < len(old) or new_to < len(new)
            )
            before.append(context)
            after.append(context)
        else:
            before.append(_clip(was), "bold red")
            after.append(_clip("".join(new[new_from:new_to])), "bold green")
    return before, after


def _context(text: str, *, after_change: bool, before_change: bool) -> str:
    if len(text) <= CONTEXT * (after_change + before_change) + 10:
        return text
    head = text[:CONTEXT].rsplit(" ", 1)[0] if after_change else ""
    tail = text[-CONTEXT:].split(" ", 1)[-1] if before_change else ""
    return f"{head}…{tail}"


def _clip(text: str) -> str:
    return text if len(text) <= MAX_CHANGE else f"{text[:MAX_CHANGE]}…"
