"""One run of a watched catalogue: pull, review, write the pages, and tell those who should hear."""

import logging
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import quote

from typer import Exit

from reviewfleet.cli.console import INCOMPLETE, INTERRUPTED, say, warn
from reviewfleet.cli.progress import follow
from reviewfleet.cli.pull import pull_with_progress
from reviewfleet.cli.reviewing import Catalogue, index_of
from reviewfleet.cli.watch_guard import Guard
from reviewfleet.cli.workers import Workers
from reviewfleet.errors import ERROR_PREFIX, InputError, PortalError, ReviewfleetError
from reviewfleet.links.tally import Tally
from reviewfleet.models.pricing import DOLLAR
from reviewfleet.report.files import results_of
from reviewfleet.report.score import files
from reviewfleet.report.terminal import counted, printable
from reviewfleet.store import Store
from reviewfleet.store.jobs import lost_batch
from reviewfleet.store.views import BatchView, JobStatus, JobView
from reviewfleet.watch import messages
from reviewfleet.watch.entries import Watch
from reviewfleet.watch.news import TEAM, Run, Told
from reviewfleet.watch.outbox import Message, deliver
from reviewfleet.watch.turn import Turn

MAX_TRIES = 3  # A run that kills its process must not be begun again for ever.
_SEND_AFTER = (0, 1, 2)  # Seconds. Later tries are the watcher's, or the next run's.


@dataclass
class Ending:
    outcome: str
    summary: str
    messages: list[Message]
    told: str = ""
    batch_id: str = ""


def run_entry(store: Store, watch: Watch, *, only_if_due: bool) -> int:
    """Returns an exit status."""
    turn = Turn(store, watch.id)
    if not turn.take():
        if only_if_due:
            return 0
        say(f"{watch.name}: waiting for another run of it to end.")
        while not turn.take():
            time.sleep(0.2)
    with turn:
        before = store.watches.view(watch.id)
        if only_if_due and not before.due:
            return 0
        store.watches.note(watch.id, name=watch.name, tries=before.tries + 1)
        if only_if_due and before.tries >= MAX_TRIES:
            ending = failed(watch, f"its process was killed {before.tries} times, perhaps for lack of memory")
        elif not (attempted := _attempt(store, watch, turn)):
            if only_if_due:  # It stays due, so the next watcher goes on with it.
                store.watches.note(watch.id, tries=0)
            else:
                conclude(store, watch, turn, before.due, failed(watch, "it was interrupted"))
            raise Exit(INTERRUPTED)
        else:
            ending = attempted
        return conclude(store, watch, turn, before.due, ending)


def failed(watch: Watch, why: str) -> Ending:
    say(f"{ERROR_PREFIX}{watch.name}: {why}", "red")
    return Ending("failed", why, messages.failure(watch.name, why).to(watch.entry.notify_env))


def conclude(store: Store, watch: Watch, turn: Turn, due: str, ending: Ending) -> int:
    unsent = {each.id: each.model_dump_json() for each in ending.messages}
    shown = {"outcome": ending.outcome, "summary": printable(ending.summary), "batch_id": ending.batch_id}
    if turn.is_lost or not store.watches.finish(watch.id, turn.token, due, ending.told, unsent, **shown):
        warn(f"{watch.name}: another process has taken this run over, and will tell of it.")
        return INCOMPLETE
    for wait in _SEND_AFTER:
        time.sleep(wait)
        if not (left := deliver(store, watch.id, at_once=True)):
            return 0 if ending.outcome == "done" else INCOMPLETE
    warn(f"{watch.name}: {counted(left, 'message')} could not be sent, and will be tried again.")
    return INCOMPLETE


def _attempt(store: Store, watch: Watch, turn: Turn) -> Ending | None:
    """None if somebody has stopped it."""
    guard = Guard(store, watch, turn)
    try:
        turn.on_renewal = guard.check
        try:
            told = Told.read(store.watches.told(watch.id))
            entry = watch.entry
            path = _pull(watch) if entry.is_portal else entry.source
            catalogue = Catalogue.read([path], encoding=entry.encoding, two_columns=entry.two_columns)
            return _tell(watch, catalogue, _review(watch, catalogue, guard), told)
        finally:
            turn.on_renewal = lambda: None
    except (KeyboardInterrupt, Exit):
        return failed(watch, guard.why) if guard.why else None
    except ReviewfleetError as error:
        return failed(watch, str(error))
    except Exception as error:  # A bug must not look like a quiet week.
        logging.getLogger(__name__).exception("The run of %s failed.", watch.name)
        return failed(watch, f"an unexpected {type(error).__name__}; see the watcher's log")


def _pull(watch: Watch) -> str:
    connector = watch.entry.connect()
    # What was pulled with a key can't be updated without it, nor the reverse.
    stem = f"{watch.name}-private" if connector.session.key.value else watch.name
    file = watch.folder / f"{stem}{connector.suffixes[0]}"
    watch.folder.mkdir(parents=True, exist_ok=True)
    try:
        pulled = pull_with_progress(connector, file, update=True, keep_short=False)
    except PortalError as error:
        raise PortalError(
            f"the pull did not finish: {str(error).partition('. With --keep-short')[0]}"
        ) from None
    if not pulled.written:
        raise PortalError("the server lists no records")
    say(f"Pulled {counted(pulled.written, 'record')}, {pulled.fetched:,} of them anew.")
    return str(file)


