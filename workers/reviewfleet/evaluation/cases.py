"""Cases: a record, the path of one error in it, and the value before and after its fix."""

import copy
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from reviewfleet.agents.spec import Spec
from reviewfleet.curation.apply import agreed_value
from reviewfleet.curation.finder import Refused
from reviewfleet.curation.project import json_lines, validated
from reviewfleet.errors import InputError
from reviewfleet.findings.decision import Decision
from reviewfleet.records.digests import digest
from reviewfleet.records.paths import Steps, format_path, resolve, value_at
from reviewfleet.records.reading import read_records
from reviewfleet.records.record import UNTITLED, BadRecord, Record, as_record
from reviewfleet.store.profile import Profile
from reviewfleet.submission.packing import Packing, plan_packing


class Case(BaseModel):
    id: str
    record: dict[str, Any]
    path: str
    wrong: Any
    # Equal to `wrong` for a field that is right as it is: such a case can only show a false alarm.
    right: Any
    kind: str = "other"

    @property
    def has_error(self) -> bool:
        return bool(self.wrong != self.right)

    @property
    def steps(self) -> Steps:
        return resolve(self.record, self.path) or ()

    @property
    def key(self) -> str:
        return digest(self.record, format_path(self.steps), self.right, length=16)

    def records(self) -> tuple[Record, Record]:
        """As it stood, and with this one field corrected."""
        corrected = copy.deepcopy(self.record)
        value_at(corrected, self.steps[:-1])[self.steps[-1]] = self.right
        stood = Record(as_record(self.record).data, self.id)
        return stood, Record(as_record(corrected).data, f"{self.id} (corrected)")


def read_cases(path: Path) -> list[Case]:
    # A case given twice is no more evidence than once, and would narrow the intervals.
    cases = list({case.key: case for case in _parse(path)}.values())
    if not cases:
        raise InputError(f"{path} holds no cases")
    return cases


def among(cases: list[Case], catalogue: str | None) -> list[Record]:
    """The catalogue with the cases as they stood. Its own versions of those records would give the fixes away."""
    if catalogue is None:
        return []
    stood = list({digest(case.record): as_record(case.record) for case in cases}.values())
    labels, others = {record.label for record in stood}, []
    for record in read_records([catalogue]):
        if isinstance(record, BadRecord):
            raise InputError(f"--catalogue: {record.error}")
        others += [] if record.label in labels else [record]
    return [*others, *stood]


def case_from(record: dict[str, Any], wrong: Any, decisions: list[Decision]) -> Case | None:
    """From a curator's decisions on one field. None if their fixes conflict, or need a value."""
    accepted = [decision for decision in decisions if decision.decision == "accept"]
    try:
        right = agreed_value(accepted) if accepted else wrong
    except Refused:
        return None
    first = (accepted or decisions)[0]
    kind = (first.issue_category or "other").partition(" ")[0].lower() if accepted else "rejected"
    return Case(
        id=f"{first.record}: {first.path}",
        record=record,
        path=first.path,
        wrong=wrong,
        right=right,
        kind=kind,
    )


def _parse(path: Path) -> Iterator[Case]:
    for place, fields in json_lines(path, "case"):
        unnamed = {"id": place.rpartition(", ")[2]}
        case = validated(Case, unnamed | fields if isinstance(fields, dict) else fields, place)
        if not case.steps:
            raise InputError(f"{place}: the record has no field {case.path!r}")
        if value_at(case.record, case.steps) != case.wrong:
            raise InputError(f"{place}: `wrong` is not the record's value at {case.path}")
        try:
            case.records()
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
        yield case


def in_packs(
    cases: Sequence[Case],
    catalogue: Sequence[Record],
    spec: Spec,
    profile: Profile,
    *,
    corrected: bool = True,
) -> tuple[list[Record], Packing]:
    """Each case's two records in turn, then their siblings.

    No pack holds two versions of one record, since one could show the other's fix.
    """
    versions = 2 if corrected else 1
    records = [record for case in cases for record in case.records()[:versions]]
    stood = [as_record(case.record) for case in cases]
    labels = {record.label for record in stood}
    others = [record for record in catalogue if record.label not in labels]
    rounds: defaultdict[int, list[int]] = defaultdict(list)
    seen = Counter[str]()
    for number, record in enumerate(stood):
        rounds[seen[record.label] if record.label != UNTITLED else 0].append(number)
        seen[record.label] += 1
    packing = Packing()
    for numbers in rounds.values():
        together = [*(stood[number] for number in numbers), *others]
        for pack in plan_packing(spec, together, profile, twins=False).packs:
            for version in range(versions) if min(pack) < len(numbers) else ():
                packing.packs.append([])
                for at in pack:
                    packing.packs[-1].append(
                        numbers[at] * versions + version if at < len(numbers) else len(records)
                    )
                    records += [] if at < len(numbers) else [together[at]]
    return records, packing
