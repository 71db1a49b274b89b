"""The decisions file that the board saves."""

import json
import logging
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError, field_validator

from reviewfleet.errors import InputError
from reviewfleet.findings.proposal import same
from reviewfleet.records.digests import digest
from reviewfleet.records.paths import parse_path
from teamgate.documents import DocumentError, read_text

log = logging.getLogger(__name__)

FORMAT, VERSION = "reviewfleet-decisions", 1


class Place(BaseModel):
    file: str
    line: int | None = None
    steps: tuple[str | int, ...] = ()
    content: str | None = None
    traits: str = ""
    encoding: str | None = None
    two_columns: str | None = None


class Decision(BaseModel):
    job_id: str = ""
    record: str
    key: str = ""
    has_namesakes: bool = False  # Other records of its file had its label.
    source: Place | None = None
    path: str
    current: Any
    suggested: Any
    decision: Literal["accept", "reject"]
    value: Any = None  # Given only if the curator edited the suggestion.
    issue_category: str | None = None
    rule: str | None = None

    @field_validator("path")
    @classmethod
    def _is_a_key_path(cls, path: str) -> str:
        if not parse_path(path):
            raise ValueError("it is empty")
        return path

    @property
    def new_value(self) -> Any:
        return self.value if "value" in self.model_fields_set else self.suggested

    @property
    def has_no_fix(self) -> bool:
        return same(self.current, self.suggested)

    @property
    def needs_value(self) -> bool:
        """The finding knows no fix, and the curator has given none."""
        value = self.new_value
        is_blank = value in (None, [], {}) or (isinstance(value, str) and not value.strip())
        return self.has_no_fix and (is_blank or same(value, self.current))


def read_decisions(path: Path) -> list[Decision]:
    try:
        content = json.loads(read_text(path))
    except DocumentError as error:
        raise InputError(str(error)) from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}, line {getattr(error, 'lineno', 1)}: not valid JSON") from None
    if (
        not isinstance(content, dict)
        or content.get("format") != FORMAT
        or not isinstance(content.get("decisions"), list)
    ):
        raise InputError(
            f"{path} is not a decisions file; save one from the board (`report --output board.html`)"
        )
    if content.get("version") != VERSION:
        raise InputError(
            f"{path} has format version {content.get('version')}, not {VERSION}; upgrade reviewfleet, or mend it"
        )
    return [
        _decision(entry, f"{path}, decision {number}") for number, entry in enumerate(content["decisions"], 1)
    ]


def read_all(paths: Sequence[Path]) -> list[Decision]:
    """A finding that two files decide differently is left out, with a warning."""
    views: dict[str, dict[Path, Decision]] = defaultdict(dict)
    for path, decision in ((one, each) for one in paths for each in read_decisions(one)):
        file = decision.source and (decision.source.file, decision.source.line, decision.source.steps)
        fix = (decision.suggested, decision.rule if decision.has_no_fix else None)
        views[digest(file, decision.record, decision.path, decision.current, fix)][path] = decision
    agreed = []
    for by_file in views.values():
        *_, last = by_file.values()
        if len({_view(each) for each in by_file.values()}) == 1:
            agreed.append(last)
        else:
            sides = "; ".join(f"{path} {_view(each)}" for path, each in by_file.items())
            log.warning(
                "The files disagree about %s, %s, so it stays open: %s.", last.record, last.path, sides
            )
    return agreed


def _view(decision: Decision) -> str:
    if decision.decision == "reject" or same(decision.new_value, decision.suggested):
        return f"{decision.decision}s it"
    return f"accepts it as {decision.new_value!r}"


def _decision(entry: object, place: str) -> Decision:
    try:
        return Decision.model_validate(entry)
    except ValidationError as invalid:
        first = invalid.errors()[0]
        raise InputError(f"{place}: {'.'.join(map(str, first['loc']))}: {first['msg']}") from None
