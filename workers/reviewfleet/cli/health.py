"""The `health` command, for a container's health check."""

import socket
from contextlib import closing
from typing import Annotated

import typer

from reviewfleet.cli.console import say
from reviewfleet.config import fleet_url
from reviewfleet.errors import ERROR_PREFIX, ConfigError, ReviewfleetError
from reviewfleet.store import Store
from reviewfleet.store.constants import FLEET_QUEUE
from reviewfleet.store.fitness import fitness_of

UNHEALTHY = 1  # Docker reserves 2, our usual code for an error.


def health(
    worker: Annotated[
        bool, typer.Option("--worker", help="A worker of this host must be alive too.")
    ] = False,
) -> None:
    try:
        print(_examine(worker))
    except ReviewfleetError as error:
        say(f"{ERROR_PREFIX}{error}", "red")
        raise typer.Exit(UNHEALTHY) from None


def _examine(worker: bool) -> str:
    url = fleet_url()
    if url is None:  # The local server starts on demand, so it would always pass.
        raise ConfigError("there is no fleet to check; set REVIEWFLEET_REDIS_URL")
    with closing(Store(url)) as store:
        answers, fitness = f"Redis at {store.connection.address} answers", fitness_of(store.connection)
        if fitness.eviction and not worker:  # Restarting a worker would not mend it.
            raise ReviewfleetError(fitness.eviction)
        for problem in fitness.problems:
            say(f"Warning: {problem}.", "yellow")
        if not worker:
            return f"{answers}."
        ending = f"@{socket.gethostname()}"
        names = [name for name in store.registry.workers(FLEET_QUEUE) if name.endswith(ending)]
    if not names:
        raise ReviewfleetError(
            f"{answers}, but no live worker's name ends in {ending}; see the worker's log, and its --name"
        )
    return f"{answers}. Alive on this host: {', '.join(sorted(names))}."
