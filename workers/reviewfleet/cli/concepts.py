"""The `concepts` command."""

from collections.abc import Iterator
from typing import Annotated, Any

from rich import box
from rich.console import RenderableType
from rich.table import Table
from typer import Argument, Exit

from reviewfleet.catalogue.concepts import Sort, Usage, index_concepts
from reviewfleet.checks.house_rules import HouseRules
from reviewfleet.cli import console, options
from reviewfleet.cli.console import Format
from reviewfleet.errors import InputError
from reviewfleet.records.concepts import CONCEPTS
from reviewfleet.records.concepts.described import OF_A_DISTRIBUTION
from reviewfleet.records.concepts.dialects import PART
from reviewfleet.records.reading import read_records
from reviewfleet.records.record import BadRecord, Record
from reviewfleet.report.terminal import counted, plain
from reviewfleet.submission.house_rules import load_house_rules


def concepts(
    paths: Annotated[list[str], Argument(metavar="PATH...", help="Files or folders.")],
    form: options.FormatOption = Format.TABLE,
    encoding: options.EncodingOption = None,
    two_columns: options.TwoColumnsOption = None,
) -> None:
    entries = list(read_records(paths, encoding, two_columns))
    bad = [each for each in entries if isinstance(each, BadRecord)]
    if len(bad) == len(entries):
        raise InputError(console.first_error(bad) if bad else f"no records in {', '.join(paths)}")
    given = (load_house_rules() or HouseRules()).concepts
    sorts = index_concepts([each for each in entries if isinstance(each, Record)], given).sorts.values()
    if form == Format.TABLE:
        console.print_results(part for sort in sorts for part in _shown(sort))
        console.say(
            "To correct one, set its key under `concepts` in reviewfleet.yml, as in `publisher: managed_by`."
        )
    else:
        console.print_json(map(_summary, sorts), form)
    if bad:
        console.warn(f"Left out: {console.first_error(bad)}")
        raise Exit(console.INCOMPLETE)


def _summary(sort: Sort) -> dict[str, Any]:
    return {
        "standard": sort.dialect.name or None,
        "records": sort.records,
        "concepts": {name: _concept(sort, name) for name in CONCEPTS},
    }


def _concept(sort: Sort, name: str) -> dict[str, Any]:
    sources = {"declared": name in sort.dialect.concepts, "inferred": name in sort.inferred}
    source = "set" if name in sort.given else " and ".join(filter(sources.get, sources))
    is_known = bool(sort.mapping[name])
    return {
        "keys": sort.mapping[name],
        "source": source if is_known else "not known",
        "filled": sort.usage.get(name, Usage()).filled if is_known else None,
        "of": sort.distributions if name in OF_A_DISTRIBUTION else sort.records,
    }


def _shown(sort: Sort) -> Iterator[RenderableType]:
    yield plain(f"{counted(sort.records, 'record')}: {sort.dialect.title}", "bold")
    if sort.id == PART:
        return
    table = Table("Concept", "Filled", "Source", box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    table.add_column("Keys", overflow="fold")
    for name in filter(sort.mapping.get, CONCEPTS):
        own = _concept(sort, name)
        table.add_row(
            name, f"{own['filled']:,} of {own['of']:,}", own["source"], plain(", ".join(own["keys"]))
        )
    yield table
    if unknown := [name for name in CONCEPTS if not sort.mapping[name]]:
        yield plain(f"Not known, and so never reported as missing: {', '.join(unknown)}.\n")
