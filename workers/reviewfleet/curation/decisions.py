"""Files that decide whole findings. A user's program may write one, as the first release's board did."""

import json
import logging
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from reviewfleet.curation.ledger import Entry, Ledger, Standing
from reviewfleet.curation.project import text_of, validated
from reviewfleet.findings.decision import Decision
from reviewfleet.findings.subjects import Subject
from reviewfleet.records.labels import record_name
from reviewfleet.store.migrations import files_decisions

log = logging.getLogger(__name__)

SPREADSHEETS = (".xlsx", ".csv")


def decides_whole_findings(path: Path) -> bool:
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
