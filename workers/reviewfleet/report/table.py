"""A batch's findings for the terminal, by cause, and what the batch has spent."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from rich import box
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from reviewfleet.findings.causes import FEW, FIRST_SCREEN, Cause, cause_id, causes_of
from reviewfleet.findings.edits import edits
from reviewfleet.findings.finding import Finding
from reviewfleet.findings.fragments import listed
from reviewfleet.models.pricing import dollars
from reviewfleet.report.causes import causes_table, left_out, on_screen, severity
from reviewfleet.report.terminal import counted, json_text, plain, printable
from reviewfleet.store.views import JobStatus, JobView, Usage

MAX_ROWS = 500
MAX_PROBLEMS = 20
MAX_NAMED = 3  # Records or fields in one row.
_FIXES = {"guess": "the fix is a guess", "unknown": "no fix is known"}

Group = list[tuple[JobView, Finding]]  # The findings of one row.
CONTEXT = 30
MAX_CHANGE = 300
MAX_EDITS = 20


def causes_in(jobs: Iterable[JobView]) -> list[Cause[JobView]]:
    return causes_of((job, finding) for job in jobs for finding in job.findings or ())


def by_cause(jobs: Iterable[JobView], batch_id: str) -> Iterator[RenderableType]:
    """A row for each cause, after a summary of the first ones if they are many."""
    causes, command = causes_in(jobs), f"reviewfleet report {batch_id}"
    if len(causes) > FIRST_SCREEN:
        yield causes_table(causes[:FIRST_SCREEN], lambda job: job.label)
        yield Text(f"{left_out(causes[FIRST_SCREEN:])}.")
    if len(on_screen(causes)) == len(causes):
        yield from [Text()] * (len(causes) > FIRST_SCREEN)
        yield from _table([row for each in causes for row in _rows(each)])
    if len(causes) > FIRST_SCREEN or any(len(each.records) > 1 for each in causes):
        yield Text(f"\n`{command} --cause ID` lists the places of a cause, and `--all` those of all.")


def by_place(jobs: Iterable[JobView]) -> Iterator[RenderableType]:
    return _table([[(job, finding)] for job in jobs for finding in job.findings or ()], most=None)


def _rows(cause: Cause[JobView]) -> list[Group]:
    """A few places that differ are each shown."""
    if len(cause.places) > FEW:
        return [cause.places]
    rows = defaultdict(list)
    for job, finding in cause.places:
        rows[repr(finding.changes or finding.passage)].append((job, finding))
    return list(rows.values())


def _table(groups: list[Group], most: int | None = MAX_ROWS) -> Iterator[RenderableType]:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, leading=1)
    table.add_column("Record", overflow="fold", max_width=26)
    table.add_column("Severity", no_wrap=True)
    table.add_column("Finding", overflow="fold")
    above = None
    for group in groups[:most]:
        records = list({job.job_id: job for job, _ in group}.values())
        alone = records[0].job_id if len(records) == 1 else None
        named = "" if alone and alone == above else _records(records)
        table.add_row(named, severity(group[0][1].severity), _describe(group, len(records)))
        above = alone
    if groups:
        yield table
    if left := most and sum(map(len, groups[most:])):
        yield Text(f"\n… and {left:,} more findings; --output or --format jsonl gives them all.")


def json_results(jobs: Iterable[JobView]) -> Iterator[RenderableType]:
    """For a team whose output is its own JSON."""
    for job in jobs:
        if job.status == JobStatus.DONE:
            yield Text("\n").join([plain(job.label, "bold"), Text(json_text(job.result_json(), indent=2))])


def problems(jobs: Iterable[JobView], *, except_for: str | None = None) -> Iterator[RenderableType]:
    """Failed and partial reviews, and those with a note, with one message for each cause."""
    by_error: dict[tuple[str, str], list[JobView]] = defaultdict(list)
    for job in jobs:
        if job.status == JobStatus.FAILED and job.error != except_for:
            by_error["Failed", job.error or ""].append(job)
        elif job.notes:
            by_error["Partial" if job.partial else "Note", "; ".join(job.notes)].append(job)
    for (kind, cause), alike in list(by_error.items())[:MAX_PROBLEMS]:
        others = f" and {counted(len(alike) - 1, 'other')}" if len(alike) > 1 else ""
        who = "" if cause.startswith(alike[0].label) else f"{alike[0].label} ({alike[0].job_id}){others}: "
        yield Text.assemble((f"{kind}: ", "red" if kind == "Failed" else "yellow"), plain(who + cause))
    if len(by_error) > MAX_PROBLEMS:
        yield Text(f"… and {len(by_error) - MAX_PROBLEMS:,} more; `reviewfleet jobs` lists them.")


def _records(jobs: list[JobView]) -> Text:
    lines = [plain(job.label, "bold") for job in jobs[:MAX_NAMED]]
    if len(jobs) == 1:
        lines.append(Text(jobs[0].job_id, "dim"))
    elif len(jobs) > MAX_NAMED:
        lines.append(Text(f"and {len(jobs) - MAX_NAMED:,} more", "dim"))
    return Text("\n").join(lines)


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
    if len(group) > 1:
        times = f"{len(group):,} times in {counted(records, 'record')}"
        lines.append(Text(f"{times}; the first is shown. The cause's id is {cause_id(finding)}.", "dim"))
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
