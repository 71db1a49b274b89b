"""A whole catalogue into one file, or no file and the reason."""

import sqlite3
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

from reviewfleet.connectors.connector import Connector, Listed, ListingExpired, Page, blaming
from reviewfleet.connectors.harvest import Harvest, State
from reviewfleet.connectors.session import Rejected, Unanswered
from reviewfleet.errors import InputError, PortalError
from reviewfleet.records.digests import digest

SWEEPS = 3
FETCHERS = 4
STALE = 24 * 3600  # After this, a pull that resumes lists again what it has.
_UNANSWERED_IN_A_ROW = 2 * FETCHERS  # Fewer may be records that the server can't render.

Progress = Callable[[int, int | None], None]


class Unfinished(PortalError):
    """A pull stopped after it had gathered records. They are kept for the next."""


@dataclass(frozen=True)
class Pulled:
    file: Path
    written: int
    fetched: int
    total: int | None  # The server's own count.
    shortfall: str | None


def pull(connector: Connector, output: Path, progress: Progress, *, update: bool, keep_short: bool) -> Pulled:
    if Path(output.name.lower().removesuffix(".gz")).suffix not in connector.suffixes or output.is_dir():
        raise InputError(
            f"--output {output}: {connector.kind} records go in a file that ends in {connector.suffixes[0]}"
        )
    try:
        with closing(Harvest(output)) as harvest, blaming(connector):
            return _Pull(connector, harvest, progress, update).run(keep_short)
    except OSError as error:
        raise InputError(f"can't write {output}: {error.strerror}") from None
    except sqlite3.Error as error:
        raise InputError(f"can't keep the pull's progress in .{output.name}.pull: {error}") from None


