"""How far a run's links have come, and what came of them."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from reviewfleet.links.addresses import host_of, move_between, name_of
from reviewfleet.links.answer import Answer, Trouble
from reviewfleet.links.verdicts import State, judge


class Progress(NamedTuple):
    links: int = 0
    links_done: int = 0
    hosts: int = 0
    hosts_done: int = 0

    def __str__(self) -> str:
        return f"{self.links_done:,}/{self.links:,} links, {self.hosts_done:,}/{self.hosts:,} hosts"


@dataclass
class Tally:
    states: Counter[State] = field(default_factory=Counter)
    hosts: set[str] = field(default_factory=set)
    unknown: defaultdict[str, Counter[str]] = field(
        default_factory=lambda: defaultdict(Counter)
    )  # By reason and host.
    moves: Counter[tuple[str, str]] = field(default_factory=Counter)
    our_faults: Counter[str] = field(default_factory=Counter)
    oldest: float | None = None

    @classmethod
    def of(cls, answers: Iterable[Answer]) -> Self:
        tally = cls()
        for answer in answers:
            verdict = judge(answer)
            tally.states[verdict.state] += 1
            tally.hosts.add(host_of(answer.address))
            tally.oldest = min(tally.oldest or answer.at, answer.at)
            if answer.last.trouble == Trouble.OUR_NETWORK:
                tally.our_faults[answer.last.detail] += 1
            elif verdict.state == State.UNKNOWN:
                tally.unknown[verdict.why][name_of(answer.last.address)] += 1
            elif verdict.state == State.MOVED:
                tally.moves[move_between(answer.address, verdict.target)] += 1
        return tally
