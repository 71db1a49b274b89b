"""The kinds of file that hold records. Each kind's module reads them, and writes corrections back."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import PurePath
from typing import Any, BinaryIO, Protocol, cast

from reviewfleet.errors import InputError
from reviewfleet.records.encoding import ADVICE, Encoding
from reviewfleet.records.formats.written import SheetCell, Written
from reviewfleet.records.limits import MAX_DOCUMENT_BYTES
from reviewfleet.records.marks import is_overridden
from reviewfleet.records.paths import Steps, format_path, leaves
from reviewfleet.records.record import Entries, Source, bad_record

MARKDOWN = (".md", ".markdown")
UNTYPED = (".csv", ".tsv", ".xml", ".rdf")  # Every value in these is text.
MODULES = {
    **dict.fromkeys((".json", ".jsonl", ".ndjson", ".jsonld"), "json.files"),
    **dict.fromkeys((".yml", ".yaml", ".cff"), "yaml.files"),
    **dict.fromkeys((".csv", ".tsv"), "table.csv_files"),
    ".xlsx": "table.xlsx_files",
    ".xml": "xml.files",
    ".rdf": "xml.files",
    ".ttl": "turtle.files",
    ".toml": "toml.files",
    **dict.fromkeys(MARKDOWN, "markdown"),
}


@dataclass(frozen=True)
class Change:
    """Give one field a new value. `source` is the record's, as `read` gives it for the same bytes."""

    source: Source
    steps: Steps
    value: Any

    def refusal(self, problem: object) -> InputError:
        return InputError(f"{self.source}: can't change {format_path(self.steps)}: {problem}")


class LineError(InputError):
    """A problem at one line of a file."""

    def __init__(self, line: int, problem: str) -> None:
        super().__init__(problem)
        self.line = line


class Layout(Protocol):
    """Where one file's values are written."""

    text: str

    def find(self, source: Source, record: dict[str, Any], steps: Steps) -> Written | SheetCell:
        """The field, or the nearest thing that should hold it. Raises LookupError if the record is gone."""


class Format(Protocol):
    def Layout(self, original: bytes, name: str, encoding: Encoding) -> Layout: ...

    def read(self, stream: BinaryIO, name: str, encoding: Encoding) -> Entries:
        """Raises InputError if the rest of the file can't be read."""

    def rewrite(self, original: bytes, name: str, encoding: Encoding, changes: Sequence[Change]) -> bytes: ...


OWN_FORMATS: dict[str, Format] = {}  # From plug-ins.


def read(stream: BinaryIO, name: str, encoding: Encoding) -> Entries:
    try:
        yield from _format_of(name).read(stream, name, encoding)
    except InputError as error:
        yield bad_record(Source(name, error.line if isinstance(error, LineError) else None), str(error))
    except UnicodeError:
        yield bad_record(Source(name), f"its text is not valid {encoding.name} to the end; {ADVICE}")


def rewrite(original: bytes, name: str, encoding: Encoding, changes: Sequence[Change]) -> bytes:
    """The file with the changes made and nothing else touched. Raises InputError if one can't be made."""
    for change in changes:
        if any(is_overridden(step) for steps, _ in leaves(change.value) for step in steps):
            raise change.refusal("it holds a key that is given twice; remove one by hand first")
    try:
        return _format_of(name).rewrite(original, name, encoding, changes) if changes else original
    except UnicodeError:
        raise InputError(f"{name}: its text is not valid {encoding.name}; {ADVICE}") from None


def layout(original: bytes, name: str, encoding: Encoding) -> Layout:
    return _format_of(name).Layout(original, name, encoding)


def type_of(name: str | PurePath) -> str:
    """The extension that says what a file holds: `.csv` for `a.CSV.gz` too. A workbook is packed already."""
    path = PurePath(name)
    if (last := path.suffix.lower()) != ".gz":
        return last
    inner = PurePath(path.stem).suffix.lower()
    return inner if inner in MODULES and inner != ".xlsx" else inner + last


def whole(stream: BinaryIO) -> bytes:
    raw = stream.read(MAX_DOCUMENT_BYTES + 1)
    if len(raw) > MAX_DOCUMENT_BYTES:
        raise InputError(f"the file is larger than the limit of {MAX_DOCUMENT_BYTES // 2**20} MB; split it")
    return raw


def _format_of(name: str) -> Format:
    """Imported on demand: a spreadsheet library is slow to load. Standard input is JSON."""
    if own := OWN_FORMATS.get(type_of(name)):
        return own
    module = MODULES.get(type_of(name), "json.files")
    return cast(Format, import_module(f"{__package__}.{module}"))
