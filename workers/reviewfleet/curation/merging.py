"""Decisions from several files. No file's view replaces another's, unless one person is known to have written both."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from reviewfleet.config import home
from reviewfleet.curation.decisions import Decision, read_decisions
from reviewfleet.curation.importing import SPREADSHEETS, edits_of, is_format_1, read_entries
from reviewfleet.curation.ledger import Entry, Ledger, Standing, who_decides
from reviewfleet.findings.subjects import Subject
from reviewfleet.records.digests import digest
from reviewfleet.records.labels import record_name
from reviewfleet.records.writing import PRIVATE, write_atomically


def merge(ledger: Ledger, paths: Sequence[Path], *, is_kept: bool = False) -> list[Entry]:
    """Adds the files' decisions to the ledger, and returns them. `is_kept` says that the ledger will be saved."""
    added, me = [], who_decides() if paths else ""
    for path in paths:
        entries = read_entries(path)
        if is_format_1(path):  # Colleagues' files often have one name, in different folders.
            entries = [each.model_copy(update={"who": str(path)}) for each in entries]
        elif path.suffix.lower() in SPREADSHEETS and entries:
            times, earlier = {each.when.isoformat() for each in entries}, _times_read(path)
            entries = list(_signed(entries, ledger, me, f"{me} ({path})", earlier))
            if is_kept:
                text = json.dumps({"version": 1, "times": sorted(earlier | times)})
                write_atomically(_notes_on(path), text.encode(), PRIVATE)
        ledger.add(entries)
        added += entries
    return added


def contested(decided: Sequence[Decision], ledger: Ledger, files: Sequence[Path]) -> dict[int, str]:
    """The acceptances in `files`, which have format 1, that the ledger contradicts: by position, with both sides."""
    own, found = {name for path in files for name in (str(path), path.name)}, {}
    said: dict[tuple[str, str, Subject], dict[str, Entry]] = defaultdict(dict)
    for each in ledger if decided else ():
        if each.who not in own:
            said[each.record, each.path, each.subject.everywhere][each.who] = each
    for at, decision in enumerate(decided):
        for subject in edits_of(decision) if decision.decision == "accept" and said else ():
            edit = subject.everywhere
            views = said["", "", edit] | said[record_name(decision.record), decision.path, edit]
            if against := tuple(each for each in views.values() if _is_against(each, decision)):
                found[at] = (
                    f"{decision.record}, {decision.path}: the file of format 1 accepts the fix to "
                    f"{subject.wrong!r}, but {Standing(against).views}"
                )
    return found


def rejections_in(path: Path) -> list[Entry]:
    """Those of a file of format 1."""
    rejected = (each for each in read_decisions(path) if each.decision == "reject")
    return [
        Entry(decision="reject", who=str(path), record=record_name(each.record), **edit._asdict())
        for each in rejected
        for edit in edits_of(each)
    ]


def _is_against(entry: Entry, decision: Decision) -> bool:
    value = decision.new_value
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return entry.decision == "reject" or (entry.value or "") not in text


def _signed(entries: list[Entry], ledger: Ledger, me: str, apart: str, earlier: set[str]) -> Iterator[Entry]:
    """A row that names nobody has the user's name. If it contradicts them it may be a colleague's, so it stays apart."""
    against: dict[tuple[Subject, bool], set[object]] = defaultdict(
        set
    )  # By subject, and by edit in any place.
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
