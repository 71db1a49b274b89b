"""The kinds of file that hold records. Each kind's module reads them, and writes corrections back."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import PurePath
from typing import Any, BinaryIO, Protocol, cast

from reviewfleet.records.paths import Steps
from reviewfleet.records.record import BadRecord, Record, Source

MODULES = {
    **dict.fromkeys((".json", ".jsonl", ".ndjson", ".jsonld"), "json.files"),
    **dict.fromkeys((".yml", ".yaml"), "yaml.files"),
    **dict.fromkeys((".csv", ".tsv"), "table.csv_files"),
    ".xlsx": "table.xlsx_files",
    ".xml": "xml.files",
}


@dataclass(frozen=True)
class Change:
    """Give one field a new value. `source` is the record's, as `read` gives it for the same bytes."""

    source: Source
    steps: Steps
    value: Any


class Format(Protocol):
    def read(self, stream: BinaryIO, name: str) -> Iterator[Record | BadRecord]: ...

    def rewrite(self, original: bytes, name: str, changes: Sequence[Change]) -> bytes:
        """The file with the changes made and nothing else touched. Raises InputError if one can't be made."""


def format_of(name: str) -> Format:
    """Imported on demand: a spreadsheet library is slow to load. Standard input is JSON."""
    module = MODULES.get(PurePath(name).suffix.lower(), "json.files")
    return cast(Format, import_module(f"{__package__}.{module}"))