class _Pull:
    def __init__(self, connector: Connector, harvest: Harvest, progress: Progress, update: bool) -> None:
        self.connector, self.harvest, self.progress = connector, harvest, progress
        self.fetched = self.unanswered = 0
        source = digest(str(connector.url), repr(connector.selection), bool(connector.session.key.value))
        state = harvest.state()
        if update and state and state.source != source and harvest.output.exists():
            raise InputError(
                f"{harvest.output.name} was pulled with another address, filter or key; give the same, or leave out --update"
            )
        if state is None or state.source != source or (state.is_finished and not update):
            harvest.clear()
            state = State(source)
        elif state.is_finished:
            harvest.reload()
        elif time.time() - state.began < STALE:
            self.state = state
            return
        self.state = state
        self._begin()

    def run(self, keep_short: bool) -> Pulled:
        try:
            shortfall = self._gather()
        except PortalError as error:
            self.harvest.save(self.state)
            raise (Unfinished(str(error)) if self.harvest.count() else error) from None
        state, target = self.state, self.harvest.output
        if shortfall and not keep_short:
            self._begin()
            raise Unfinished(f"{shortfall}. With --keep-short, the others go to {_short_name(target).name}")
        target = _short_name(target) if shortfall else target
        written = self.harvest.write(self.connector, state, target)
        if target != self.harvest.output or not written:
            self._begin()
        return Pulled(target, written, self.fetched, state.total, shortfall)

    def _begin(self) -> None:
        self.state = replace(
            self.state, began=time.time(), is_finished=False, first_sweep=self.state.sweep + 1
        )
        self._next_sweep(is_brief=self.harvest.count() > 0)

    def _next_sweep(self, *, is_brief: bool) -> None:
        self.state = replace(
            self.state,
            sweep=self.state.sweep + 1,
            cursor=None,
            total=None,
            has_moved=False,
            is_brief=is_brief,
        )
        self.harvest.save(self.state)

    def _gather(self) -> str | None:
        """What is missing, if anything is.

        Records that come or go move the others between pages, even if the total stays. So a listing of several
        pages is trusted only once another has found all of its records again.
        """
        while True:
            is_last = self.state.sweep - self.state.first_sweep + 1 >= SWEEPS
            try:
                cut = self._sweep()
            except ListingExpired:
                if is_last:
                    raise
                self._next_sweep(is_brief=self.state.is_brief)
                continue
            state = self.state
            seen = self.harvest.count(state.sweep)
            is_whole = not (self._shortfall(cut) or state.has_moved)
            is_confirmed = state.sweep > state.first_sweep and seen == self.harvest.count(state.sweep - 1)
            if is_whole and (is_confirmed or not (state.cursor and self.connector.pages_by_position)):
                return None
            if is_last:
                self._recover()
                return self._shortfall(cut)
            self._next_sweep(is_brief=True)

    def _sweep(self) -> str | None:
        """List the catalogue. Returns why the server may have more, if its connector knows."""
        state, cursors = self.state, set()
        done = self.harvest.count(state.sweep)
        while True:
            page = self.connector.page(state.cursor, brief=state.is_brief)
            if page.total is not None:
                state.has_moved |= state.total not in (None, page.total)
                if page.entries or state.total is None:  # A search that fails may say that nothing matches.
                    state.total = page.total
            known = self.harvest.count(state.sweep)
            self._take(page, done)
            done = self.harvest.count(state.sweep)
            # Some servers keep one token for a whole listing, so a cursor that comes back proves no loop alone.
            if page.next is None or (page.next in cursors and done == known):
                if page.next is not None and state.total is None:
                    raise PortalError("the server gives the same page again and again")
                return page.shortfall
            cursors.add(page.next)
            state.cursor = page.next
            self.harvest.save(state)

    def _recover(self) -> None:
        """Ask for each record that the last sweep missed, so that no deleted one makes up the count."""
        for entry in self.harvest.unseen(self.state):
            with suppress(Rejected):
                found = replace(entry, text=self.connector.fetch(entry.id))
                self._take(Page([found], None, None), self.harvest.count(self.state.sweep))

    def _shortfall(self, cut: str | None) -> str | None:
        total, listed = self.state.total or 0, self.harvest.count(self.state.sweep)
        causes = (
            [f"the server counts {total:,} records, but listed only {listed:,}"] if listed < total else []
        )
        causes += [cut] if cut else []
        if problems := self.harvest.problems(self.state.sweep):
            some = "; ".join(f"{record_id}: {problem}" for record_id, problem in problems[:3])
            causes.append(f"{len(problems):,} of the listed records could not be fetched ({some})")
        return ", and ".join(causes) or None

    def _take(self, page: Page, done: int) -> None:
        wanted, since = [], self.connector.selection.since
        for entry in page.entries:
            if since and (day := _day(entry.stamp)) and day < since:
                self.harvest.put(replace(entry, text=""), self.state.sweep)
            elif entry.text is not None:
                self._keep(entry)
            elif not self.harvest.has(entry, self.state):
                wanted.append(entry)
        done += len(page.entries) - len(wanted)
        self.progress(done, self.state.total)
        pool = ThreadPoolExecutor(FETCHERS)
        try:
            for entry, text in zip(wanted, pool.map(self._fetch, wanted), strict=True):
                self.unanswered = self.unanswered + 1 if isinstance(text, Unanswered) else 0
                if isinstance(text, str):
                    self._keep(replace(entry, text=text))
                elif self.unanswered >= _UNANSWERED_IN_A_ROW:
                    raise text
                else:
                    self.harvest.put(entry, self.state.sweep, str(text))
                self.harvest.save(self.state)
                self.progress(done := done + 1, self.state.total)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def _fetch(self, entry: Listed) -> str | PortalError:
        try:
            return self.connector.fetch(entry.id)
        except (Rejected, Unanswered) as error:
            return error

    def _keep(self, entry: Listed) -> None:
        self.fetched += bool(entry.text)
        # A date with no time can't show a second edit on that day.
        is_recent = (_day(entry.stamp) or date.min) >= date.today() - timedelta(1)
        is_vague = is_recent and len(str(entry.stamp)) <= 10
        text = self.connector.session.without_key(entry.text or "")
        self.harvest.put(replace(entry, text=text, stamp=None if is_vague else entry.stamp), self.state.sweep)


def _short_name(output: Path) -> Path:
    """A short file never takes the place of a whole one, and says what it is."""
    stem, _, suffixes = output.name.partition(".")
    return output.with_name(f"{stem}.short.{suffixes}")


def _day(stamp: object) -> date | None:
    with suppress(ValueError, OverflowError, OSError):
        text = str(stamp)
        return (
            datetime.fromtimestamp(int(text), UTC).date()
            if len(text) > 8 and text.isdecimal()
            else date.fromisoformat(text[:10])
        )
    return None
