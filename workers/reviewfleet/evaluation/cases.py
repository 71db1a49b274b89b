"""Cases: a record, the path of one error in it, and the value before and after its fix."""

import copy
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from reviewfleet.errors import InputError
from reviewfleet.records.digests import digest
from reviewfleet.records.paths import Steps, format_path, resolve, value_at
from reviewfleet.records.reading import read_records
from reviewfleet.records.record import BadRecord, Record, as_record
from teamgate.documents import DocumentError, read_text


class Case(BaseModel):
    id: str
    record: dict[str, Any]
    path: str
    wrong: Any
    right: (
        Any  # Equal to `wrong` for a field that is right as it is: such a case can only show a false alarm.
    )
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
        return Record(as_record(self.record).data, self.id), Record(
            as_record(corrected).data, f"{self.id} (corrected)"
        )


def read_cases(path: Path) -> list[Case]:
    try:
        lines = read_text(path).split("\n")
    except DocumentError as error:
        raise InputError(str(error)) from None
    # A case given twice is no more evidence than once, and would narrow the intervals.
    cases = list({case.key: case for case in _parse(lines, path)}.values())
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


def _parse(lines: list[str], path: Path) -> Iterator[Case]:
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        place = f"{path}, line {number}"
        try:
            fields = json.loads(line)
            case = Case.model_validate(
                {"id": f"line {number}", **fields} if isinstance(fields, dict) else fields
            )
        except ValidationError as invalid:
            first = invalid.errors()[0]
            raise InputError(
                f"{place}: {'.'.join(map(str, first['loc'])) or 'a case'}: {first['msg']}"
            ) from None
        except (ValueError, RecursionError):
            raise InputError(f"{place}: not valid JSON; a cases file has one JSON object a line") from None
        if not case.steps:
            raise InputError(f"{place}: the record has no field {case.path!r}")
        if value_at(case.record, case.steps) != case.wrong:
            raise InputError(f"{place}: `wrong` is not the record's value at {case.path}")
        try:
            case.records()
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
        yield case
