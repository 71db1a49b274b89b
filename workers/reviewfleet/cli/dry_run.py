"""`review --dry-run`: what a batch would cost."""

from collections.abc import Sequence
from typing import Any

from reviewfleet.agents.spec import Spec
from reviewfleet.catalogue.index import build_index
from reviewfleet.cli.console import Format, first_error, say, say_pages, warn
from reviewfleet.cli.workers import Workers
from reviewfleet.records.formats.pages import SavedPage
from reviewfleet.records.record import BadRecord, Record
from reviewfleet.report.spending import tokens_and_price
from reviewfleet.report.terminal import counted, json_text
from reviewfleet.store.profile import Profile
from reviewfleet.submission.estimate import SECONDS_PER_CALL
from reviewfleet.submission.packing import plan_packing
from reviewfleet.submission.quote import Quote, quote


def print_estimate(
    workers: Workers, spec: Spec, records: Sequence[Record | BadRecord], *, fresh: bool, form: Format
) -> None:
    profile = workers.submitter.profile or Profile()
    pages = [record for record in records if isinstance(record, SavedPage)]
    records = [record for record in records if not isinstance(record, SavedPage)]
    readable = [record for record in records if isinstance(record, Record)]
    new = readable if fresh else not_stored(workers, spec, readable)
    index = build_index(readable) if spec.models else None
    least, most = (
        quote(spec, new, profile, workers.slots(), findings=each, index=index) for each in (False, True)
    )
    counts = {
        "to_review": len(new),
        "unchanged": len(readable) - len(new),
        "unreadable": len(records) - len(readable),
    }
    if form == Format.TABLE:
        print(
            f"{counted(len(records), 'record')}: "
            + ", ".join(f"{n:,} {name.replace('_', ' ')}" for name, n in counts.items())
        )
        for title, cost in (
            ("If the models find nothing", least),
            ("If they find an error in every record", most),
        ):
            print(
                f"{title}: {counted(cost.usage.calls, 'call')}, about {tokens_and_price(cost.usage)}, "
                f"in {'up to a day for each round of calls' if spec.batch_api else _duration(cost.seconds)}"
            )
    else:
        counts |= {"partial_lists": len(pages)} if pages else {}
        costs = {"if_clean": _to_json(least), "if_findings": _to_json(most)}
        print(json_text({"records": len(records), **counts, **costs}))
    if unreadable := [record for record in records if isinstance(record, BadRecord)]:
        warn(f"Unreadable: {first_error(unreadable)}")
    say_pages(pages, "The estimate covers")
    say(
        f"Nothing was submitted. This assumes {SECONDS_PER_CALL} s a call, four characters a token, and no tool calls."
    )


def not_stored(workers: Workers, spec: Spec, records: Sequence[Record]) -> list[Record]:
    """The records that no stored review answers."""
    profile = workers.submitter.profile or Profile()
    unchanged = plan_packing(spec, records, profile, twins=False, store=workers.store).unchanged
    return [record for at, record in enumerate(records) if at not in unchanged]


def _to_json(cost: Quote) -> dict[str, Any]:
    return cost.usage.to_json() | {"tokens": cost.usage.tokens, "seconds": cost.seconds}


def _duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"
