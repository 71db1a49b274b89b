"""A record, and where it came from."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from reviewfleet.errors import InputError
from reviewfleet.records.labels import own_label
from reviewfleet.records.paths import Steps, format_path
from reviewfleet.records.statements import Surroundings
from reviewfleet.records.values import DECODER, MAX_RECORD_BYTES, TOO_LARGE, json_problem, plain_record

UNTITLED = "untitled record"
NO_FILE = "-"


@dataclass(frozen=True)
class Source:
    file: str
    line: int | None = None  # Where the record starts.
    steps: Steps = ()  # From the file's top value to the record, when that value holds several.
    encoding: str | None = None  # Only if the user named one, so that `apply` reads the file alike.
    two_columns: str | None = None  # Likewise.

    def to_json(self) -> dict[str, Any]:
        named = {"encoding": self.encoding} if self.encoding else {}
        named |= {"two_columns": self.two_columns} if self.two_columns else {}
        return {"file": self.file, "line": self.line, "steps": list(self.steps), **named}

    def __str__(self) -> str:
        parts = ["standard input" if self.file == "-" else self.file]
        if self.line is not None:
            parts.append(f"line {self.line}")
        if self.steps:
            parts.append(f"item {format_path(self.steps)}")
        return ", ".join(parts)


@dataclass(frozen=True)
class Record:
    data: dict[str, Any]
    label: str  # For people. Records may share one.
    source: Source | None = None
    portal_id: str | None = None  # What the server's envelope around it calls it.
    key: str = ""  # With the two below, set by `keys.with_keys` once the others of its run are known.
    traits: str = ""
    features: str = ""
    # For profiles: the RDF that it was read from, and on a JSON catalogue's first record, the catalogue's own fields.
    graph: Callable[[], Surroundings] | None = field(default=None, compare=False, repr=False)
    catalogue: dict[str, Any] | None = field(default=None, compare=False, repr=False)

    @property
    def file(self) -> str:
        return self.source.file if self.source else NO_FILE


@dataclass(frozen=True)
class BadRecord:
    """What stands in a file where a record should be. The error names the file, line and cause."""

    label: str
    source: Source | None
    error: str
    key = traits = features = ""  # Nothing says which record it was.

    @property
    def file(self) -> str:
        return self.source.file if self.source else NO_FILE


Entries = Iterator[Record | BadRecord]


def as_record(metadata: object) -> Record:
    """A checked copy of a dict or a JSON string. Raises InputError."""
    data = plain_record(_decode(metadata) if isinstance(metadata, str) else metadata)
    return Record(data, own_label(data) or UNTITLED)


def record_at(
    source: Source, value: object, graph: Callable[[], Surroundings] | None = None
) -> Record | BadRecord:
    """The record that a file holds at `source`, whatever the file's format."""
    try:
        data = plain_record(value)
    except InputError as error:
        return bad_record(source, str(error))
    return Record(data, own_label(data) or str(source), source, graph=graph)


def bad_record(source: Source, problem: str) -> BadRecord:
    return BadRecord(str(source), source, f"{source}: {problem}")


def _decode(text: str) -> object:
    if len(text) > MAX_RECORD_BYTES:
        raise InputError(TOO_LARGE)
    text = text.removeprefix("\ufeff")
    if not text or text.isspace():
        raise InputError("the record is empty")
    try:
        return DECODER.decode(text)
    except (ValueError, RecursionError) as error:
        line = getattr(error, "lineno", None)
        place = f"line {line} of the record: " if line else ""
        raise InputError(place + json_problem(error)) from None
