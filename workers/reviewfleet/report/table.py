"""A batch's findings for the terminal, the most severe records first, and what the batch has spent."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator

from rich import box
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from reviewfleet.findings.edits import edits
from reviewfleet.findings.finding import Finding
from reviewfleet.findings.fragments import listed
from reviewfleet.findings.grades import SEVERITIES
from reviewfleet.models.pricing import dollars
from reviewfleet.report.terminal import counted, json_text, plain, printable
from reviewfleet.store.views import JobStatus, JobView, Usage

MAX_ROWS = 500
MAX_PROBLEMS = 20
MAX_NAMED = 3  # Records or fields in one row.
_LEVELS = {level: name for name, level in SEVERITIES.items()}
_COLOURS = {1: "dim", 2: "cyan", 3: "yellow", 4: "red", 5: "bold red"}
_FIXES = {"guess": "the fix is a guess", "unknown": "no fix is known"}

Group = list[tuple[JobView, Finding]]
CONTEXT = 30
MAX_CHANGE = 300
MAX_EDITS = 20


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


def change_lines(finding: Finding) -> list[Text]:
    current = finding.current
    if finding.fix == "unknown":
        return [Text("= " + ("(no value)" if current in (None, "") else _clip(_as_text(finding.passage))))]
    old = _as_text(current)
    changes = finding.edits or edits(old, _as_text(finding.suggested))
    before, after, at = Text("- "), Text("+ "), 0
    for number, edit in enumerate(changes[:MAX_EDITS]):
        context = _context(old, at, edit.start, after_change=number > 0, before_change=True)
        before.append(context).append(_clip(edit.wrong), "bold red")
        after.append(context).append(_clip(edit.right), "bold green")
        at = edit.end
    if len(changes) > MAX_EDITS:
        return [before + "…", after + "…", Text(f"… and {len(changes) - MAX_EDITS:,} more", "dim")]
    rest = _context(old, at, len(old), after_change=True, before_change=False)
    return [before + rest, after + rest]


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else plain(value).plain


def _context(text: str, start: int, end: int, *, after_change: bool, before_change: bool) -> str:
    if end - start <= CONTEXT * (after_change + before_change) + 10:
        return _clip(text[start:end])
    head = text[start : start + CONTEXT].rsplit(" ", 1)[0] if after_change else ""
    tail = text[end - CONTEXT : end].split(" ", 1)[-1] if before_change else ""
    return _clip(f"{head}…{tail}")


def _clip(text: str) -> str:
    return printable(text[:MAX_CHANGE].replace("\r\n", "⏎")).replace("\n", "⏎") + (
        "…" if len(text) > MAX_CHANGE else ""
    )


def tokens_and_price(usage: Usage) -> str:
    if not usage.unconfirmed_tokens:
        return _confirmed(usage)
    price = f" ({dollars(usage.unconfirmed_nanodollars)})" if usage.unconfirmed_nanodollars else ""
    more = f"{usage.unconfirmed_tokens:,} more tokens{price}"
    return f"{_confirmed(usage)}, and perhaps {more} for requests that the provider gave no count of"


def _confirmed(usage: Usage) -> str:
    tokens = (
        f"{usage.prompt_tokens:,} tokens in ({usage.cached_tokens:,} cached), {usage.completion_tokens:,} out"
    )
    if not usage.unpriced_calls:
        return f"{tokens}, {dollars(usage.nanodollars)}"
    if not usage.priced_calls:
        return f"{tokens}, price unknown"
    return f"{tokens}, {dollars(usage.nanodollars)} plus {counted(usage.unpriced_calls, 'call')} of unknown price"
