"""Links asked from this process alone, as `check` does. Answers are kept in a file of the state folder."""

import asyncio
import sqlite3
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from contextlib import closing

from reviewfleet.config import HOST_BREAKERS, LinkConfig, home
from reviewfleet.errors import InputError
from reviewfleet.links.addresses import host_of
from reviewfleet.links.answer import Answer
from reviewfleet.links.guest import Guest
from reviewfleet.links.network import Network
from reviewfleet.links.tally import Progress
from reviewfleet.links.visit import MAX_VISITS, Visit
from reviewfleet.links.web import FILES, Web, allow_open_files
from reviewfleet.records.digests import digest
from teamgate.breakers import SharedBreakers

FILE = "links-1.sqlite"  # The number is its format.
PAGE = 200


async def ask_here(
    addresses: Iterable[str], config: LinkConfig, *, fresh: bool, on_progress: Callable[[Progress], None]
) -> dict[str, Answer]:
    by_host = defaultdict(list)
    # Mixed, so that one broken folder doesn't pass for the host.
    for address in sorted(addresses, key=digest):
        by_host[host_of(address)].append(address)
    answers: dict[str, Answer] = {}
    witnesses: list[str] = []
    waiting = sorted(by_host, key=lambda host: len(by_host[host]))
    total, done = sum(map(len, by_host.values())), 0

    def report() -> None:
        on_progress(Progress(total, len(answers), len(by_host), done))

    async def visit_hosts(guest: Guest, network: Network) -> None:
        nonlocal done
        while waiting:
            host = waiting.pop()
            await Visit(guest, network, host, _Worklist(by_host[host], answers, witnesses, report)).run()
            done += 1
            report()

    allow_open_files(FILES)
    web = Web(config)
    try:
        with closing(_open()) as database:
            guest = Guest(web, _Commons(database, config.scope), fresh=fresh)
            network = Network(guest)
            await asyncio.gather(*(visit_hosts(guest, network) for _ in range(MAX_VISITS)))
    except sqlite3.Error as error:
        raise InputError(
            f"links' answers can't be kept in {home() / FILE} ({error}); set REVIEWFLEET_HOME, or remove it"
        ) from None
    finally:
        await web.close()
    return answers


def _open() -> sqlite3.Connection:
    try:
        home().mkdir(mode=0o700, parents=True, exist_ok=True)
        (home() / FILE).touch(0o600)
    except OSError as error:
        raise sqlite3.Error(error.strerror) from None
    database = sqlite3.connect(home() / FILE, timeout=30, isolation_level=None)
    database.executescript(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
        "CREATE TABLE IF NOT EXISTS kept (key TEXT PRIMARY KEY, text TEXT, until REAL)"
    )
    database.execute("DELETE FROM kept WHERE until < ?", [time.time()])
    return database


class _Commons:
    def __init__(self, database: sqlite3.Connection, scope: str) -> None:
        self.breakers = SharedBreakers(None, HOST_BREAKERS)
        self._database, self._scope = database, scope
        self._next_turn: dict[str, float] = {}

    async def take_turn(self, name: str, per_second: float) -> float:
        if name not in self._next_turn:  # A pause outlasts the run that was asked for it.
            self._next_turn[name] = float((await self.recall([f"pause {name}"]))[0] or 0)
        now, due = time.time(), self._next_turn[name]
        self._next_turn[name] = due if due > now else max(due, now - 0.01) + 1 / per_second
        return max(due - now, 0)

    async def pause(self, name: str, seconds: float) -> None:
        until = self._next_turn[name] = max(self._next_turn[name], time.time() + seconds)
        await self.keep(f"pause {name}", str(until), until - time.time())

    async def recall(self, keys: Sequence[str]) -> list[str | None]:
        rows = (
            self._database.execute("SELECT text FROM kept WHERE key = ?", [f"{self._scope} {key}"]).fetchone()
            for key in keys
        )
        return [row and row[0] for row in rows]

    async def keep(self, key: str, text: str, seconds: float) -> None:
        self._database.execute(
            "REPLACE INTO kept VALUES (?, ?, ?)", [f"{self._scope} {key}", text, time.time() + seconds]
        )


class _Worklist:
    def __init__(
        self,
        addresses: list[str],
        answers: dict[str, Answer],
        witnesses: list[str],
        report: Callable[[], None],
    ) -> None:
        self._addresses, self._answers, self._witnesses, self._report = addresses, answers, witnesses, report

    async def pages(self) -> AsyncIterator[Sequence[tuple[str, Answer | None]]]:
        for start in range(0, len(self._addresses), PAGE):
            yield [(each, self._answers.get(each)) for each in self._addresses[start : start + PAGE]]
            await asyncio.sleep(0)

    async def settle(self, answer: Answer, *, is_witness: bool) -> None:
        self._answers[answer.address] = answer
        self._witnesses += [host_of(answer.address)] * is_witness
        self._report()

    async def witnesses(self) -> list[str]:
        return self._witnesses[:-9:-1]
