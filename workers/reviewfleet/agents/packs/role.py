"""What the roles have in common in a pack: each answer is kept with its record, and never asked for twice."""

from typing import Any

from reviewfleet.agents.manifest import Agent
from reviewfleet.agents.packs.state import Member, PackReview
from reviewfleet.agents.roles import Role
from reviewfleet.records.digests import digest


class PackRole(Role):
    def __init__(self, review: PackReview, agent: Agent) -> None:
        super().__init__(review, agent)
        self.pack = review
        self.form: list[str] = []  # The fixed part of the task.
        self.learned: dict[str, dict[str, Any]] = {}  # By the key of each record.

    def question(self, about: object = None) -> str:
        return digest(self.agent.name, self.form, about, length=16)

    def recall(self, member: Member, question: str) -> Any:
        if (kept := member.answers.get(question)) is None:
            return None
        member.trail.recalled(self.agent.name, kept["model"])
        return kept["answer"]

    def ask_about(self, members: list[Member]) -> None:
        self.pack.asked[self.agent.name] = members
        for member in members:
            member.was_asked = True

    def learn(self, member: Member, question: str, answer: Any, model: str) -> None:
        self.learned.setdefault(member.key, {})[question] = {"answer": answer, "model": model}
