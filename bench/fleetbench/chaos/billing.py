"""Which calls were paid for twice, and whether a fault of their own worker excuses that.

A call is known by its agent and by each record or part that it is about, so a repeat shows even in another pack.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass

from . import records

UNJOURNALLED = 1.5  # The most seconds between an answer and its journal entry, while Redis is up.
IN_FLIGHT = "in flight when its worker was {}"
ANSWERED = "answered, and not yet journalled, when its worker was {}"
THAWED = "sent by a worker as it thawed"
UPGRADED = "a critic's or annotator's, whose prompt the upgrade has changed"
FORBIDDEN = {
    "stalled": "around a stall of Redis",
    "restarted": "around a restart of Redis",
    None: "with no cause",
}


@dataclass(eq=False)
class Call:
    worker: str
    agent: str
    numbers: list[int]
    tokens: int
    arrived: float
    answered: float
    part: int = 0


class Bill:
    def __init__(self, calls, hits, rejudged=()):
        """`rejudged` are the records whose judges' answers can't be trusted after the upgrade."""
        self._rejudged = set(rejudged)
        self.calls = [Call(**call) for call in calls]
        self._hits, self._by_record = defaultdict(list), defaultdict(list)
        for hit in hits:
            self._hits[hit.target].append(hit)
        for call in self.calls:
            for number in call.numbers:
                self._by_record[number, call.part].append(call)
        self.wasted = {}  # For each call that another made needless, why, and that other call.
        for about in self._by_record.values():
            self._find_repeats(about)

    @property
    def causes(self):
        return Counter(cause for cause, _ in self.wasted.values())

    def repeats(self):
        for call, (cause, other) in self.wasted.items():
            if cause in FORBIDDEN.values():
                yield (
                    f"{call.agent} was paid twice for REC-{call.numbers[0]}, {cause}: by {call.worker}, and "
                    f"{other.arrived - call.answered:.1f} s after its answer by {other.worker}"
                )

    def unasked(self, numbers, old_records):
        """An empty result is right only if the detectors have read the record."""
        for number in sorted(set(numbers)):
            for part in range(records.old_parts(number) if number <= old_records else 1):
                asked = {call.agent for call in self._by_record[number, part]}
                if asked != records.agents_for(number, part):
                    yield f"the agents that were asked about REC-{number}, part {part}, are {sorted(asked)}"

    def miscounts(self, counted):
        """A needless call is counted too, unless its worker was stopped before it heard the answer."""
        least, most = len(self.calls) - len(self.wasted), len(self.calls)
        if not least <= counted <= most:
            yield f"the fleet counts {counted:,} calls, and the endpoint from {least:,} to {most:,}"

    def _find_repeats(self, about):
        standing = {}
        for call in about:
            if (earlier := standing.setdefault(call.agent, call)) is call:
                continue
            cause = self._excuse(earlier, call, about)
            if not cause and self._is_thawing(call):
                self.wasted.setdefault(call, (THAWED, earlier))
                continue
            standing[call.agent] = call
            if cause:
                self.wasted.setdefault(earlier, (cause, call))
            else:
                self.wasted[earlier] = self._blame(earlier, call), call

    def _excuse(self, call, repeat, about):
        turn = records.TURNS[call.agent]
        went_on = any(  # Then the call was in the journal.
            each.worker == call.worker
            and records.TURNS[each.agent] > turn
            and call.answered < each.arrived < repeat.arrived
            for each in about
        )
        for hit in () if went_on else self._hits[call.worker]:
            if hit.start > repeat.arrived or call.arrived > hit.end:
                continue
            if call.answered >= hit.start:
                return IN_FLIGHT.format(hit.how)
            if self._redis_up(call.answered, hit.start) <= UNJOURNALLED:
                return ANSWERED.format(hit.how)
        if self._rejudged.issuperset(call.numbers) and _is_upgraded(call, repeat):
            return UPGRADED
        return THAWED if self._is_thawing(call) and not went_on else None

    def _is_thawing(self, call):
        """It can't know yet that it has lost its leases."""
        return any(
            hit.how == "frozen" and hit.start <= call.arrived <= hit.end + UNJOURNALLED
            for hit in self._hits[call.worker]
        )

    def _redis_up(self, start, end):
        down = (min(end, hit.end) - max(start, hit.start) for hit in self._hits["redis"])
        return end - start - sum(seconds for seconds in down if seconds > 0)

    def _blame(self, call, repeat):
        near = (
            hit.how
            for hit in self._hits["redis"]
            if hit.start <= repeat.arrived and call.arrived <= hit.end + UNJOURNALLED
        )
        return FORBIDDEN[next(near, None)]


def _is_upgraded(call, repeat):
    """An answer by id is replayed only to the very prompt that it answered."""
    return records.TURNS[call.agent] > 0 and call.worker.startswith("old") and repeat.worker.startswith("new")
