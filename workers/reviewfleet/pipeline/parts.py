"""A large record is reviewed in parts. What they found is then joined, and the rest is done on the whole."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from reviewfleet import pipeline
from reviewfleet.agents.prompts import compact
from reviewfleet.agents.spec import Spec
from reviewfleet.agents.unit import Slice, Unit
from reviewfleet.catalogue.index import Index
from reviewfleet.checks import RULES
from reviewfleet.errors import ReviewError
from reviewfleet.findings.finding import Finding
from reviewfleet.findings.parts import in_record, joined
from reviewfleet.links.answer import Answer
from reviewfleet.records.parts import split
from reviewfleet.records.statements import Surroundings

AUTHOR = "(parts)"


@dataclass(frozen=True)
class Reviewed:
    """What came of one part."""

    name: str
    origins: list[list[Any]]
    findings: Sequence[Finding] = ()
    error: str = ""
    notes: Sequence[str] = ()
    is_partial: bool = False
    dropped: int = 0
    models: Sequence[str] = ()


def join_parts(rest: Slice, parts: Sequence[Reviewed]) -> None:
    """Give `rest`, which is the whole record, the findings of its parts and what they left out."""
    trail, found, errors = rest.trail, [], []
    for number, part in enumerate(parts, 1):
        name = f"part {number} of {len(parts)} ({part.name})"
        if part.error:
            errors.append(f"{name} was not reviewed: {part.error}")
            trail.gap(AUTHOR, errors[-1])
            continue
        trail.note(
            AUTHOR, f"{name}: {sum(each.sure for each in part.findings)} findings, {part.dropped} dropped"
        )
        trail.dropped += part.dropped
        trail.models.update(part.models)
        for note in part.notes:
            trail.notice(AUTHOR, f"{name}: {note}" if part.is_partial else note, partial=part.is_partial)
        for finding in part.findings:
            if restored := in_record(finding, part.origins, rest.record):
                found.append(restored)
            else:
                why = "it is about the context, or about more of the record than its part held"
                trail.drop(AUTHOR, finding.to_json(), why)
    rest.from_parts = joined(found, RULES)
    if len(errors) == len(parts):
        rest.error = errors[0] if errors else "its parts are gone from Redis; does it evict keys?"


async def check_here(
    record: dict[str, Any],
    spec: Spec,
    index: Index,
    part_size: int,
    answers: Mapping[str, Answer],
    surroundings: Surroundings | None = None,
) -> list[Finding]:
    """The units that a fleet would make of one record, in turn and with no agents."""
    whole = Slice(record, spec, surroundings=surroundings)
    if len(compact(record)) > part_size:  # Its parts decide which words are usual.
        parts = []
        for part in split(record, part_size):
            await pipeline.run(Unit([own := Slice(part.data, spec, "part")], spec, index))
            parts.append(Reviewed("", part.origins, own.findings(), own.error))
        whole.extent = "rest"
        join_parts(whole, parts)
    await pipeline.run(Unit([whole], spec, index, answers=answers))
    if whole.error:
        raise ReviewError(whole.error)
    return whole.findings()
