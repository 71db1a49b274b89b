"""The `flower` command."""

import logging
import os
from typing import Annotated

from typer import Option

from reviewfleet.cli.console import say


def flower(
    port: Annotated[
        int | None, Option(min=0, max=65_535, metavar="N", help="5555 by default; 0 picks a free one.")
    ] = None,
    address: Annotated[
        str | None, Option(metavar="A", help="127.0.0.1 by default. Beyond loopback it needs a login.")
    ] = None,
    url_prefix: Annotated[str | None, Option(metavar="P", help="Serve every page under this path.")] = None,
    basic_auth: Annotated[
        str | None,
        Option(metavar="USER:PASSWORD", help="The login. FLOWER_BASIC_AUTH keeps it off the command line."),
    ] = None,
) -> None:
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s", force=True)

    from reviewfleet.fleet.dashboard.server import (
        configure,
        run_flower,  # Flower and Celery are slow to import.
    )

    logins = None if basic_auth is None else [basic_auth]
    options = configure(port=port, address=address, url_prefix=url_prefix, basic_auth=logins)
    run_flower(options, lambda place: say(f"Flower is at {place}"))
    os._exit(0)  # Flower's threads retry a Redis that is down for ever, and a normal exit waits for them.
