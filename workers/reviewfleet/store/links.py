"""A batch's links and their answers, the visits that ask their hosts, and the hosts' breakers.

A visit's id is its batch's and its host, such as `0123456789ab-https://example.org`.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

from reviewfleet.links.addresses import host_of, name_of
from reviewfleet.links.answer import Answer
from reviewfleet.links.tally import Progress
from reviewfleet.records.digests import digest
from reviewfleet.store.connection import Connection, pages_of
from reviewfleet.store.views import batch_of
from teamgate.breakers import SharedBreakers
from teamgate.circuit import Circuit

VISIT_PAGE = 25  # Links. A worker holds a page for each of hundreds of visits.


class Settled(NamedTuple):
    batch_id: str
    address: str
    answer: str
    witness: str  # Its host, if this is the first sign that it answers.


@dataclass(frozen=True)
class HostView:
    name: str
    circuit: Circuit
    is_visited: bool

    @property
    def condition(self) -> str:
        return "held open" if self.circuit.held else self.circuit.state

    def to_json(self) -> dict[str, Any]:
        own = self.circuit.model_dump(include={"failures", "last_error", "last_error_at", "hold_reason"})
        return {"name": self.name, "condition": self.condition, "is_visited": self.is_visited, **own}


class _Unread(Mapping[str, Answer]):
    """Answers as they are stored. Hundreds of units wait for their turn, and read ones take ten times the memory."""

    def __init__(self, stored: dict[str, str]) -> None:
        self._stored = stored

    def __getitem__(self, address: str) -> Answer:
        return Answer.model_validate_json(self._stored[address])

    def __iter__(self) -> Iterator[str]:
        return iter(self._stored)

    def __len__(self) -> int:
        return len(self._stored)


class Links:
    def __init__(self, connection: Connection, breakers: SharedBreakers) -> None:
        self._connection = connection
        self.breakers = breakers

    def want(
        self, batch_id: str, addresses: Collection[str], kept_for: int, *, start: bool = True
    ) -> str | None:
        """Have them asked. Returns a visit to wait for, until all their hosts are done."""
        visits = [
            self._connection.script("links_want", batch_id, kept_for, int(start), *_with_hosts(page))
            for page in pages_of(list(addresses))
        ]
        return next(filter(None, visits), None)

    def answers(self, batch_id: str, addresses: Sequence[str]) -> Mapping[str, Answer]:
        pages = (
            self._connection.request(partial(_read_answers, batch_id, page)) for page in pages_of(addresses)
        )
        return _Unread(
            {
                address: each
                for address, each in zip(addresses, chain.from_iterable(pages), strict=True)
                if each
            }
        )

    def all_answers(self, batch_id: str) -> Iterator[Answer]:
        for page in pages_of(self._connection.request(lambda client: client.hkeys(f"rf:links:{batch_id}"))):
            yield from self.answers(batch_id, page).values()

    def progress(self, batch_id: str) -> Progress:
        counts = self._connection.request(
            lambda client: client.hmget(f"rf:link_progress:{batch_id}", Progress._fields)
        )
        return Progress(*(int(each or 0) for each in counts))

    def witnesses(self, batch_id: str) -> list[str]:
        stored = self._connection.request(
            lambda client: client.hget(f"rf:link_progress:{batch_id}", "witnesses")
        )
        return str(stored or "").split()

    def due(self, queue: str, lease: float, most: int) -> list[str]:
        return list(self._connection.script("links_due", queue, lease, most, patience=0))

    def hold(self, queue: str, token: str, lease: float, visits: Sequence[str]) -> list[str]:
        """Those that another worker has, or that are no longer wanted. A `lease` of 0 gives them all back."""
        return list(self._connection.script("links_hold", queue, token, lease, *visits, patience=0))

    def size(self, visit: str) -> int:
        return int(self._connection.request(lambda client: client.scard(f"rf:visit:{visit}")))

    def page(self, visit: str, cursor: int) -> tuple[int, list[tuple[str, Answer | None]]]:
        """The next cursor, which is 0 at the end, and some of its links, with the answers that it has."""
        cursor, addresses = self._connection.request(
            lambda client: client.sscan(f"rf:visit:{visit}", cursor, count=VISIT_PAGE)
        )
        answers = self.answers(batch_of(visit), addresses)
        return cursor, [(each, answers.get(each)) for each in sorted(addresses, key=digest)]

    def settle(self, answers: Sequence[Settled]) -> list[None]:
        self._connection.script("links_settle", *chain.from_iterable(answers))
        return [None] * len(answers)

    def end(self, queue: str, visit: str, size: int) -> None:
        self._connection.script("links_end", queue, visit, size)

    def ended(self, queue: str, visits: Sequence[str]) -> list[str]:
        due = (
            self._connection.request(lambda client: client.zmscore(f"rf:visits:{queue}", visits))
            if visits
            else []
        )
        return [visit for visit, at in zip(visits, due, strict=True) if at is None]

    def recall(self, scope: str, keys: Sequence[str]) -> list[str | None]:
        """What any batch has been told."""
        return (
            list(self._connection.request(lambda client: client.mget([_kept(scope, key) for key in keys])))
            if keys
            else []
        )

    def keep(self, scope: str, entries: Sequence[tuple[str, str, float]]) -> list[None]:
        rows: Iterable[tuple[Any, ...]] = (
            (_kept(scope, key), text, int(seconds)) for key, text, seconds in entries
        )
        self._connection.script("keep", *chain.from_iterable(rows))
        return [None] * len(entries)

    def change(self, host: str, reason: str | None) -> None:
        """Hold a host's breakers open, or with no `reason` close them, for every scheme and port of its name."""
        name, place = name_of(host), host.partition("://")[2]
        known = (each for each in self.breakers.names() if name_of(each) == name)
        for each in {f"http://{place}", f"https://{place}", *known}:
            if reason:
                self.breakers.hold(each, reason)
            else:
                self.breakers.reset(each)

    def tidy(self) -> None:
        """Listing the breakers takes those that have expired out of their index."""
        self.breakers.names()

    def hosts(self, queues: Iterable[str], containing: str = "") -> list[HostView]:
        """Those whose breakers are not closed come first, and then those that a batch is waiting for."""
        listed = (self._connection.request(partial(_visits, queue)) for queue in queues)
        visited = {visit.partition("-")[2] for visit in chain.from_iterable(listed)}
        names = [name for name in self.breakers.names() if containing.lower() in name]
        circuits = chain.from_iterable(self.breakers.read(page)[1] for page in pages_of(names))
        views = [
            HostView(name, circuit, name in visited) for name, circuit in zip(names, circuits, strict=True)
        ]
        return sorted(
            views,
            key=lambda view: (
                view.condition == "closed",
                not view.is_visited,
                -(view.circuit.last_error_at or 0),
            ),
        )


def _with_hosts(addresses: Iterable[str]) -> Iterator[str]:
    return chain.from_iterable((host_of(each), each) for each in addresses)


def _read_answers(batch_id: str, addresses: Sequence[str], client: Any) -> Any:
    return client.hmget(f"rf:links:{batch_id}", addresses)


def _visits(queue: str, client: Any) -> Any:
    return client.zrange(f"rf:visits:{queue}", 0, -1)


def _kept(scope: str, key: str) -> str:
    return f"rf:answer:{digest(scope, key)}"
