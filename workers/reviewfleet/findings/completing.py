"""A finding as a rule or a stage writes it, completed from its record."""

import json
from typing import Any

from reviewfleet.findings.finding import Evidence, Finding
from reviewfleet.findings.grades import read_category, read_severity
from reviewfleet.records.paths import Steps, format_path, parse_path, value_at


def completed(given: Finding, record: dict[str, Any]) -> Finding:
    """The field's present value is looked up, so that it can't be misquoted."""
    if not isinstance(given, Finding):
        raise TypeError(f"it yielded a {type(given).__name__}, and not a reviewfleet.Finding")
    if not all(isinstance(each, Evidence) for each in given.evidence):
        raise TypeError("its evidence is not a list of Evidence; say what shows the error in its sentence")
    # A column's name may have a dot in it.
    path = (given.where,) if isinstance(given.where, str) and given.where in record else given.where
    if not (steps := parse_path(path) if isinstance(path, str) else tuple(path)):
        raise ValueError("a finding needs the path of a field")
    there, value = _reach(record, steps)
    suggested = json.loads(json.dumps(given.suggestion, allow_nan=False))
    if suggested is not None:
        # A fix can add one field, so it brings the objects around it that the record lacks.
        while len(steps) > there + (value is not None):
            steps, suggested = steps[:-1], {steps[-1]: suggested}
    is_missing = len(steps) > there
    current = None if is_missing else value
    return Finding(
        steps,
        str(given.issue),
        current=current,
        suggestion=None if json.dumps(suggested) == json.dumps(current) else suggested,
        category=read_category(given.category),
        severity=read_severity(given.severity),
        sure=bool(given.sure),
        guess=bool(given.guess),
        evidence=tuple(given.evidence),
        cause=str(given.cause),
        missing=is_missing,
    )


def _reach(record: dict[str, Any], steps: Steps) -> tuple[int, Any]:
    """How many of the steps the record has, and its value there. The rest must be keys that could be added."""
    value: Any = record
    for there, step in enumerate(steps):
        try:
            value = value_at(value, (step,))
        except KeyError:
            if isinstance(value, dict | None) and all(isinstance(each, str) for each in steps[there:]):
                return there, value
            raise ValueError(f"the record has no place for {format_path(steps)}") from None
    return len(steps), value
