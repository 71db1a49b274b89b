"""The command line. Results go to standard output; progress and messages to standard error."""

import gc
import io
import logging
import sys
from collections.abc import Collection
from pkgutil import resolve_name
from typing import Annotated

import typer

from reviewfleet.errors import ERROR_PREFIX, ReviewfleetError

COMMANDS = {
    "review": ("review:review", "Review records, and print the findings."),
    "check": ("check:check", "Run the checks alone, for a hook or CI. Each finding has its line and column."),
    "batches": ("jobs:batches", "List batches, newest first."),
    "jobs": ("jobs:jobs", "List jobs, with their status and findings."),
    "show": (
        "jobs:show",
        "Print a job's findings and its trail: each turn, and every dropped finding with the reason.",
    ),
    "cancel": ("jobs:cancel", "Cancel a job, or a batch's unfinished jobs. Calls in flight are stopped."),
    "retry": (
        "retry:retry",
        "Run failed, cancelled and partial jobs again, and resume a paused batch. Finished calls are kept.",
    ),
    "report": (
        "report:report",
        "Print a batch's results by cause, or write them as the board, a spreadsheet or JSON.",
    ),
    "concepts": (
        "concepts:concepts",
        "Show where a catalogue keeps its titles, licences, publishers and the rest.",
    ),
    "board": (
        "board:board",
        "Decide on the findings of files or of a batch in a browser, alone or as a team.",
    ),
    "apply": ("apply:apply", "Write the accepted fixes into copies of the reviewed files."),
    "pull": (
        "pull:pull",
        "Fetch a live catalogue into a file: CKAN, NADA, the Editor, Dataverse, OAI-PMH or CSW.",
    ),
    "push": ("push:push", "Write the accepted fixes to the live catalogue, or undo that."),
    "decide": ("decide:decide", "Add a spreadsheet's or a colleague's decisions to the project's."),
    "score": ("score:score", "Rate a catalogue and its publishers, and show what costs the most points."),
    "overview": (
        "score:overview",
        "Write a page on a catalogue's score and findings, and how they have changed.",
    ),
    "watch": ("watch:watch", "Review catalogues on a schedule, and tell people what is new."),
    "cases": (
        "evaluate:cases",
        "Make cases for `eval` from decisions. A rejected fix gives a field that is right.",
    ),
    "eval": ("evaluate:evaluate", "Measure a manifest and a model on errors whose fixes are known."),
    "serve": ("serve:serve", "Take review jobs over HTTP, as the World Bank's Metadata Editor sends them."),
    "worker": ("worker:worker", "Run a worker until it is stopped."),
    "breakers": ("breakers:breakers", "List the breakers of models and agents; hold one open, or reset it."),
    "flower": (
        "flower:flower",
        "Watch workers, tasks and breakers in a browser, and serve Prometheus metrics.",
    ),
    "health": ("health:health", "Exit 0 if the fleet's Redis answers and keeps its keys, and 1 if not."),
}

_READING_RECORDS = (
    "check",
    "score",
    "overview",
    "concepts",
    "review",
    "eval",
    "board",
    "apply",
    "pull",
    "push",
    "watch",
)


def build_app(wanted: Collection[str] = COMMANDS) -> typer.Typer:
    """Only the `wanted` commands are imported. The others are just listed."""
    app = typer.Typer(
        no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
    )
    app.callback()(_options)
    for name, (function, summary) in COMMANDS.items():
        app.command(name, help=summary)(
            resolve_name(f"{__name__}.{function}") if name in wanted else lambda: None
        )
    return app


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("reviewfleet"))
        raise typer.Exit


def _options(
    _version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Review the metadata of whole data catalogues with teams of LLM agents."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # As standard error is.
    logging.basicConfig(level=logging.WARNING, format="Warning: %(message)s")
    try:
        gc.disable()  # Imports leave no garbage, and looking for it slows a short command.
        # Before the command is imported, since its help lists what plug-ins add.
        if next(filter(COMMANDS.__contains__, sys.argv[1:]), None) in _READING_RECORDS:
            from reviewfleet.plugins import load_plugins

            load_plugins()
        app = build_app(sys.argv[1:])
        gc.freeze()
        gc.enable()
        gc.set_threshold(200_000, 20, 50)  # Records are many objects and no garbage.
        app(prog_name="reviewfleet")
    except ReviewfleetError as error:
        from reviewfleet.cli.console import BAD_USAGE, say

        say(f"{ERROR_PREFIX}{error}", "red")
        sys.exit(BAD_USAGE)
