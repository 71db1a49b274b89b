"""An annotator gives each finding its category, its severity, or both."""

from typing import Any

from reviewfleet.agents import prompts
from reviewfleet.agents.candidates import CHECKS_AUTHOR, Candidate, annotate, limited
from reviewfleet.agents.manifest import Agent, Annotation
from reviewfleet.agents.replies.answers import read_annotations, read_id
from reviewfleet.agents.replies.reading import Unreadable
from reviewfleet.agents.roles.judge import Answer, Case, Judge
from reviewfleet.agents.spec import Spec
from reviewfleet.agents.unit import Slice
from reviewfleet.findings.grades import Untrusted, read_category, read_severity
from reviewfleet.findings.verify import verify
from reviewfleet.models.calls import Completion
from reviewfleet.records.paths import resolve


class Annotate(Judge):
    @staticmethod
    def form(spec: Spec, agent: Agent) -> list[str]:
        return [prompts.annotate_form(_asked_of(agent))]

    def data(self) -> list[str] | None:
        if not self.gather(self._entries):
            return None
        manifest = self.review.manifest
        annotators = {agent.name for agent in manifest.in_phase("annotate")}
        unfiltered = any(group[0].entry.author in annotators for group in self.cases.values())
        exclusions = (
            manifest.exclusions.describe() if unfiltered and "severity" in _asked_of(self.agent) else ""
        )
        return [exclusions and f"{exclusions} Give any such finding severity 1.", self.listing("Findings")]

    def schema(self) -> dict[str, Any]:
        return prompts.annotate_schema(_asked_of(self.agent))

    def accept(self, reply: Completion, *, last_try: bool) -> None:
        self.refuse_if_cut_off(reply)
        given, invalid, new = self._sort(read_annotations(reply.text))
        missing = [number for number in self.cases if number not in given and number not in invalid]
        if invalid and not last_try:
            raise Unreadable(next(iter(invalid.values())))
        if missing and (not last_try or len(missing) == len(self.cases)):
            raise Unreadable(f"it gives no {' or '.join(_asked_of(self.agent))} for id {missing[0]}")

        name = self.agent.name
        self.settle(given, reply)
        for number, reason in invalid.items():
            for owner, entry, _ in self.cases[number]:
                if entry in owner.candidates.entries():  # An annotator beside this one may have removed it.
                    owner.candidates.remove(entry, name, reason)
                    owner.trail.gap(name, f"a finding was dropped because {name} graded it wrongly")
        for owner, *_ in (case for number in missing for case in self.cases[number]):
            owner.trail.gap(name, f"{name} gave no answer for {len(missing)} of the findings")
        if new and (only := self._lone_record()):
            filters = frozenset(agent.name for agent in self.review.manifest.in_phase("filter"))
            only.candidates.add(name, only.candidates.verified(name, new), seen_by=filters | {name})

    def apply(self, case: Case, answer: Answer) -> None:
        annotate(case.entry.finding, answer.get("category"), answer.get("severity"))

    def _entries(self, owner: Slice) -> list[Candidate]:
        for entry in owner.candidates.entries():
            if (
                owner.spec.is_packed and entry.author == CHECKS_AUTHOR
            ):  # There a rule grades its own findings.
                entry.seen_by.add(self.agent.name)
        return [entry for entry in owner.candidates.entries() if self.agent.name not in entry.seen_by]

    def _lone_record(self) -> Slice | None:
        """Only about a lone record may an annotator write findings out, as ai4data's do."""
        return None if self.review.spec.is_packed else next(iter(self.review.slices.values()))

    def _sort(self, items: list[dict[str, Any]]) -> tuple[dict[int, Answer], dict[int, str], list[Any]]:
        """Split the items into annotations, invalid annotations, and findings that are new."""
        given: dict[int, Answer] = {}
        invalid: dict[int, str] = {}
        new, only = [], self._lone_record()
        for item in limited(self.agent.name, items, only.shown, only.trail) if only else items:
            is_written_out = only and ("id" not in item or "suggested_metadata" in item)
            number = _id_meant(item, only) if only and is_written_out else read_id(item.get("id"))
            if number is None and item.keys() & {"suggested_metadata", "suggested"}:
                new.append(item)
            if number is None or number not in self.cases:
                continue
            try:
                values = {str(name): value for name in _asked_of(self.agent) if (value := _read(item, name))}
            except Untrusted as reason:
                invalid[number] = str(reason)
                continue
            if values and values.keys() >= set(self.agent.gives):
                given[number] = values
        return given, invalid, new


def _asked_of(agent: Agent) -> tuple[Annotation, ...]:
    return agent.gives or ("category", "severity")


def _read(item: dict[str, Any], name: Annotation) -> Any:
    value = item.get(prompts.ANNOTATION_KEYS[name], item.get(name))
    return read_category(value) if name == "category" else read_severity(value)


def _id_meant(item: dict[str, Any], only: Slice) -> int | None:
    try:
        entry = only.candidates.find(
            verify(item | {"issue_category": None, "issue_severity": None}, only.shown)
        )
        return entry.id if entry else None
    except Untrusted:
        # It saw only fragments, so it may misquote a finding that its path still identifies.
        quoted = item.get("current_metadata")
        steps = resolve(
            only.shown, str(next(iter(quoted), "") if isinstance(quoted, dict) else item.get("path", ""))
        )
        at_path = [entry.id for entry in only.candidates.entries() if entry.finding.steps == steps]
        return at_path[0] if len(at_path) == 1 else None
