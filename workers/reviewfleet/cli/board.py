"""The command that serves the review board."""

from contextlib import suppress
from typing import Annotated

from typer import Option

from reviewfleet.cli.console import say
from reviewfleet.cli.decided import find_batch
from reviewfleet.cli.jobs import report_missing
from reviewfleet.cli.options import BatchArgument, PossibleOption
from reviewfleet.curation.board.page import board_data
from reviewfleet.curation.board.server import BoardServer
from reviewfleet.curation.ledger import NAME, Ledger
from reviewfleet.curation.project import project_folder
from reviewfleet.curation.roster import Roster
from reviewfleet.fleet.queues import open_store
from reviewfleet.report.files import findings_of, heading_of


def board(
    batch: BatchArgument = None,
    port: Annotated[int, Option(min=0, max=65535, help="Default: any free port.")] = 0,
    possible: PossibleOption = False,
) -> None:
    Ledger.load()  # A broken file is better reported here than in the browser.
    store = open_store()
    found = find_batch(store, batch)
    report_missing(found, sure := findings_of(store, found))
    jobs = [job.with_possible() for job in sure]
    data = board_data(heading_of(store, found, jobs), jobs if possible else sure, store.jobs.record)
    with BoardServer(port, data, jobs, Roster(jobs)) as server, suppress(KeyboardInterrupt):
        say(f"Open {server.url}")
        say(f"Each decision is saved in {project_folder() / NAME}. Press Ctrl+C to stop.")
        server.serve_forever()
