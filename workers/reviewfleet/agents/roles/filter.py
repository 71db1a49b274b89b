"""A filter keeps, drops or doubts each finding so far."""

from collections.abc import Sequence
from typing import Any

from reviewfleet.agents import prompts
from reviewfleet.agents.candidates import CHECKS_AUTHOR, Candidate, annotate
from reviewfleet.agents.doubts.questions import Question
from reviewfleet.agents.doubts.verdicts import show_questions, with_verdicts
from reviewfleet.agents.manifest import Agent
from reviewfleet.agents.replies.answers import Ruling, read_ruling
from reviewfleet.agents.replies.reading import Unreadable
from reviewfleet.agents.roles.judge import Answer, Case, Judge
from reviewfleet.agents.spec import Spec
from reviewfleet.agents.unit import Slice
from reviewfleet.catalogue.siblings import outline
from reviewfleet.findings.finding import Finding
from reviewfleet.links.places import links_in
from reviewfleet.models.calls import Completion


class Filter(Judge):
    questions: Sequence[Question] = ()  # About possible findings. They go along if there is a call.

    @staticmethod
    def form(spec: Spec, agent: Agent) -> list[str]:
        exclusions = spec.manifest.exclusions.describe()
        of_packs = [exclusions and prompts.WANTED, prompts.EXCERPTS] if spec.is_packed else []
        return [prompts.FILTER_FORM, exclusions, *of_packs, *[prompts.PAGES] * spec.links]

    def data(self) -> list[str] | None:
        if not self.gather(self._entries):
            return None
        firsts = {number: group[0] for number, group in self.cases.items()}
        self.aside = prompts.show_evidence({number: case.entry for number, case in firsts.items()})
        if self.questions:  # As an aside, so that its rulings are replayed with or without them.
            self.aside += f"\n\n{show_questions(self.questions, is_joined=True)}"
        is_foreign = self.has_other_languages(case.owner for case in firsts.values())
        return [
            *[prompts.OWN_LANGUAGE_FILTER] * is_foreign,
            *self._context(list(firsts.values())),
            self.listing("Candidates") + self.aside,
        ]

    def schema(self) -> dict[str, Any]:
        return with_verdicts(prompts.filter_schema()) if self.questions else prompts.filter_schema()

    def accept(self, reply: Completion, *, last_try: bool) -> None:
        self.refuse_if_cut_off(reply)
        if reply.cut_off:
            raise Unreadable("it was cut off")
        ruling = read_ruling(reply.text, set(self.cases))
        if not self.review.spec.is_packed:
            return self._accept_retyped(ruling, reply)
        # A bare [] is what a record would ask for, and would drop all that the others have.
        is_bare = not (ruling.keep or ruling.drop or "keep" in reply.text or "drop" in reply.text)
        if ruling.retyped or (is_bare and not last_try):
            raise Unreadable("answer by id")
        guess = {"fix": "guess", "conflicts_with": None}
        doubts = {
            at: {} if group[0].entry.author == CHECKS_AUTHOR else guess for at, group in self.cases.items()
        }
        self.settle(doubts if is_bare else self._answers(ruling), reply)

    def apply(self, case: Case, answer: Answer) -> None:
        if "drop" in answer:
            case.owner.candidates.remove(case.entry, self.agent.name, answer["drop"])
        elif answer:
            case.owner.candidates.doubt(case.entry, self.agent.name, answer["fix"], answer["conflicts_with"])

    def _entries(self, owner: Slice) -> list[Candidate]:
        owner.candidates.remove_excluded(self.agent.name)
        return owner.candidates.entries()

    def _context(self, cases: list[Case]) -> list[str]:
        """A lone record is shown whole. Of a pack only openings are, and a rule's finding brings its own evidence."""
        review = self.review
        if not review.spec.is_packed:
            is_wanted = review.manifest.exclusions.describe() and any(case.entry.is_wanted for case in cases)
            return [prompts.WANTED if is_wanted else "", review.shown.text]
        owners = {case.owner for case in cases if case.entry.author != CHECKS_AUTHOR}
        shown = {name: each.shown for name, each in review.slices.items() if each in owners}
        links = {
            name: [link.address for link in links_in(record)]
            for name, record in shown.items()
            if review.pages
        }
        return [
            prompts.show_openings({name: outline(each) for name, each in shown.items()}),
            prompts.show_links(links),
        ]

    def _answers(self, ruling: Ruling, also_kept: frozenset[int] = frozenset()) -> dict[int, Answer]:
        answers: dict[int, Answer] = {number: {} for number in self.cases}
        for number, (first, *_) in self.cases.items():
            if number in ruling.drop or (
                ruling.keep is not None and number not in {*ruling.keep, *also_kept}
            ):
                answers[number] = {"drop": ruling.drop.get(number, f"not kept by {self.agent.name}")}
            elif doubt := ruling.doubts.get(number):
                other, path = self.review.shown.locate(doubt.conflicts_with)
                is_own = doubt.conflicts_with and other in (None, first.owner)
                answers[number] = {"fix": doubt.fix, "conflicts_with": path if is_own else None}
        return answers

    def _accept_retyped(self, ruling: Ruling, reply: Completion) -> None:
        """ai4data's critics write out the findings that they keep, and may add some."""
        name, (candidates,) = self.agent.name, (each.candidates for each in self.review.slices.values())
        retyped = candidates.verified(name, ruling.retyped)
        if ruling.retyped and not (retyped or ruling.keep):
            raise Unreadable("none of its findings matches the record; answer by id")
        kept: set[int] = set()
        new: list[Finding] = []
        for finding in retyped:
            if same := candidates.find(finding):
                kept.add(same.id)
                annotate(same.finding, finding.category, finding.severity)
            else:
                new.append(finding)
        self.settle(self._answers(ruling, frozenset(kept)), reply)
        candidates.add(name, new, seen_by=frozenset({name}))
        candidates.remove_excluded(name)
