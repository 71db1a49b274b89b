"""Decisions from several files. No file's view replaces another's, unless one person is known to have written both."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from reviewfleet.config import home
from reviewfleet.curation.decisions import SPREADSHEETS, decides_whole_findings, read_decisions
from reviewfleet.curation.ledger import Entry, Ledger, who_decides
from reviewfleet.curation.sheets import read_sheet, saved_at
from reviewfleet.findings.subjects import Subject
from reviewfleet.records.digests import digest
from reviewfleet.records.writing import PRIVATE, write_atomically
from reviewfleet.store.migrations.files_decisions import ledger_lines


def merge(ledger: Ledger, paths: Sequence[Path], *, is_kept: bool = False) -> list[Entry]:
    """Adds the files' decisions to the ledger, and returns them. `is_kept` says that the ledger will be saved."""
    added = []
    for path in paths:
        if path.suffix.lower() in SPREADSHEETS:
            entries = _from_sheet(path, ledger, is_kept)
        elif decides_whole_findings(path):
            lines = (line for each in read_decisions(path) for line in ledger_lines(each, str(path)))
            entries = [Entry(**line, when=saved_at(path)) for line in lines]
        else:
            entries = list(Ledger.load(path))
        ledger.add(entries)
        added += entries
    return added


def _from_sheet(path: Path, ledger: Ledger, is_kept: bool) -> list[Entry]:
    entries, earlier, me = read_sheet(path), _times_read(path), who_decides()
    if entries and is_kept:
        times = sorted(earlier | {each.when.isoformat() for each in entries})
        write_atomically(_notes_on(path), json.dumps({"version": 1, "times": times}).encode(), PRIVATE)
    return list(_signed(entries, ledger, me, f"{me} ({path})", earlier))


def _signed(entries: list[Entry], ledger: Ledger, me: str, apart: str, earlier: set[str]) -> Iterator[Entry]:
    """A row that names nobody has the user's name. If it contradicts them it may be a colleague's, so it stays apart."""
    # By subject, and by edit in any place.
    against: dict[tuple[Subject, bool], set[object]] = defaultdict(set)
    for each in ledger:
        if each.who == apart or (each.who == me and each.when.isoformat() not in earlier):
            view = each.view if each.who == me else None  # What was kept apart before stays apart.
            against[each.subject, False].add(view)
            against[each.subject.everywhere, True].add(view)
    for entry in entries:
        subject = entry.subject
        views = against[subject, not entry.path] | against[subject.everywhere, False]
        yield entry.model_copy(update={"who": apart}) if entry.who == me and views - {entry.view} else entry


def _times_read(sheet: Path) -> set[str]:
    """A sheet's decisions are dated as it was saved, so these tell which came from its earlier versions."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        return set(json.loads(_notes_on(sheet).read_bytes())["times"])
    return set()


def _notes_on(sheet: Path) -> Path:
    return home() / "sheets" / digest(str(sheet.resolve()))
