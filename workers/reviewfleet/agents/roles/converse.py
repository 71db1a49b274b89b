"""An agent with no role sees the whole conversation, and may say anything."""

from contextlib import suppress

from reviewfleet.agents import prompts
from reviewfleet.agents.manifest import Agent
from reviewfleet.agents.replies.reading import Unreadable
from reviewfleet.agents.roles.role import Role
from reviewfleet.agents.spec import Spec
from reviewfleet.models.calls import Completion


class Converse(Role):
    @staticmethod
    def form(spec: Spec, agent: Agent) -> list[str]:
        if spec.manifest.output == "json":
            return [prompts.JSON_ONLY]
        several = prompts.SEVERAL if spec.is_packed else ""
        return [prompts.STANDARD_SCHEMA, several, spec.manifest.exclusions.describe()]

    def data(self) -> list[str]:
        review, shown = self.review, self.review.shown
        self.ask_about(list(review.slices.values()))
        so_far = [
            {"id": entry.id, **entry.brief(), "path": shown.path(each, entry.finding.path)}
            for each in review.slices.values()
            for entry in each.candidates.entries()
        ]
        is_listed = so_far and review.manifest.output == "findings"
        return [shown.text, prompts.show_findings("Findings so far", so_far) if is_listed else ""]

    def accept(self, reply: Completion, *, last_try: bool) -> None:
        name = self.agent.name
        if not self.review.manifest.has_roles:
            return  # Only the last turn counts, and which one that is shows at the end.
        if reply.cut_off and not last_try:
            raise Unreadable("it was cut off")
        if reply.cut_off:
            self.review.trail.gap(name, f"{name}'s reply was cut off, so findings may be missing")
        with suppress(Unreadable):
            self.add_findings(reply, last_try=True)

    def add_findings(self, reply: Completion, *, last_try: bool) -> None:
        name, shown, items = self.agent.name, self.review.shown, self.read_findings(reply, last_try=last_try)
        for each, own in shown.sort_out(name, items, self.review.trail, last_try=last_try).items():
            shown.add(name, each, own)
