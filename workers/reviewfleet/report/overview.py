"""The parts of a catalogue's page that are not its score: what its reviews found, and how full its fields are."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Any

from reviewfleet.catalogue.cells import cells
from reviewfleet.curation.fates import WORDS
from reviewfleet.curation.history import MAX_FIELDS, History, RunTotals
from reviewfleet.findings.rule_names import plain_name
from reviewfleet.records.concepts.values import says_nothing
from reviewfleet.report.score.markup import (
    Html,
    bar,
    join,
    legend,
    line_chart,
    meter,
    more,
    section,
    table,
    tag,
)

MAX_BARS, MAX_FIXED, MAX_RUNS, LATEST_RUNS = 25, 50, 60, 10


def reviews(history: History) -> Html:
    last = history.runs[-1]
    tiles = {
        "records": last.records,
        "records with findings": last.affected,
        "open findings": last.open,
        "new in this run": last.new,
        "fixed since the last run": last.fixed,
        "rejected": last.rejected,
    } | ({"records not reviewed": last.unreviewed} if last.unreviewed else {})
    tiles |= {f"earlier findings {WORDS[fate]}": count for fate, count in last.unfixed.items()}
    shown = (tag("div.tile", tag("b", f"{count:,}"), tag("span", title)) for title, count in tiles.items())
    return section(
        "What the reviews found",
        f"The last review was on {last.when:%Y-%m-%d at %H:%M} UTC, "
        + (f"as batch {last.batch_id}." if last.batch_id else "by the model-free checks."),
        tag("div.tiles", *shown),
        _over_time(history.runs) if len(history.runs) > 1 else "",
        tag(
            "div.cards",
            _bars("Findings by rule", {plain_name(rule): n for rule, n in history.by_rule.items()}),
            _bars("Findings by field", history.by_field),
        ),
        _fixed(history) if history.fixed else "",
    )


def fullness(records: Sequence[dict[str, Any]]) -> Html:
    is_blank, filled = lru_cache(maxsize=4096)(says_nothing), Counter[str]()
    for record in records:
        own: dict[str, bool] = {}
        for cell in cells(record):
            own[cell.field] = own.get(cell.field) or not is_blank(str(cell.value).strip())
        filled.update({name: int(is_filled) for name, is_filled in own.items()})
    rows = (
        meter(name, bar({"earned": count}, len(records)), f"{100 * count // len(records)}%")
        for name, count in filled.most_common(MAX_FIELDS)
    )
    lead = "A value such as “unknown” or “n/a” fills nothing."
    return section("How full each field is", lead, tag("div.cards", *rows), more(len(filled) - MAX_FIELDS))


def _bars(title: str, counts: Mapping[str, int]) -> str:
    most = max(counts.values(), default=0)
    rows = (
        meter(name, bar({"lost": count}, most), f"{count:,}") for name, count in [*counts.items()][:MAX_BARS]
    )
    return tag("div.card", tag("h3", title), *rows, more(len(counts) - MAX_BARS)) if most else ""


def _fixed(history: History) -> Html:
    rows = ((each.key, each.path, each.wrong) for each in history.fixed[:MAX_FIXED])
    shown = table({"Record": "main", "Field": "aside", "What it said": "aside"}, rows)
    return join([tag("h3", "Fixed since the last run"), shown, more(len(history.fixed) - MAX_FIXED)])


def _over_time(runs: Sequence[RunTotals]) -> Html:
    """Fixed findings add up, since each is fixed once."""
    totals = list(accumulate(run.fixed for run in runs))[-MAX_RUNS:]
    runs = runs[-MAX_RUNS:]
    series = {
        "lost": [run.open for run in runs],
        "earned": totals,
        "not_known": [run.rejected for run in runs],
    }
    label = "Open, fixed and rejected findings in each run. The table below has the figures."
    rows = (
        (
            f"{run.when:%Y-%m-%d %H:%M}",
            *(f"{each:,}" for each in (run.records, run.open, run.new, run.fixed, run.rejected)),
        )
        for run in runs[::-1][:LATEST_RUNS]
    )
    columns = {"Run (UTC)": "main"} | dict.fromkeys(("Records", "Open", "New", "Fixed", "Rejected"), "number")
    return join(
        [
            tag("h3", "Findings over time"),
            legend({"lost": "open", "earned": "fixed so far", "not_known": "rejected"}),
            line_chart(label, [run.when for run in runs], series, max(1, *map(max, series.values()))),
            table(columns, rows),
        ]
    )
