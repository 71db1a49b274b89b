"""Decisions from several files. No file's view replaces another's, unless one person is known to have written both."""

import json
import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from reviewfleet.config import home
from reviewfleet.curation.ledger import Entry, Ledger, Standing, who_decides
from reviewfleet.curation.project import text_of, validated
from reviewfleet.curation.sheets import read_sheet, saved_at
from reviewfleet.findings.decision import Decision
from reviewfleet.findings.subjects import Subject
from reviewfleet.records.digests import digest
from reviewfleet.records.labels import record_name
from reviewfleet.records.writing import PRIVATE, write_atomically
from reviewfleet.store.migrations import files_decisions
from reviewfleet.store.migrations.files_decisions import ledger_lines

log = logging.getLogger(__name__)

SPREADSHEETS = (".xlsx", ".csv")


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
            entries = list(theirs := Ledger.load(path))
            ledger.plans.add(theirs.plans)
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


def decides_whole_findings(path: Path) -> bool:
    """A user's program may write such a file, as the first release's board did."""
    is_other = path.suffix.lower() in (*SPREADSHEETS, ".decisions")
    return not is_other and files_decisions.is_format_1(text_of(path))


def read_decisions(path: Path) -> list[Decision]:
    listed = files_decisions.listed_in(text_of(path), str(path))
    return [validated(Decision, each, f"{path}, decision {number}") for number, each in enumerate(listed, 1)]


def read_all(paths: Sequence[Path]) -> list[Decision]:
    """A finding that two files decide differently is left out, with a warning."""
    decided, disputes = files_decisions.agreed({str(path): read_decisions(path) for path in paths})
    for dispute in disputes:
        log.warning("%s.", dispute)
    return decided


def contested(decided: Sequence[Decision], ledger: Ledger, files: Sequence[Path]) -> dict[int, str]:
    """The acceptances in `files` that the ledger contradicts: by position, with both sides."""
    own, found = {name for path in files for name in (str(path), path.name)}, {}
    said: dict[tuple[str, str, Subject], dict[str, Entry]] = defaultdict(dict)
    for each in ledger if decided else ():
        if each.who not in own:
            said[each.record, each.path, each.subject.everywhere][each.who] = each
    for at, decision in enumerate(decided):
        for subject in files_decisions.edits_of(decision) if decision.decision == "accept" and said else ():
            edit = subject.everywhere
            views = said["", "", edit] | said[record_name(decision.record), decision.path, edit]
            if against := tuple(each for each in views.values() if _is_against(each, decision)):
                found[at] = (
                    f"{decision.record}, {decision.path}: the file of format 1 accepts the fix to "
                    f"{subject.wrong!r}, but {Standing(against).views}"
                )
    return found


def _is_against(entry: Entry, decision: Decision) -> bool:
    value = decision.new_value
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return entry.decision == "reject" or (entry.value or "") not in text
