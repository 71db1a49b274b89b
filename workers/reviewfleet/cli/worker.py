"""The `worker` command."""

import logging
import os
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
    load_config(model)  # A fault in it is told before the slow imports.
    if model:
        os.environ["REVIEWFLEET_MODEL"] = model
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s", force=True)
    logging.getLogger("reviewfleet").setLevel(logging.WARNING if spawned_by else logging.INFO)

    from celery import signals
    from celery.utils.nodenames import default_nodename, host_format

    from reviewfleet.tasks import app

    signals.setup_logging.connect(
        lambda **_: None, weak=False
    )  # Any receiver makes Celery leave logging alone.
    started = app.Worker(
        hostname=host_format(default_nodename(name or f"worker-{os.getpid()}@%h")),
        concurrency=concurrency,
        quiet=True,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=bool(spawned_by),
        task_events=not spawned_by,
        spawned_by=spawned_by,
    )
    started.start()
    raise typer.Exit(int(started.exitcode or 0))
