"""A batch's findings as a table for the terminal, the most severe records first."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator

from rich import box
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from reviewfleet.findings.finding import Finding
from reviewfleet.findings.fragments import listed
from reviewfleet.findings.grades import SEVERITIES
from reviewfleet.report.change import change_lines
from reviewfleet.report.terminal import counted, json_text, plain
from reviewfleet.store.views import JobStatus, JobView

MAX_ROWS = 500
MAX_PROBLEMS = 20
MAX_NAMED = 3  # Records or fields in one row.
_LEVELS = {level: name for name, level in SEVERITIES.items()}
_COLOURS = {1: "dim", 2: "cyan", 3: "yellow", 4: "red", 5: "bold red"}
_FIXES = {"guess": "the fix is a guess", "unknown": "no fix is known"}

Group = list[tuple[JobView, Finding]]


def findings_table(jobs: Iterable[JobView]) -> Iterator[RenderableType]:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, leading=1)
    table.add_column("Record", overflow="fold", max_width=26)
    table.add_column("Severity", no_wrap=True)
    table.add_column("Finding", overflow="fold")
    groups, above = _groups(jobs), None
    for group in groups[:MAX_ROWS]:
        records = list({job.job_id: job for job, _ in group}.values())
        alone = records[0].job_id if len(records) == 1 else None
        named = "" if alone and alone == above else _records(records)
        table.add_row(named, _severity(group[0][1]), _describe(group, len(records)))
        above = alone
    if groups:
        yield table
    if left := sum(map(len, groups[MAX_ROWS:])):
        yield Text(f"\n… and {left:,} more findings; --output or --format jsonl gives them all.")


def json_results(jobs: Iterable[JobView]) -> Iterator[RenderableType]:
    """For a team whose output is its own JSON."""
    for job in jobs:
        if job.status == JobStatus.DONE:
            yield Text("\n").join([plain(job.label, "bold"), Text(json_text(job.result_json(), indent=2))])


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


def _groups(jobs: Iterable[JobView]) -> list[Group]:
    """A group for each cause that several records share, and for each other finding."""
    ranked = sorted(jobs, key=lambda job: -(job.findings[0].severity or 0) if job.findings else 0)
    found = [(job, finding, _cause(finding)) for job in ranked for finding in job.findings or ()]
    records = defaultdict(set)
    for job, _, cause in found:
        records[cause].add(job.job_id)
    groups: dict[str | int, Group] = defaultdict(list)
    for number, (job, finding, cause) in enumerate(found):
        groups[cause if len(records[cause]) > 1 else number].append((job, finding))
    return list(groups.values())


def _cause(finding: Finding) -> str:
    change = sorted(set(map(json.dumps, finding.changes)))
    return json.dumps(
        [change, finding.rule, finding.issue, finding.severity, finding.sure, finding.fix, finding.state]
    )


def _records(jobs: list[JobView]) -> Text:
    lines = [plain(job.label, "bold") for job in jobs[:MAX_NAMED]]
    if len(jobs) == 1:
        lines.append(Text(jobs[0].job_id, "dim"))
    elif len(jobs) > MAX_NAMED:
        lines.append(Text(f"and {len(jobs) - MAX_NAMED:,} more", "dim"))
    return Text("\n").join(lines)


def _severity(finding: Finding) -> Text:
    level = finding.severity
    return Text(f"{level} {_LEVELS[level]}", _COLOURS[level]) if level else Text("-", "dim")


def _describe(group: Group, records: int) -> Text:
    finding = group[0][1]
    paths = listed(list(dict.fromkeys(each.path for _, each in group)), MAX_NAMED)
    kind = " · ".join(filter(None, (finding.category, finding.rule, finding.state)))
    lines = [
        Text("  ").join([plain(paths, "bold"), plain(kind, "dim")]),
        plain(finding.issue),
        *change_lines(finding),
    ]
    if doubts := "; ".join(filter(None, ("" if finding.sure else "possible error", _FIXES.get(finding.fix)))):
        lines.append(Text(f"{doubts.capitalize()}.", "yellow"))
    lines += (plain(f"Evidence: {each}", "dim") for each in finding.evidence)
    if records > 1:
        lines.append(Text(f"{len(group):,} times in {records:,} records; the first is shown.", "dim"))
    return Text("\n").join(lines)
