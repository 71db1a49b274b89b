"""A random sample of a catalogue, and what it says about the whole."""

import heapq
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from reviewfleet.records.digests import digest
from reviewfleet.records.record import Record
from reviewfleet.store.views import Usage

Z = 1.96  # For 95%.


@dataclass(frozen=True)
class Forecast:
    likely: int
    low: int
    high: int


def draw(records: Sequence[Record], size: int) -> list[Record]:
    """The records with the lowest digests, in their own order. So a larger sample includes a smaller one."""
    copies: Counter[str] = Counter()
    ranks = []
    for record in records:
        content = digest(record.data)
        copies[content] += 1
        ranks.append(digest("sample", content, copies[content]))  # Identical records are drawn one by one.
    return [records[at] for at in sorted(heapq.nsmallest(size, range(len(records)), key=ranks.__getitem__))]


def forecast_records(counts: Sequence[int], total: int) -> Forecast:
    """How many of `total` records have findings, given each sampled one's count. It is Wilson's interval."""
    size, seen = len(counts), sum(count > 0 for count in counts)
    z2 = _z_squared(size, total)
    centre, margin = seen + z2 / 2, math.sqrt(z2 * (seen * (size - seen) / size + z2 / 4))
    return _extend(seen, size, total, (centre - margin) / (size + z2), (centre + margin) / (size + z2))


def forecast_findings(counts: Sequence[int], total: int) -> Forecast:
    """Poisson's score interval, widened because findings come in clumps."""
    size, seen = len(counts), sum(counts)
    clump = sum(count**2 for count in counts) / seen if seen else 1
    z2 = _z_squared(size, total) * clump
    centre, margin = seen + z2 / 2, math.sqrt(z2 * (seen + z2 / 4))
    return _extend(seen, size, total, (centre - margin) / size, (centre + margin) / size)


def forecast_usage(spent: Usage, expected: Usage, wanted: Usage) -> Usage:
    """Correct the estimate `wanted` by as much as the sample, which `spent` so much, differed from its own."""

    def scale(amount: int, *measures: str) -> int:
        measure = next(name for name in (*measures, "calls") if getattr(expected, name))
        return round(amount * int(getattr(wanted, measure)) / int(getattr(expected, measure)))

    calls, is_priced = scale(spent.calls), not spent.unpriced_calls
    return Usage(
        calls=calls,
        prompt_tokens=scale(spent.prompt_tokens, "prompt_tokens"),
        completion_tokens=scale(spent.completion_tokens, "completion_tokens"),
        cached_tokens=scale(spent.cached_tokens, "prompt_tokens"),
        priced_calls=calls if is_priced else 0,
        nanodollars=scale(spent.nanodollars, "nanodollars", "tokens") if is_priced else 0,
    )


def _z_squared(size: int, total: int) -> float:
    """The interval is for the records outside the sample, whose own rate varies too."""
    return Z**2 * total / max(1, total - size)


def _extend(seen: int, size: int, total: int, low: float, high: float) -> Forecast:
    rest = total - size
    return Forecast(round(seen * total / size), seen + round(low * rest), seen + round(high * rest))
