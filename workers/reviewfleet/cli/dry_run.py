"""`review --dry-run`: what a batch would cost."""

from collections.abc import Sequence
from dataclasses import asdict

from reviewfleet.cli.console import Format, say
from reviewfleet.cli.workers import Workers
from reviewfleet.fleet.reuse import review_key, review_scope
from reviewfleet.records.record import BadRecord, Record
from reviewfleet.report.terminal import counted, json_text
from reviewfleet.review.spec import Spec
from reviewfleet.store.jobs import to_json
from reviewfleet.store.profile import Profile
from reviewfleet.submission.estimate import SECONDS_PER_CALL, estimate


def print_estimate(
    workers: Workers, spec: Spec, records: Sequence[Record | BadRecord], *, fresh: bool, form: Format
) -> None:
    profile = workers.submitter.profile or Profile()
    scope = review_scope(profile, spec)
    texts = [to_json(record.data) for record in records if isinstance(record, Record)]
    stored = (
        [False] * len(texts)
        if fresh
        else workers.store.jobs.reusable([review_key(scope, text) for text in texts])
    )
    sizes = [len(text) for text, found in zip(texts, stored, strict=True) if not found]
    least, most = (
        estimate(spec, sizes, profile, workers.slots(), findings=findings) for findings in (False, True)
    )
    counts = {"to_review": len(sizes), "unchanged": sum(stored), "unreadable": len(records) - len(texts)}
    if form == Format.TABLE:
        print(
            f"{counted(len(records), 'record')}: "
            + ", ".join(f"{n:,} {name.replace('_', ' ')}" for name, n in counts.items())
        )
        for title, cost in (("If all are clean", least), ("If all have findings", most)):
            print(
                f"{title}: {counted(cost.calls, 'call')}, about {cost.tokens:,} tokens and {_duration(cost.seconds)}"
            )
    else:
        print(
            json_text(
                {"records": len(records), **counts, "if_clean": asdict(least), "if_findings": asdict(most)}
            )
        )
    say(
        f"Nothing was submitted. This assumes {SECONDS_PER_CALL} s a call, four characters a token, and no tool calls."
    )


def _duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"
