"""What each role is asked, and what its answer does to the candidates."""

from abc import ABC, abstractmethod
from contextlib import suppress
from typing import Any

from reviewfleet.agents import prompts
from reviewfleet.agents.candidates import Candidate, annotate, limited
from reviewfleet.agents.manifest import Agent, Annotation
from reviewfleet.agents.replies.answers import read_annotations, read_id, read_ruling
from reviewfleet.agents.replies.reading import Unreadable, opens_with_json, read_items
from reviewfleet.agents.state import Review
from reviewfleet.findings.grades import Untrusted, read_category, read_severity
from reviewfleet.findings.verify import verify
from reviewfleet.models.calls import Completion
from reviewfleet.records.paths import resolve

Annotations = dict[Annotation, Any]


class Role(ABC):
    """One agent's work in one turn."""

    closing = ""  # Said after the task and the conversation.
    aside = ""  # The part of the task that may change without the answer being asked for again.

    def __init__(self, review: Review, agent: Agent) -> None:
        self.review = review
        self.agent = agent
        self.candidates = review.candidates

    @abstractmethod
    def task(self) -> list[str] | None:
        """The paragraphs of the task message, or None when there is nothing to judge."""

    def schema(self) -> dict[str, Any] | None:
        return None

    @abstractmethod
    def accept(self, reply: Completion, *, last_try: bool) -> None:
        """Apply the reply, or raise Unreadable and change nothing. The last try settles for a part."""


class Detect(Role):
    def task(self) -> list[str]:
        manifest = self.review.manifest
        exclusions = "" if manifest.with_role("filter") else manifest.exclusions.describe()
        # The record comes last, so that providers can cache all that precedes it.
        return [
            prompts.detect_form(self.agent.gives),
            exclusions,
            prompts.show_record(self.review.record_json),
        ]

    def schema(self) -> dict[str, Any]:
        return prompts.detect_schema(self.agent.gives)

    def accept(self, reply: Completion, *, last_try: bool) -> None:
        items = read_findings(self.review, self.agent, reply, last_try=last_try)
        self.candidates.add(self.agent.name, self.candidates.verified(self.agent.name, items))


class Filter(Role):
    def task(self) -> list[str] | None:
        self.candidates.remove_excluded(self.agent.name)
        entries = self.candidates.entries()
        if all(self.agent.name in entry.seen_by for entry in entries):
            return None
        self.aside = prompts.show_evidence({entry.id: entry for entry in entries})
        exclusions = self.review.manifest.exclusions.describe()
        return [
            prompts.FILTER_FORM,
            exclusions,
            prompts.WANTED if exclusions and any(entry.is_wanted for entry in entries) else "",
            prompts.show_record(self.review.record_json),
            prompts.show_findings("Candidates", entries) + self.aside,
        ]

    def schema(self) -> dict[str, Any]:
        return prompts.filter_schema()

    def accept(self, reply: Completion, *, last_try: bool) -> None:
        name, entries = self.agent.name, self.candidates.entries()
        if reply.cut_off:
            raise Unreadable("it was cut off")
        ruling = read_ruling(reply.text, {entry.id for entry in entries})
        retyped = self.candidates.verified(name, ruling.retyped)
        if ruling.retyped and not (retyped or ruling.keep):
            raise Unreadable("none of its findings matches the record; answer by id")
        keep = {entry.id for entry in entries} if ruling.keep is None else ruling.keep
        new = []
        for finding in retyped:
            if same := self.candidates.find(finding):
                keep.add(same.id)
                annotate(same.finding, finding.category, finding.severity)
            else:
                new.append(finding)
        for entry in entries:
            entry.seen_by.add(name)
            if entry.id in ruling.drop or entry.id not in keep:
                self.candidates.remove(entry, name, ruling.drop.get(entry.id, f"not kept by {name}"))
            elif doubt := ruling.doubts.get(entry.id):
                self.candidates.doubt(entry, name, doubt.fix, doubt.conflicts_with)
        self.candidates.add(name, new, seen_by=frozenset({name}))
        self.candidates.remove_excluded(name)


