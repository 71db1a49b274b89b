"""What each role is asked, and what its answer does to the worksheet."""

from abc import ABC, abstractmethod
from contextlib import suppress
from typing import Any

from reviewfleet.calls import Completion
from reviewfleet.records.paths import resolve
from reviewfleet.review import tasks
from reviewfleet.review.answers import read_annotations, read_id, read_ruling
from reviewfleet.review.findings import Untrusted, read_category, read_severity, verify
from reviewfleet.review.manifest import Agent, Annotation
from reviewfleet.review.replies import Unreadable, read_items
from reviewfleet.review.state import Review
from reviewfleet.review.worksheet import Entry, annotate

Annotations = dict[Annotation, Any]


class Duty(ABC):
    """One agent's work in one turn."""

    closing = ""  # Said after the task and the conversation.

    def __init__(self, review: Review, agent: Agent) -> None:
        self.review = review
        self.agent = agent
        self.worksheet = review.worksheet

    @abstractmethod
    def task(self) -> list[str] | None:
        """The paragraphs of the task message, or None when there is nothing to judge."""

    def schema(self) -> dict[str, Any] | None:
        return None

    @abstractmethod
    def accept(self, reply: Completion, *, last_try: bool) -> None:
        """Apply the reply, or raise Unreadable and change nothing. The last try settles for a part."""


class Detect(Duty):
    def task(self) -> list[str]:
        manifest = self.review.manifest
        exclusions = "" if manifest.with_role("filter") else manifest.exclusions.describe()
        # The record comes last, so that providers can cache all that precedes it.
        return [tasks.detect_form(self.agent.gives), exclusions, tasks.show_record(self.review.record_json)]

    def schema(self) -> dict[str, Any]:
        return tasks.detect_schema(self.agent.gives)

    def accept(self, reply: Completion, *, last_try: bool) -> None:
        items = read_findings(self.review, self.agent, reply, last_try=last_try)
        self.worksheet.add(self.agent.name, self.worksheet.verified(self.agent.name, items))


class Filter(Duty):
    def task(self) -> list[str] | None:
        self.worksheet.remove_excluded(self.agent.name)
        entries = self.worksheet.entries()
        if all(self.agent.name in entry.seen_by for entry in entries):
            return None
        return [
            tasks.FILTER_FORM,
            self.review.manifest.exclusions.describe(),
            tasks.show_record(self.review.record_json),
            tasks.show_findings("Candidates", entries),
        ]

    def schema(self) -> dict[str, Any]:
        return tasks.filter_schema()

    def accept(self, reply: Completion, *, last_try: bool) -> None:
        name, entries = self.agent.name, self.worksheet.entries()
        if reply.cut_off:
            raise Unreadable("it was cut off")
        ruling = read_ruling(reply.text, {entry.id for entry in entries})
        retyped = self.worksheet.verified(name, ruling.retyped)
        if ruling.retyped and not (retyped or ruling.keep):
            raise Unreadable("none of its findings matches the record; answer by id")
        keep = {entry.id for entry in entries} if ruling.keep is None else ruling.keep
        new = []
        for finding in retyped:
            if same := self.worksheet.find(finding):
                keep.add(same.id)
                annotate(same.finding, finding.category, finding.severity)
            else:
                new.append(finding)
        for entry in entries:
            entry.seen_by.add(name)
            if entry.id in ruling.drop or entry.id not in keep:
                self.worksheet.remove(entry, name, ruling.drop.get(entry.id, f"not kept by {name}"))
        self.worksheet.add(name, new, seen_by=frozenset({name}))
        self.worksheet.remove_excluded(name)


