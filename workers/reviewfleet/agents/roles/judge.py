"""What filters and annotators have in common: they answer by id, and read each distinct finding once."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

from reviewfleet.agents import prompts
from reviewfleet.agents.candidates import Candidate
from reviewfleet.agents.roles.role import Role
from reviewfleet.agents.unit import Slice
from reviewfleet.models.calls import Completion

Answer = dict[str, Any]


class Case(NamedTuple):
    owner: Slice
    entry: Candidate
    brief: dict[str, Any]


class Judge(Role):
    cases: dict[int, list[Case]]  # By the id that the agent is shown.

    @abstractmethod
    def apply(self, case: Case, answer: Answer) -> None: ...

    def gather(self, entries_of: Callable[[Slice], list[Candidate]]) -> bool:
        """Apply the answers that are known, and say whether anything is left to ask."""
        alike: dict[object, list[Case]] = {}
        for owner in self.review.slices.values():
            for entry in () if owner.error else entries_of(owner):
                case = Case(owner, entry, entry.brief())
                if (answer := self.recall(owner, case.brief)) is None:
                    alike.setdefault(_cause(case), []).append(case)
                else:
                    self._settle(case, answer)
        ids = (
            range(1, len(alike) + 1)
            if self.review.spec.is_packed
            else (each[0].entry.id for each in alike.values())
        )
        self.cases = dict(zip(ids, alike.values(), strict=True))
        cases = [case for group in alike.values() for case in group]
        if all(self.agent.name in case.entry.seen_by for case in cases):
            return False
        self.ask_about(list(dict.fromkeys(case.owner for case in cases)))
        return True

    def listing(self, title: str) -> str:
        path = self.review.shown.path
        return prompts.show_findings(
            title,
            [
                {"id": number, **first.brief, "path": path(first.owner, first.entry.finding.path)}
                | ({"times": 1 + len(others)} if others else {})
                for number, (first, *others) in self.cases.items()
            ],
        )

    def settle(self, answers: dict[int, Answer], reply: Completion) -> None:
        for number, group in self.cases.items():
            for case in group:
                if number in answers:
                    self.learn(case.owner, case.brief, answers[number], reply)
                self._settle(case, answers.get(number, {}))

    def _settle(self, case: Case, answer: Answer) -> None:
        case.entry.seen_by.add(self.agent.name)
        self.apply(case, answer)


def _cause(case: Case) -> object:
    """Equal for one slip in several places of a pack. Anything else is judged for its own record."""
    owner, entry, brief = case
    is_own = not entry.is_shared or any(each.path or each.records for each in entry.finding.evidence)
    return entry if is_own or not owner.spec.is_packed else prompts.compact(brief | {"path": None})
