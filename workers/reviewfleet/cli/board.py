"""The command that serves the review board."""

from contextlib import suppress
from typing import Annotated

from typer import Argument, Option

from reviewfleet.cli.console import say
from reviewfleet.cli.decided import find_batch
from reviewfleet.cli.jobs import report_missing
from reviewfleet.cli.options import PossibleOption
from reviewfleet.curation.board.data import board_data
from reviewfleet.curation.board.server import BoardServer
from reviewfleet.curation.ledger import NAME, Ledger
from reviewfleet.curation.project import project_folder
from reviewfleet.curation.roster import Roster
from reviewfleet.fleet.queues import open_store
from reviewfleet.report.files import results_of


def board(
    batch: Annotated[str | None, Argument(help="Default: this folder's latest batch.")] = None,
    port: Annotated[int, Option(min=0, max=65535, help="Default: any free port.")] = 0,
    possible: PossibleOption = False,
) -> None:
    Ledger.load()  # A broken file is better reported here than in the browser.
    store = open_store()
    found = find_batch(store, batch)
    report_missing(store, found)
    jobs = results_of(store, found, possible=True)
    shown = jobs if possible else results_of(store, found, possible=False)
    label = found.label if found.model else f"{found.label} (model-free checks only)"
    data = board_data(found.to_json() | {"label": label}, [job.to_json() for job in shown], store.jobs.record)
    with (
        BoardServer(port, data, [job.to_json() for job in jobs], Roster(jobs)) as server,
        suppress(KeyboardInterrupt),
    ):
        say(f"Open {server.url}")
        say(f"Each decision is saved in {project_folder() / NAME}. Press Ctrl+C to stop.")
        server.serve_forever()