def _review(watch: Watch, catalogue: Catalogue, guard: Guard) -> Run:
    entry = watch.entry
    with Workers(entry.model) as workers:
        spec = catalogue.plan(
            workers,
            entry.manifest,
            instructions=entry.instructions,
            words=Path(entry.words) if entry.words else None,
            profile=entry.profile,
            no_advice=entry.no_advice,
            links=entry.links,
        )
        max_cost = round(entry.max_cost * DOLLAR) if entry.max_cost else None
        asked = replace(
            catalogue.options(), label=f"watch: {watch.name}", max_tokens=entry.max_tokens, max_cost=max_cost
        )
        batch_id = workers.start_batch(spec, catalogue.entries, asked)
        index, store = index_of(workers, batch_id), workers.store
        batch = _follow(workers, batch_id, entry.patience, guard)
        jobs = results_of(store, batch)
        _cancel_rest(store, batch)
        if len(jobs) != len(catalogue.entries):
            raise InputError(f"Redis took or kept only {len(jobs):,} of {len(catalogue.entries):,} records")
        reviewed = catalogue.reviewed(jobs)
        found = {each.record.key: each.findings or () for each in reviewed}
        whole = catalogue.add_to_history(workers, batch, jobs, spec, index, found)
        problems = list(_problems(store, batch, jobs))
    concepts = catalogue.concepts(spec, index)
    return Run(batch_id, reviewed, catalogue.roster, catalogue.left_out(), concepts, whole, problems)


def _follow(workers: Workers, batch_id: str, patience: float, guard: Guard) -> BatchView:
    guard.needs_fleet = workers.is_fleet
    try:
        return follow(workers, batch_id, patience)
    except Exit:  # The batch is paused now. Once the catalogue has changed, no run would pick it up.
        if guard.has_failed_it and (batch := workers.store.jobs.batch(batch_id)):
            _cancel_rest(workers.store, batch)
        raise
    finally:
        guard.needs_fleet = False


def _cancel_rest(store: Store, batch: BatchView) -> None:
    """The next run has a budget of its own, and reuses what this one finished."""
    if batch.unfinished:
        store.jobs.cancel(batch.job_ids(), "the watcher's run ended without it")


def _problems(store: Store, batch: BatchView, jobs: Sequence[JobView]) -> Iterator[str]:
    if left := [job for job in jobs if job.status != JobStatus.DONE]:
        why = batch.paused or next(filter(None, (job.error for job in left)), "they were cancelled")
        why = (
            "the budget is spent, and the next run goes on from here."
            if batch.pause_cause == "budget"
            else why
        )
        yield f"{len(left):,} of {counted(len(jobs), 'record')} could not be reviewed: {why}"
    if partial := [job for job in jobs if job.partial]:
        yield f"{counted(len(partial), 'record')} could be reviewed only in part: {'; '.join(partial[0].notes)}"
    if faults := Tally.of(store.links.all_answers(batch.batch_id)).our_faults:
        yield f"{counted(faults.total(), 'link')} could not be checked, since our own network seems to be down."
    if batch.lost:
        yield f"{lost_batch(batch.batch_id)}."


def _tell(watch: Watch, catalogue: Catalogue, run: Run, told: Told) -> Ending:
    entry, pages = watch.entry, _write_pages(watch, catalogue, run)
    unknown_before = set(told.unknown)
    news = told.news(run, entry.publishers)
    team, outgoing = news[TEAM], []
    ending = [*pages.get(TEAM, ()), f"To decide on the findings: reviewfleet board {run.batch_id}"]
    for name, publisher in entry.publishers.items():
        if not (own := news[name]).records:
            ending.append(f"No record has the publisher {name}, so it hears nothing.")
            warn(f"{watch.name}: {ending[-1]} `reviewfleet score --by publisher` lists the names.")
        elif own.new or own.fixed:
            # The problems' own words may name another publisher's records.
            short = ["Not all of the catalogue could be reviewed."] if run.problems else []
            message = messages.report(f"{watch.name}, {name}", own, short, pages.get(own.publisher, ()))
            outgoing += message.to(publisher.notify_env)
    if team.is_first or team.new or team.fixed or run.problems or set(told.unknown) - unknown_before:
        message = messages.report(watch.name, team, run.problems, ending)
        outgoing = [*message.to(entry.notify_env), *outgoing]
        print(f"{message.title}\n\n{message.body}\n", flush=True)
    else:
        say(f"{watch.name}: nothing is new, so nothing is sent.")
    summary = " ".join([f"{messages.headline(team)}.", *run.problems])
    return Ending(
        "short" if run.problems else "done", summary, outgoing, told.model_dump_json(), run.batch_id
    )


def _write_pages(watch: Watch, catalogue: Catalogue, run: Run) -> dict[str, list[str]]:
    """Returns the line that leads to each page, by publisher. A short run leaves the last whole one's pages."""
    if not run.whole or run.problems:
        return {}
    whole, page = replace(run.whole, name=watch.name), watch.page
    names = files.write_publishers(whole, catalogue.history, page, "")
    files.write_page(whole, catalogue.history, page, "", names)
    paths = {name: files.folder_of(page) / f"{stem}.html" for name, stem in names.items()} | {TEAM: page}

    def place(path: Path) -> str:
        url = watch.entry.url
        return f"{url.rstrip('/')}/{quote(path.relative_to(page.parent).as_posix())}" if url else str(path)

    return {name: [f"The report: {place(path)}"] for name, path in paths.items()}
