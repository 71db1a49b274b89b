"""The commands that operators run."""

import logging
from typing import Annotated

import typer

from reviewfleet.cli.options import ModelOption
from reviewfleet.config import load_config
from reviewfleet.fleet.queues import CONCURRENCY


def worker(
    concurrency: Annotated[
        int, typer.Option(min=1, max=2000, help="Reviews in flight at once.")
    ] = CONCURRENCY,
    model: ModelOption = None,
    name: Annotated[str | None, typer.Option(help="How it shows in Flower.")] = None,
    spawned_by: Annotated[int | None, typer.Option(hidden=True)] = None,
) -> None:
    config = load_config(model)
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s", force=True)
    logging.getLogger("reviewfleet").setLevel(logging.WARNING if spawned_by else logging.INFO)

    from reviewfleet.fleet.celery.worker import (
        run_worker,  # Not before the configuration is known to be good.
    )

    raise typer.Exit(run_worker(config, concurrency=concurrency, name=name, spawned_by=spawned_by))
