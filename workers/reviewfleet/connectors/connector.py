"""What `pull` and `push` need of a catalogue's server."""

import copy
import json
import sqlite3
import traceback
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from datetime import date
from pathlib import Path
from typing import Any, ClassVar

from httpx2 import URL

from reviewfleet.connectors.session import Session, key_for, refusal
from reviewfleet.errors import InputError, PortalError, ReviewfleetError
from reviewfleet.records.additions import positions, put
from reviewfleet.records.paths import Steps, value_at

Json = dict[str, Any]
Cursor = int | str | None  # Where a listing goes on. None is its start.


class ListingExpired(PortalError):
    """The server no longer knows the cursor."""


@dataclass(frozen=True)
class Selection:
    organisation: str | None = None
    query: str | None = None
    set: str | None = None
    schema: str | None = None
    since: date | None = None


@dataclass(frozen=True)
class Listed:
    id: str
    stamp: str | None = None  # When it last changed, as the server writes it.
    text: str | None = None  # The record, if the listing holds it. Empty if it is deleted.
    version: str = ""  # For a server that lists one record several times.


@dataclass(frozen=True)
class Page:
    entries: Sequence[Listed]
    total: int | None
    next: Cursor  # None on the last page.
    shortfall: str | None = None  # Why the listing ends here, if there may be more.


@dataclass(frozen=True)
class FieldChange:
    steps: Steps
    old: Any
    new: Any  # The field may be absent, and its parents too. `changed` makes them.
    is_item: bool = False  # It adds a last item to a list, or takes an item out if `new` is None.

    @property
    def removes_item(self) -> bool:
        return self.is_item and self.new is None


class Connector(ABC):
    kind: ClassVar[str]
    filters: ClassVar[frozenset[str]] = frozenset()  # Of a Selection. Every kind takes `since`.
    suffixes: ClassVar[tuple[str, ...]]
    key_header: ClassVar[str] = "Authorization"
    pages_by_position: ClassVar[bool] = True  # So records that come or go move others between pages.

    def __init__(self, url: URL, selection: Selection) -> None:
        for name, value in asdict(selection).items():
            if value and name not in {*self.filters, "since"}:
                known = ", ".join(f"--{each}" for each in sorted({*self.filters, "since"}))
                raise InputError(f"{self.kind} has no --{name}; it takes {known}")
        self.selection = selection
        self.url = self.root_of(url)
        self.session = Session(self.url, self.key_header, key_for(self.kind, self.url))

    @property
    def address(self) -> str:
        """Without the query, which may hold a secret."""
        return f"{self.kind}+{self.url.copy_with(query=None)}".rstrip("/")

    @abstractmethod
    def root_of(self, url: URL) -> URL: ...

    @abstractmethod
    def page(self, cursor: Cursor, *, brief: bool) -> Page:
        """With `brief`, the records themselves are not needed."""

    @abstractmethod
    def fetch(self, record_id: str) -> str:
        """One record's text. Raises Rejected if the server won't give it."""

    def frame(self, count: int) -> tuple[str, str]:
        """What stands before and after the records in a file."""
        return "", ""