class Annotate(Role):
    def __init__(self, review: Review, agent: Agent) -> None:
        super().__init__(review, agent)
        self._asked: tuple[Annotation, ...] = agent.gives or ("category", "severity")
        self._entries = [entry for entry in self.candidates.entries() if agent.name not in entry.seen_by]

    def task(self) -> list[str] | None:
        if not self._entries:
            return None
        annotators = {agent.name for agent in self.review.manifest.with_role("annotate")}
        unfiltered = any(entry.author in annotators for entry in self._entries)
        exclusions = (
            self.review.manifest.exclusions.describe() if unfiltered and "severity" in self._asked else ""
        )
        return [
            prompts.annotate_form(self._asked),
            exclusions and f"{exclusions} Give any such finding severity 1.",
            prompts.show_findings("Findings", self._entries),
        ]

    def schema(self) -> dict[str, Any]:
        return prompts.annotate_schema(self._asked)

    def accept(self, reply: Completion, *, last_try: bool) -> None:
        refuse_draft(reply)
        given, invalid, new = self._sort(read_annotations(reply.text))
        missing = [entry for entry in self._entries if entry not in given and entry not in invalid]
        if invalid and not last_try:
            raise Unreadable(next(iter(invalid.values())))
        if missing and (not last_try or len(missing) == len(self._entries)):
            raise Unreadable(f"it gives no {' or '.join(self._asked)} for id {missing[0].id}")

        name = self.agent.name
        for entry, values in given.items():
            annotate(entry.finding, values.get("category"), values.get("severity"))
        for entry in self._entries:
            entry.seen_by.add(name)
        for entry, reason in invalid.items():
            if entry in self.candidates.entries():  # An annotator beside this one may have removed it.
                self.candidates.remove(entry, name, reason)
                self.review.trail.gap(name, f"a finding was dropped because {name} graded it wrongly")
        if missing:
            self.review.trail.gap(name, f"{name} gave no answer for {len(missing)} of the findings")
        filters = frozenset(agent.name for agent in self.review.manifest.with_role("filter"))
        self.candidates.add(name, self.candidates.verified(name, new), seen_by=filters | {name})

    def _sort(
        self, items: list[dict[str, Any]]
    ) -> tuple[dict[Candidate, Annotations], dict[Candidate, str], list[Any]]:
        """Split the items into annotations, invalid annotations, and findings that are new."""
        given: dict[Candidate, Annotations] = {}
        invalid: dict[Candidate, str] = {}
        new = []
        by_id = {entry.id: entry for entry in self.candidates.entries()}
        for item in limited(self.agent.name, items, self.review.shown, self.review.trail):
            entry = self._entry_meant(item, by_id)
            if entry is None:
                new += [item] if item.keys() & {"suggested_metadata", "suggested"} else []
                continue
            try:
                values = {name: value for name in self._asked if (value := read_annotation(item, name))}
            except Untrusted as reason:
                invalid[entry] = str(reason)
                continue
            if values and values.keys() >= set(self.agent.gives):
                given[entry] = values
        return given, invalid, new

    def _entry_meant(self, item: dict[str, Any], by_id: dict[int, Candidate]) -> Candidate | None:
        if "id" in item and "suggested_metadata" not in item:
            return by_id.get(read_id(item["id"]) or 0)
        try:
            unannotated = item | {"issue_category": None, "issue_severity": None}
            return self.candidates.find(verify(unannotated, self.review.shown))
        except Untrusted:
            # It saw only fragments, so it may misquote a finding that its path still identifies.
            quoted = item.get("current_metadata")
            path = next(iter(quoted), "") if isinstance(quoted, dict) else item.get("path", "")
            steps = resolve(self.review.shown, str(path))
            at_path = [entry for entry in by_id.values() if entry.finding.steps == steps]
            return at_path[0] if len(at_path) == 1 else None


class Converse(Role):
    """No role: the agent sees the whole conversation, and may say anything."""

    def task(self) -> list[str]:
        manifest = self.review.manifest
        if manifest.output == "json":
            return [prompts.JSON_ONLY, prompts.show_record(self.review.record_json)]
        entries = self.candidates.entries()
        return [
            prompts.STANDARD_SCHEMA,
            manifest.exclusions.describe(),
            prompts.show_record(self.review.record_json),
            prompts.show_findings("Findings so far", entries) if entries else "",
        ]

    def accept(self, reply: Completion, *, last_try: bool) -> None:
        if not self.review.manifest.has_roles:
            return  # Only the last turn counts, and which one that is shows at the end.
        if reply.cut_off and not last_try:
            raise Unreadable("it was cut off")
        if reply.cut_off:
            self.review.trail.gap(
                self.agent.name, f"{self.agent.name}'s reply was cut off, so findings may be missing"
            )
        with suppress(Unreadable):
            items = read_findings(self.review, self.agent, reply, last_try=True)
            self.candidates.add(self.agent.name, self.candidates.verified(self.agent.name, items))


def role_of(review: Review, agent: Agent) -> Role:
    roles: dict[str | None, type[Role]] = {
        "detect": Detect,
        "filter": Filter,
        "annotate": Annotate,
        None: Converse,
    }
    return roles[agent.role](review, agent)


def refuse_draft(reply: Completion) -> None:
    """A reply that was cut off after other words may be all thinking, whose opening mark was in the prompt."""
    if reply.cut_off and not opens_with_json(reply.text):
        raise Unreadable("it was cut off")


def read_findings(review: Review, agent: Agent, reply: Completion, *, last_try: bool) -> list[Any]:
    refuse_draft(reply)
    reading = read_items(reply.text)
    items = list(reading.value)
    if items and not any(item.keys() & {"current_metadata", "suggested_metadata", "path"} for item in items):
        raise Unreadable("its findings are not in the form asked for")
    if reading.cut_off or reply.cut_off:
        if not (last_try and items):
            raise Unreadable("it was cut off")
        review.trail.gap(agent.name, f"{agent.name}'s reply was cut off, so findings may be missing")
    review.was_searched = True
    return items


def read_annotation(item: dict[str, Any], name: Annotation) -> Any:
    value = item.get(prompts.ANNOTATION_KEYS[name], item.get(name))
    return read_category(value) if name == "category" else read_severity(value)
