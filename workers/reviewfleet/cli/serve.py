"""The `serve` command."""

import logging
import os
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from typer import Option

from reviewfleet.api.settings import TOKEN_VARIABLE, Callers, Settings
from reviewfleet.cli.console import say
from reviewfleet.cli.options import ModelOption
from reviewfleet.cli.workers import Workers
from reviewfleet.errors import ConfigError
from reviewfleet.records.values import MAX_RECORD_BYTES


def serve(
    port: Annotated[int, Option(min=0, max=65_535, metavar="N", help="0 picks a free one.")] = 8000,
    host: Annotated[
        str, Option(metavar="H", help=f"Beyond loopback it needs {TOKEN_VARIABLE}, or --trust-network.")
    ] = "127.0.0.1",
    model: ModelOption = None,
    assets_dir: Annotated[
        Path | None, Option(metavar="D", help="A folder of manifests that requests may name.")
    ] = None,
    trust_network: Annotated[
        bool,
        Option(
            "--trust-network",
            envvar="REVIEWFLEET_TRUST_NETWORK",
            help="With no token, serve anyone who can reach the port.",
        ),
    ] = False,
    max_body: Annotated[
        int, Option(min=1, max=MAX_RECORD_BYTES, metavar="BYTES", help="Larger requests get 413.")
    ] = 16 * 2**20,
    max_backlog: Annotated[
        int, Option(min=1, metavar="N", help="With this many single records waiting, new ones get 429.")
    ] = 200,
    upstream: Annotated[
        str | None,
        Option(
            metavar="URL",
            envvar="REVIEWFLEET_UPSTREAM",
            help="The Metadata Editor's data service, which gets every request that is not for a review.",
        ),
    ] = None,
    callers: Annotated[
        Callers,
        Option(
            envvar="REVIEWFLEET_CALLERS",
            help="Whether callers are the Metadata Editor. `detect` goes by each one's User-Agent.",
        ),
    ] = Callers.DETECT,
) -> None:
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    settings = Settings(host, port, token, trust_network, max_body, max_backlog, upstream, callers)
    if not (find_spec("fastapi") and find_spec("uvicorn")):
        raise ConfigError("serve needs FastAPI and uvicorn: pip install 'reviewfleet[serve]'")
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s", force=True)

    from reviewfleet.api.app import build_app, listen, run_server
    from reviewfleet.api.jobs import JobService

    with listen(settings) as listener, Workers(model, assets_dir=assets_dir) as workers:
        workers.submitter.plan(model=workers.model)  # Refuses a model that the workers lack.
        workers.start()
        workers.wait_until_ready()
        if not workers.are_alive():
            say("No worker is running, so jobs will wait. Start one with: reviewfleet worker", "yellow")
        app = build_app(JobService(workers.submitter, workers.model, max_backlog), settings)
        place = f"[{host}]" if ":" in host else host
        say(f"Taking jobs at http://{place}:{listener.getsockname()[1]} (see /docs)")
        run_server(app, listener, None if workers.is_fleet else workers.are_alive)
