"""The kinds of file that hold records. Each is a `RecordFile`, which reads them and writes corrections back."""

import io
from collections.abc import Sequence
from pathlib import PurePath
from pkgutil import resolve_name
from typing import BinaryIO

from reviewfleet.errors import InputError
from reviewfleet.records.encoding import ADVICE, Encoding
from reviewfleet.records.formats.adding import by_record, check_filled, gathered
from reviewfleet.records.formats.faults import LineError
from reviewfleet.records.formats.record_file import Change as Change
from reviewfleet.records.formats.record_file import RecordFile
from reviewfleet.records.formats.splicing import Disagreement
from reviewfleet.records.marks import is_overridden
from reviewfleet.records.paths import leaves
from reviewfleet.records.record import Entries, Record, Source, bad_record

MARKDOWN = (".md", ".markdown")
UNTYPED = (".csv", ".tsv", ".xml", ".rdf")  # Every value in these is text.
# Each is imported on demand, since a spreadsheet library is slow to load. A plug-in's is given as it is.
MODULES: dict[str, str | type[RecordFile]] = {
    **dict.fromkeys((".json", ".jsonl", ".ndjson", ".jsonld"), "json.files:JsonFile"),
    **dict.fromkeys((".yml", ".yaml", ".cff"), "yaml.files:YamlFile"),
    **dict.fromkeys((".csv", ".tsv"), "table.csv_files:CsvFile"),
    ".xlsx": "table.xlsx_files:Workbook",
    **dict.fromkeys((".xml", ".rdf"), "xml.files:XmlFile"),
    **dict.fromkeys((".ttl", ".nt"), "turtle.files:TurtleFile"),
    ".toml": "toml.files:TomlFile",
    **dict.fromkeys(MARKDOWN, "markdown:MarkdownFile"),
}


def read(stream: BinaryIO, name: str, encoding: Encoding) -> Entries:
    try:
        yield from _format_of(name)(stream, name, encoding).entries()
    except InputError as error:
        yield bad_record(Source(name, error.line if isinstance(error, LineError) else None), str(error))
    except UnicodeError:
        yield bad_record(Source(name), f"its text is not valid {encoding.name} to the end; {ADVICE}")


def rewrite(original: bytes, name: str, encoding: Encoding, changes: Sequence[Change]) -> bytes:
    """The file with the changes made and nothing else touched. Raises InputError if one can't be made."""
    for change in changes:
        if any(is_overridden(step) for steps, _ in leaves(change.value) for step in steps):
            raise change.refusal("it holds a key that is given twice; remove one by hand first")
    if not changes:
        return original
    before, repeats = _records(original, name, encoding), repeats_fields(name)
    groups = by_record(before, changes)
    whole = [(change, [change]) for change in groups.get(None, ())]
    whole += (
        each
        for at, own in groups.items()
        if at is not None
        for each in gathered(before[at].data, own, repeats=repeats)
    )
    try:
        corrected = parsed(original, name, encoding).corrected([change for change, _ in whole])
    except UnicodeError:
        raise InputError(f"{name}: its text is not valid {encoding.name}; {ADVICE}") from None
    except Disagreement as error:
        refused = ((error.refusals.get(id(change)), parts) for change, parts in whole)
        raise Disagreement({id(part): why for why, parts in refused if why for part in parts}) from None
    if len(after := _records(corrected, name, encoding)) != len(before):
        raise InputError(f"{name}: the corrected file would not hold the same records")
    for at, own in groups.items():
        if at is not None:
            check_filled(before[at], after[at], own)
    return corrected


def repeats_fields(name: str) -> bool:
    """Whether a field of this file becomes a list by being given again."""
    return _format_of(name).repeats


def parsed(original: bytes, name: str, encoding: Encoding) -> RecordFile:
    return _format_of(name)(io.BytesIO(original), name, encoding)


def type_of(name: str | PurePath) -> str:
    """The extension that says what a file holds: `.csv` for `a.CSV.gz` too. A workbook is packed already."""
    path = PurePath(name)
    if (last := path.suffix.lower()) != ".gz":
        return last
    inner = PurePath(path.stem).suffix.lower()
    return inner if inner in MODULES and inner != ".xlsx" else inner + last


def _records(raw: bytes, name: str, encoding: Encoding) -> list[Record]:
    return [entry for entry in read(io.BytesIO(raw), name, encoding) if isinstance(entry, Record)]


def _format_of(name: str) -> type[RecordFile]:
    found = MODULES.get(type_of(name), MODULES[".json"])  # Standard input is JSON.
    return resolve_name(f"{__package__}.{found}") if isinstance(found, str) else found
