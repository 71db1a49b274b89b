"""The filter and the annotators of a pack. They read each distinct candidate once, and no whole record."""

from abc import abstractmethod
from collections import defaultdict
from typing import Any

from reviewfleet.agents import prompts
from reviewfleet.agents.candidates import CHECKS_AUTHOR, Candidate, annotate
from reviewfleet.agents.manifest import Annotation
from reviewfleet.agents.packs.prompts import EXCERPTS, show_openings
from reviewfleet.agents.packs.role import PackRole
from reviewfleet.agents.packs.state import Member
from reviewfleet.agents.replies.answers import read_annotations, read_id, read_ruling
from reviewfleet.agents.replies.reading import Unreadable
from reviewfleet.agents.roles import read_annotation, refuse_draft
from reviewfleet.catalogue.siblings import outline
from reviewfleet.errors import ReviewError
from reviewfleet.findings.grades import Untrusted
from reviewfleet.models.calls import Completion

Answer = dict[str, Any]
Group = list[tuple[Member, Candidate, str]]  # Each with the question that its answer is kept under.


class Judge(PackRole):
    def task(self) -> list[str] | None:
        self.form = self._form()
        alike: defaultdict[str, Group] = defaultdict(list)
        for member in self.pack.members.values():
            for entry in self._entries(member):
                brief = entry.brief()
                if (answer := self.recall(member, question := self.question(brief))) is not None:
                    self._apply(member, entry, answer)
                else:
                    alike[_cause(member, entry, brief)].append((member, entry, question))
        self._groups = dict(enumerate(alike.values(), 1))
        if not self._groups:
            return None
        self._members = list(dict.fromkeys(member for group in alike.values() for member, _, _ in group))
        self.ask_about(self._members)
        return [*self.form, *self._data()]

    def accept(self, reply: Completion, *, last_try: bool) -> None:
        if reply.cut_off and len(self._members) > 1:
            raise ReviewError(f"{self.agent.name}'s reply about {len(self._members)} records was cut off")
        for number, answer in self._read(reply, last_try=last_try).items():
            for member, entry, question in self._groups[number]:
                self.learn(member, question, answer, reply.model)
                self._apply(member, entry, answer)

    def _listing(self, title: str) -> str:
        lines = [f"{title}:"]
        for number, group in self._groups.items():
            member, entry, _ = group[0]
            times = {"times": len(group)} if len(group) > 1 else {}
            path = {"path": f"{member.name}.{entry.finding.path}"}
            lines.append(prompts.compact({"id": number, **entry.brief(), **path, **times}))
        return "\n".join(lines)

    @abstractmethod
    def _form(self) -> list[str]: ...

    @abstractmethod
    def _entries(self, member: Member) -> list[Candidate]: ...

    @abstractmethod
    def _data(self) -> list[str]: ...

    @abstractmethod
    def _read(self, reply: Completion, *, last_try: bool) -> dict[int, Answer]: ...

    @abstractmethod
    def _apply(self, member: Member, entry: Candidate, answer: Answer) -> None: ...


class PackFilter(Judge):
    def schema(self) -> dict[str, Any]:
        return prompts.filter_schema()

    def _form(self) -> list[str]:
        exclusions = self.pack.manifest.exclusions.describe()
        return [prompts.FILTER_FORM, exclusions, exclusions and prompts.WANTED, EXCERPTS]

    def _entries(self, member: Member) -> list[Candidate]:
        member.candidates.remove_excluded(self.agent.name)
        return member.candidates.entries()

    def _data(self) -> list[str]:
        firsts = {number: group[0] for number, group in self._groups.items()}
        self.aside = prompts.show_evidence({number: entry for number, (_, entry, _) in firsts.items()})
        # A check's finding brings its own evidence.
        members = dict.fromkeys(
            member for member, entry, _ in firsts.values() if entry.author != CHECKS_AUTHOR
        )
        openings = show_openings({member.name: outline(member.shown) for member in members})
        return [openings, self._listing("Candidates") + self.aside]

    def _read(self, reply: Completion, *, last_try: bool) -> dict[int, Answer]:
        if reply.cut_off:
            raise Unreadable("it was cut off")
        ruling = read_ruling(reply.text, set(self._groups))
        # A bare [] is what a record would ask for, and would drop all that the others have.
        is_bare = not (ruling.keep or ruling.drop or "keep" in reply.text or "drop" in reply.text)
        if ruling.retyped or (is_bare and not last_try):
            raise Unreadable("answer by id")
        if is_bare:
            guess: Answer = {"fix": "guess", "conflicts_with": None}
            return {
                at: {} if each[0][1].author == CHECKS_AUTHOR else guess for at, each in self._groups.items()
            }
        answers: dict[int, Answer] = {number: {} for number in self._groups}
        for number in self._groups:
            if number in ruling.drop or (ruling.keep is not None and number not in ruling.keep):
                answers[number] = {"drop": ruling.drop.get(number, f"not kept by {self.agent.name}")}
            elif doubt := ruling.doubts.get(number):
                other, path = self.pack.locate(doubt.conflicts_with)
                is_own = doubt.conflicts_with and other in (None, self._groups[number][0][0])
                answers[number] = {"fix": doubt.fix, "conflicts_with": path if is_own else None}
        return answers

    def _apply(self, member: Member, entry: Candidate, answer: Answer) -> None:
        if "drop" in answer:
            member.candidates.remove(entry, self.agent.name, answer["drop"])
        elif answer:
            member.candidates.doubt(entry, self.agent.name, answer["fix"], answer["conflicts_with"])


class PackAnnotate(Judge):
    @property
    def _asked(self) -> tuple[Annotation, ...]:
        return self.agent.gives or ("category", "severity")

    def schema(self) -> dict[str, Any]:
        return prompts.annotate_schema(self._asked)

    def _form(self) -> list[str]:
        return [prompts.annotate_form(self._asked)]

    def _entries(self, member: Member) -> list[Candidate]:
        """A check grades its own findings."""
        return [entry for entry in member.candidates.entries() if entry.author != CHECKS_AUTHOR]

    def _data(self) -> list[str]:
        return [self._listing("Findings")]

    def _read(self, reply: Completion, *, last_try: bool) -> dict[int, Answer]:
        refuse_draft(reply)
        answers: dict[int, Answer] = {}
        problem = ""
        for item in read_annotations(reply.text):
            try:
                given = {str(name): value for name in self._asked if (value := read_annotation(item, name))}
            except Untrusted as reason:
                problem = str(reason)
                continue
            if given and (number := read_id(item.get("id"))) in self._groups:
                answers[number] = given
        missing = [number for number in self._groups if number not in answers]
        if missing and not (last_try and answers):
            raise Unreadable(problem or f"it gives no {' or '.join(self._asked)} for id {missing[0]}")
        for member, _, _ in (each for number in missing for each in self._groups[number]):
            member.trail.gap(self.agent.name, f"{self.agent.name} gave no answer for some of the findings")
        return answers

    def _apply(self, member: Member, entry: Candidate, answer: Answer) -> None:
        annotate(entry.finding, answer.get("category"), answer.get("severity"))


def _cause(member: Member, entry: Candidate, brief: dict[str, Any]) -> str:
    """Equal for one slip in several records. Anything else is judged for its own record."""
    is_shared = entry.author == CHECKS_AUTHOR or any(entry.finding is each for each in member.shared_slips)
    is_own = not is_shared or any(each.path or each.records for each in entry.finding.evidence)
    return prompts.compact([brief | {"path": None}, is_own and [member.name, brief["path"]]])
