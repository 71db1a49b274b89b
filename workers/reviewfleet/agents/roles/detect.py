"""A detector reads the slices, and reports what it finds in each."""

from typing import Any

from reviewfleet.agents import prompts
from reviewfleet.agents.manifest import Agent
from reviewfleet.agents.roles.role import Role
from reviewfleet.agents.shown import show
from reviewfleet.agents.spec import Spec
from reviewfleet.models.calls import Completion


class Detect(Role):
    @staticmethod
    def form(spec: Spec, agent: Agent) -> list[str]:
        exclusions = "" if spec.manifest.in_phase("filter") else spec.manifest.exclusions.describe()
        of_packs = [prompts.SEVERAL, prompts.OUTLINED if agent.reads else ""] if spec.is_packed else []
        return [prompts.detect_form(agent.gives), *of_packs, exclusions]

    def data(self) -> list[str] | None:
        unread = {}
        for name, each in self.review.slices.items():
            if (items := self.recall(each)) is None:
                unread[name] = each
            else:
                self.review.shown.add(self.agent.name, each, items)
                self.review.was_searched = True
        if not unread:
            return None
        self.ask_about(list(unread.values()))
        self._shown = show(unread, outlined=bool(self.agent.reads))
        is_foreign = self.has_other_languages(unread.values())
        return [*[prompts.OWN_LANGUAGE] * is_foreign, self._shown.text]

    def schema(self) -> dict[str, Any]:
        return prompts.detect_schema(self.agent.gives)

    def accept(self, reply: Completion, *, last_try: bool) -> None:
        name, items = self.agent.name, self.read_findings(reply, last_try=last_try)
        for each, own in self._shown.sort_out(name, items, self.review.trail, last_try=last_try).items():
            self.learn(each, None, own, reply)
            self._shown.add(name, each, own)
