"""A filler drafts what one record lacks, and quotes its sources."""

import re
from typing import Any

from reviewfleet.agents.drafts import draft
from reviewfleet.agents.drafts.checking import checked
from reviewfleet.agents.drafts.drafting import Drafting
from reviewfleet.agents.manifest import Agent
from reviewfleet.agents.replies.reading import Unreadable, read_json
from reviewfleet.agents.roles.role import Role
from reviewfleet.agents.spec import Spec
from reviewfleet.catalogue.examples import DRAFTED
from reviewfleet.findings.grades import Untrusted
from reviewfleet.models.calls import Completion


class Fill(Role):
    review: Drafting

    @staticmethod
    def form(spec: Spec, agent: Agent) -> list[str]:
        return [draft.FORM]

    def data(self) -> list[str]:
        self.ask_about(list(self.review.slices.values()))
        return self.review.task.paragraphs()

    def schema(self) -> dict[str, Any]:
        return draft.schema()

    def accept(self, reply: Completion, *, last_try: bool) -> None:
        """A draft that fails a check is not asked for again: a second try would only look for better excuses."""
        reading = read_json(reply.text, accept=_is_answer)
        if reading.cut_off or reply.cut_off:
            raise Unreadable("it was cut off")
        task, language = self.review.task, str(reading.value.get("language")).strip().lower()
        language = language if re.fullmatch("[a-z]{2}", language) else ""
        wanted, themes = task.wanted, task.examples.listed.get("themes", [])
        drafts: dict[str, draft.Draft] = {}
        for raw in reading.value["drafts"][: 2 * len(DRAFTED)]:
            concept = str(raw.get("field")).strip().lower()
            try:
                if concept not in wanted or concept in drafts:
                    raise Untrusted("it was not asked for")
                drafts[concept] = checked(raw, wanted[concept], task.sources, themes, language)
            except Untrusted as reason:
                self.review.trail.drop(self.agent.name, raw, str(reason))
        for concept in wanted:
            task.keep(concept, drafts.get(concept), reply.model)


def _is_answer(value: Any) -> bool:
    drafts = value.get("drafts") if isinstance(value, dict) else None
    return isinstance(drafts, list) and all(isinstance(each, dict) for each in drafts)
