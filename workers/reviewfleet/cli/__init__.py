"""The command line. Results go to standard output; progress and messages to standard error."""

import logging
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from reviewfleet.cli import apply, breakers, evaluate, flower, health, jobs, retry, review, serve, worker
from reviewfleet.cli.console import BAD_USAGE, say
from reviewfleet.errors import ReviewfleetError
from reviewfleet.fleet.celery.spawned import ERROR_PREFIX

app = typer.Typer(
    no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
)
for command in (
    review.review,
    jobs.batches,
    jobs.jobs,
    jobs.show,
    jobs.cancel,
    retry.retry,
    apply.report,
    apply.apply,
    evaluate.cases,
    serve.serve,
    worker.worker,
    breakers.breakers,
    flower.flower,
    health.health,
):
    app.command()(command)
app.command("eval")(evaluate.evaluate)


def _print_version(asked: bool) -> None:
    if asked:
        print(version("reviewfleet"))
        raise typer.Exit


@app.callback()
def _options(
    _version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Review the metadata of whole data catalogues with teams of LLM agents."""


def main() -> None:
    logging.basicConfig(level=logging.WARNING, format="Warning: %(message)s")
    try:
        app(prog_name="reviewfleet")
    except ReviewfleetError as error:
        say(f"{ERROR_PREFIX}{error}", "red")
        sys.exit(BAD_USAGE)