class Annotate(Duty):
    def __init__(self, review: Review, agent: Agent) -> None:
        super().__init__(review, agent)
        self._asked: tuple[Annotation, ...] = agent.gives or ("category", "severity")
        self._entries = [entry for entry in self.worksheet.entries() if agent.name not in entry.seen_by]

    def task(self) -> list[str] | None:
        if not self._entries:
            return None
        annotators = {agent.name for agent in self.review.manifest.with_role("annotate")}
        unfiltered = any(entry.author in annotators for entry in self._entries)
        exclusions = (
            self.review.manifest.exclusions.describe() if unfiltered and "severity" in self._asked else ""
        )
        return [
            tasks.annotate_form(self._asked),
            exclusions and f"{exclusions} Give any such finding severity 1.",
            tasks.show_findings("Findings", self._entries),
        ]

    def schema(self) -> dict[str, Any]:
        return tasks.annotate_schema(self._asked)

    def accept(self, reply: Completion, *, last_try: bool) -> None:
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
            if self.worksheet.find(entry.finding):  # An annotator beside this one may have removed it.
                self.worksheet.remove(entry, name, reason)
                self.review.trail.gap(name, f"a finding was dropped because {name} graded it wrongly")
        if missing:
            self.review.trail.gap(name, f"{name} gave no answer for {len(missing)} of the findings")
        filters = frozenset(agent.name for agent in self.review.manifest.with_role("filter"))
        self.worksheet.add(name, self.worksheet.verified(name, new), seen_by=filters | {name})

    def _sort(
        self, items: list[dict[str, Any]]
    ) -> tuple[dict[Entry, Annotations], dict[Entry, str], list[Any]]:
        """Split the items into annotations, invalid annotations, and findings that are new."""
        given: dict[Entry, Annotations] = {}
        invalid: dict[Entry, str] = {}
        new = []
        for item in items:
            entry = self._entry_meant(item)
            if entry is None:
                new += [item] if item.keys() & {"suggested_metadata", "suggested"} else []
                continue
            try:
                values = {name: value for name in self._asked if (value := _annotation(item, name))}
            except Untrusted as reason:
                invalid[entry] = str(reason)
                continue
            if values and values.keys() >= set(self.agent.gives):
                given[entry] = values
        return given, invalid, new

    def _entry_meant(self, item: dict[str, Any]) -> Entry | None:
        entries = self.worksheet.entries()
        if "id" in item and "suggested_metadata" not in item:
            return next((entry for entry in entries if entry.id == read_id(item["id"])), None)
        try:
            unannotated = item | {"issue_category": None, "issue_severity": None}
            return self.worksheet.find(verify(unannotated, self.review.record))
        except Untrusted:
            # It saw only fragments, so it may misquote a finding that its path still identifies.
            quoted = item.get("current_metadata")
            path = next(iter(quoted), "") if isinstance(quoted, dict) else item.get("path", "")
            steps = resolve(self.review.record, str(path))
            at_path = [entry for entry in entries if entry.finding.steps == steps]
            return at_path[0] if len(at_path) == 1 else None


class Converse(Duty):
    """No role: the agent sees the whole conversation, and may say anything."""

    def task(self) -> list[str]:
        manifest = self.review.manifest
        if manifest.output == "json":
            return [tasks.JSON_ONLY, tasks.show_record(self.review.record_json)]
        entries = self.worksheet.entries()
        return [
            tasks.STANDARD_SCHEMA,
            manifest.exclusions.describe(),
            tasks.show_record(self.review.record_json),
            tasks.show_findings("Findings so far", entries) if entries else "",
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
            self.worksheet.add(self.agent.name, self.worksheet.verified(self.agent.name, items))


def duty_of(review: Review, agent: Agent) -> Duty:
    duties: dict[str | None, type[Duty]] = {
        "detect": Detect,
        "filter": Filter,
        "annotate": Annotate,
        None: Converse,
    }
    return duties[agent.role](review, agent)


def read_findings(review: Review, agent: Agent, reply: Completion, *, last_try: bool) -> list[Any]:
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


def _annotation(item: dict[str, Any], name: Annotation) -> Any:
    value = item.get(tasks.ANNOTATION_KEYS[name], item.get(name))
    return read_category(value) if name == "category" else read_severity(value)