class JsonConnector(Connector):
    """A server with a JSON API. These are the ones that take fixes."""

    suffixes = (".jsonl", ".ndjson")
    content: ClassVar[Steps] = ()  # The part of a record that is its metadata.
    identities: ClassVar[Mapping[str, str]] = {}  # For a list's name, the key that tells its items apart.
    settings: ClassVar[tuple[str, ...]] = ()  # Keys beside the metadata that no write should alter.
    bookkeeping: ClassVar[frozenset[str]] = frozenset()  # Keys that the server changes with any write.
    proof: ClassVar[tuple[str, ...]] = ()  # Keys that show a record to be the reviewed one, if its id can't.
    afterword: ClassVar[str] = ""
    wraps_answers: ClassVar[bool] = False  # So an answer's `success` or `status` is not a record's own field.

    @abstractmethod
    def id_of(self, record: Json) -> str | None:
        """None if the record is not one that this kind of server gives."""

    @abstractmethod
    def read(self, record_id: str) -> Json: ...

    def update(self, record: Json, changes: Sequence[FieldChange]) -> None:
        """Change a record that has just been read, on the condition that it is still so."""
        raise InputError(f"{self.kind} is only for reading; `reviewfleet apply` corrects the pulled file")

    def why_fixed(self, change: FieldChange) -> str | None:
        """Why the server's API can't make this change, if it can't."""
        if change.steps[: len(self.content)] != self.content or change.steps == self.content:
            return "the server keeps this field itself"
        return None

    def hazards(self, record: Json, changes: Sequence[FieldChange]) -> Iterator[tuple[Steps, str]]:
        """The parts of this record where the server would harm something else to make these changes, and why."""
        return iter(())

    def is_copy(self, steps: Steps) -> bool:
        """Whether the server may make this field from another, so that one fix mends both."""
        return len(steps) == 1

    def root_of(self, url: URL) -> URL:
        """People paste the address of the API too."""
        path = f"{url.path.rstrip('/')}/"
        return url.copy_with(path=f"{path.rsplit('/api/', 1)[0].rstrip('/')}/", query=None)

    def fetch(self, record_id: str) -> str:
        return line_of(dict(self.read(record_id)))

    def call(self, method: str, path: str, params: Json | None = None, body: Json | None = None) -> Json:
        reply = self.session.request(method, self.url.join(path), params, body)
        try:
            answer = json.loads(reply.body)
        except (ValueError, RecursionError):
            answer = None
        if not isinstance(answer, dict):
            reply.raise_for_status()
            raise self.stranger()
        says_no = answer.get("success") is False or answer.get("status") in ("failed", "ERROR")
        if reply.status >= 400 or (self.wraps_answers and says_no):
            raise refusal(reply.status, self.session.complaint(reply.status, _cause(answer)))
        return answer

    def part(self, answer: Any, kind: type, *steps: str) -> Any:
        """What the protocol promises at `steps`. PHP servers write some numbers as text."""
        try:
            found = value_at(answer, steps)
            if kind in (int, str) and type(found) in (int, str):
                return kind(found)
        except (KeyError, ValueError):
            raise self.stranger() from None
        if not isinstance(found, kind):
            raise self.stranger()
        return found

    def stranger(self) -> PortalError:
        return self.session.stranger(f"{self.url} does not answer as a {self.kind} server does")


@contextmanager
def blaming(connector: Connector | type[Connector]) -> Iterator[None]:
    """A bug in a user's connector becomes an error that names the connector, and the line if it is in its code."""
    try:
        yield
    except Exception as error:
        if isinstance(error, ReviewfleetError) or connector.__module__.startswith(f"{__package__}."):
            raise
        places = [
            f" ({Path(frame.f_code.co_filename).name}, line {line})"
            for frame, line in traceback.walk_tb(error.__traceback__)
            if frame.f_globals.get("__name__") == connector.__module__
        ]
        if not places and isinstance(error, OSError | sqlite3.OperationalError):  # The disk is at fault.
            raise
        problem = (
            f"the connector {connector.kind} failed{''.join(places[-1:])}: {type(error).__name__}: {error}"
        )
        raise PortalError(
            connector.session.without_key(problem) if isinstance(connector, Connector) else problem
        ) from None


def changed(record: Json, changes: Sequence[FieldChange]) -> Json:
    record = copy.deepcopy(record)
    ordered = sorted(changes, key=lambda change: positions(change.steps))
    for change in (each for each in ordered if not each.removes_item):
        put(record, change.steps, "" if change.new is None else change.new)
    for change in (each for each in reversed(ordered) if each.removes_item):
        del value_at(record, change.steps[:-1])[change.steps[-1]]
    return record


def overlap(one: Steps, other: Steps) -> bool:
    """Whether the paths are the same, or one is inside the other."""
    return one[: len(other)] == other[: len(one)]


def line_of(record: Json) -> str:
    return json.dumps(record, ensure_ascii=False).encode(errors="backslashreplace").decode()


def page_at(start: int, entries: Sequence[Listed], total: int) -> Page:
    """A site can lower the size of a page, so go on from what came."""
    end = start + len(entries)
    return Page(entries, total, end if entries and end < total else None)


def _cause(answer: Json) -> str:
    causes = [answer[key] for key in ("message", "error", "errors") if answer.get(key)]
    causes = [each.get("message", each) if isinstance(each, dict) else each for each in causes]
    return "; ".join(
        each if isinstance(each, str) else json.dumps(each, ensure_ascii=False) for each in causes
    )
