"""Causes for the terminal: the few that matter most, each with its count and the way to list its places."""

import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from rich import box
from rich.table import Table
from rich.text import Text

from reviewfleet.checks import RULES
from reviewfleet.errors import InputError
from reviewfleet.findings.causes import FIRST_SCREEN, Cause
from reviewfleet.findings.fragments import listed, shorten
from reviewfleet.findings.grades import SEVERITIES
from reviewfleet.report.terminal import counted, plain

R = TypeVar("R")
_LEVELS = {level: name for name, level in SEVERITIES.items()}
_COLOURS = {1: "dim", 2: "cyan", 3: "yellow", 4: "red", 5: "bold red"}


def on_screen(causes: Sequence[Cause[R]]) -> Sequence[Cause[R]]:
    """A terminal would scroll the first ones away. A file or a program gets them all."""
    return causes[:FIRST_SCREEN] if sys.stdout.isatty() else causes


def chosen(causes: Sequence[Cause[R]], names: Sequence[str]) -> set[int]:
    """The `id` of each finding of the causes that `--cause` names, by their own ids or by rule."""
    known = {*RULES, *(name for each in causes for name in (each.id, each.first.rule))}
    for name in set(names) - known:
        raise InputError(f"--cause {name}: no cause of these findings has that id, and no rule has that name")
    return {id(finding) for each in causes if each.is_named(names) for _, finding in each.places}


def left_out(causes: Iterable[Cause[Any]]) -> str:
    sizes = [len(each.places) for each in causes]
    return f"… and {counted(sum(sizes), 'more finding')} with {counted(len(sizes), 'other cause')}"


def severity(level: int | None) -> Text:
    return Text(f"{level} {_LEVELS[level]}", _COLOURS[level]) if level else Text("-", "dim")


def causes_table(causes: Iterable[Cause[R]], label: Callable[[R], str]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    table.add_column("Records", justify="right")
    table.add_column("Severity", no_wrap=True)
    table.add_column("Cause", overflow="fold")
    table.add_column("Id", style="dim", no_wrap=True)
    for cause in causes:
        where = listed(cause.fields, 2)
        where = shorten(f"{label(cause.records[0])}: {where}" if len(cause.records) == 1 else where, 60)
        title = Text("  ").join([plain(shorten(cause.title, 200)), plain(where, "dim")])
        table.add_row(f"{len(cause.records):,}", severity(cause.severity), title, cause.id)
    return table
