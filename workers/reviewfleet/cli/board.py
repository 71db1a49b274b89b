"""The command that serves the review board."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from reviewfleet.cli import options
from reviewfleet.cli.console import first_error, say, warn
from reviewfleet.cli.decided import find_batch
from reviewfleet.cli.jobs import report_missing
from reviewfleet.cli.links import say_links
from reviewfleet.cli.meter import check_all, meter
from reviewfleet.cli.notices import say_agents_left, say_unchecked
from reviewfleet.config import is_loopback
from reviewfleet.curation.board.login import USERS, Login
from reviewfleet.curation.board.page import Json, board_data
from reviewfleet.curation.board.server import BoardServer
from reviewfleet.curation.file_run import Asked, FileRun, Result, forget_file_run
from reviewfleet.curation.ledger import NAME, Ledger
from reviewfleet.curation.project import project_folder
from reviewfleet.curation.roster import Roster
from reviewfleet.errors import InputError
from reviewfleet.fleet.queues import open_store
from reviewfleet.records.record import BadRecord, Record
from reviewfleet.report.checking import read_catalogue, spec_of_checks
from reviewfleet.report.files import CHECKS_ONLY, concepts_of, findings_of, heading_of
from reviewfleet.store.views import BATCH_ID, JobView


def board(
    paths: Annotated[
        list[str] | None,
        Argument(
            metavar="[PATH...|BATCH]", help="Files to check, or a batch. Default: this folder's latest."
        ),
    ] = None,
    host: Annotated[
        str, Option(help=f"The address to listen on. Beyond loopback it needs {USERS}.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="Default: any free port.")] = 0,
    possible: options.PossibleOption = False,
    links: options.LinksOption = False,
    profile: options.ProfileOption = None,
    no_advice: options.NoAdviceOption = False,
    manifest: options.ManifestOption = None,
    words: options.WordsOption = None,
    encoding: options.EncodingOption = None,
    two_columns: options.TwoColumnsOption = None,
) -> None:
    login = Login.from_environment()
    if not (login or is_loopback(host)):
        raise InputError(
            f"--host {host} lets other machines in, so it needs a login; set {USERS}=NAME:PASSWORD,…"
        )
    Ledger.load()  # A broken file is better reported here than in the browser.
    batch = paths[0] if paths and len(paths) == 1 and _is_batch(paths[0]) else None
    asked = Asked(
        paths=[] if batch else paths or [],
        links=links,
        profile=profile,
        no_advice=no_advice,
        manifest=manifest,
        words=words,
        encoding=encoding,
        two_columns=two_columns and two_columns.value,
    )
    if not asked.paths and asked != Asked(paths=[]):
        raise InputError("those options say how to check files, so name the files: `reviewfleet board PATH`")
    if not paths and (earlier := FileRun.latest()):
        asked = earlier.asked
    data, jobs = _from_files(asked, possible) if asked.paths else _from_batch(batch, possible)
    with BoardServer(port, data, jobs, Roster(jobs), host, login) as server, suppress(KeyboardInterrupt):
        say(f"Open {server.url}")
        if login:
            say(f"These can log in: {', '.join(login.names)}.")
        if not is_loopback(host):
            warn(
                "Passwords and records travel unencrypted. Outside a network that you trust, put HTTPS in front."
            )
        say(f"Each decision is saved in {project_folder() / NAME}. Press Ctrl+C to stop.")
        server.serve_forever()


def _is_batch(name: str) -> bool:
    return bool(re.fullmatch(rf"{BATCH_ID}(-\d+)?", name)) and not Path(name).exists()


def _from_batch(name: str | None, possible: bool) -> tuple[Json, list[JobView]]:
    store = open_store()
    found = find_batch(store, name)
    report_missing(found, sure := findings_of(store, found))
    forget_file_run()
    jobs = [job.with_possible() for job in sure]
    heading, concepts = heading_of(store, found, jobs), concepts_of(store, found)
    return board_data(heading, jobs if possible else sure, store.jobs.record, concepts), jobs


def _from_files(asked: Asked, possible: bool) -> tuple[Json, list[JobView]]:
    spec = spec_of_checks(
        asked.manifest, asked.words, links=asked.links, profile=asked.profile, no_advice=asked.no_advice
    )
    say_agents_left(spec, asked.manifest)
    with meter() as progress:
        entries = read_catalogue(
            asked.paths, (), asked.encoding, asked.two_columns, progress=progress
        ).entries
    unread = [each for each in entries if isinstance(each, BadRecord)]
    if len(unread) == len(entries):
        raise InputError(first_error(unread) if unread else f"no records in {', '.join(asked.paths)}")
    # No decision is applied here. The page does that, so that a rejection can be taken back.
    checker, answers, results = check_all(entries, entries, spec, Ledger(), fresh=False)
    run = FileRun(asked=asked, results=[Result.of(each.record, each.shown) for each in results])
    run.save()
    sure = run.jobs()
    jobs = [job.with_possible() for job in sure]
    records = {
        job.job_id: each.data for job, each in zip(jobs, entries, strict=True) if isinstance(each, Record)
    }
    say_unchecked(checker.spec, entries, checker.index, checker.unread)
    say_links(answers.values())
    if failed := [each.record for each in results if isinstance(each.record, BadRecord)]:
        warn(f"Not checked: {first_error(failed)}")
    heading = {"batch_id": run.batch_id, "label": f"{run.label} ({CHECKS_ONLY})", "model": None}
    return board_data(heading, jobs if possible else sure, records.get, checker.index.concepts), jobs
