"""What the rules that compare a record with its catalogue have in common."""

from typing import Any

from reviewfleet.catalogue.cells import Cell, says_something
from reviewfleet.catalogue.fields import FieldStats
from reviewfleet.checks.rule import Context
from reviewfleet.findings.finding import Evidence
from reviewfleet.records.paths import format_path


def known_cells(record: dict[str, Any], context: Context) -> list[tuple[Cell, FieldStats]]:
    """The record's values that say something, in fields that other records have too."""

    def find(cells: list[Cell]) -> list[tuple[Cell, FieldStats]]:
        fields, words = context.index.fields.by_name, context.words
        return [
            (cell, fields[cell.field])
            for cell in cells
            if cell.field in fields
            and says_something(cell.text)
            and not (words and cell.text[:100].lower() in words)
        ]

    return context.once(find, context.cells(record), name="known") if context.index.fields.by_name else []


def quoted(text: str) -> str:
    return f"'{text}'" if len(text) <= 100 else f"'{text[:99]}…'"


def records_say(count: int, text: str) -> Evidence:
    return Evidence(f"{count:,} {'record says' if count == 1 else 'records say'} {quoted(text)}.")


def other_field(cell: Cell, excerpt: str | None = None) -> Evidence:
    path = format_path(cell.steps)
    return Evidence(f"{path} says: {excerpt or cell.text[:300]}", path)


def replaced(cell: Cell, text: str) -> Any:
    """The cell's value with other text, and the space that was around it."""
    return cell.value.replace(cell.text, text, 1) if isinstance(cell.value, str) else text
