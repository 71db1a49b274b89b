"""The filler's work on one record. It has its own runtime and gate, so it can reach no other record's pages."""

import json
from collections.abc import Mapping

from reviewfleet.agents.drafts.sources import MAX_PAGES, RECORD, Screen, Source
from reviewfleet.agents.drafts.task import Task
from reviewfleet.agents.manifest import Agent
from reviewfleet.agents.services import Host
from reviewfleet.agents.state import Review
from reviewfleet.agents.tools.builtin import BuiltinTools
from reviewfleet.agents.tools.fetch import FETCH
from reviewfleet.agents.tools.toolbox import Toolbox
from reviewfleet.agents.unit import Slice, Unit
from reviewfleet.links.addresses import shown
from reviewfleet.links.answer import Answer
from reviewfleet.links.places import links_in
from reviewfleet.links.verdicts import judge
from reviewfleet.models.calls import ToolCall

MAX_TABLES, MAX_COLUMNS = 4, 60


class Drafting(Review):
    def __init__(self, task: Task, unit: Unit, host: Host, filler: Agent) -> None:
        of = task.slice
        super().__init__(
            Unit([Slice(of.record, of.spec, trail=of.trail)], of.spec, unit.index, of.trail), host, [filler]
        )
        self.task = task
        self._filler = filler
        self._is_reading_pages = False

    def next_turn(self, name: str) -> str:
        """The records of a pack share a journal, and keep their steps when it is halved."""
        return f"{super().next_turn(name)}{self.task.slice.draft_key[:12]}/"

    def builtin_tools(self) -> BuiltinTools:
        record = self.task.sources[RECORD].shown
        return BuiltinTools(record, self.spec.known_words, self.index, self.manifest.withheld)

    def tools_of(self, agent: Agent) -> list[str]:
        """The model is not offered `fetch`. Its pages are read for it, so that they can be screened first."""
        return [FETCH] if self._is_reading_pages else super().tools_of(agent)

    async def read_links(self, answers: Mapping[str, Answer]) -> None:
        """Add the columns of the record's tables, and the text of its first pages, to the sources."""
        of, described = self.task.slice, self.task.described
        screen = Screen(of.record, of.shown, self.manifest.withheld)
        landing = {each.steps for each in described.values("landing_page")}
        others = {
            each.steps for concept in ("licence", "publisher", "rights") for each in described.values(concept)
        }
        links = sorted(links_in(of.shown), key=lambda link: (link.steps not in landing, not link.is_whole))
        alive = {
            link.address: answer.last.content
            for link in links
            if link.steps not in others and (answer := answers.get(link.address)) and _is_alive(answer)
        }
        found: list[Source] = []
        pages = [address for address, content in alive.items() if content.kind in ("html", "text")]
        for number, address in enumerate(pages[:MAX_PAGES] if self.pages else (), 1):
            found += screen.page_source(shown(address), text=await self._fetch(number, address))
        for address in [address for address, content in alive.items() if content.columns][:MAX_TABLES]:
            found += screen.page_source(
                shown(address), columns=", ".join(alive[address].columns[:MAX_COLUMNS])
            )
        self.task.sources.update({f"p{number}": each for number, each in enumerate(found, 1)})

    async def _fetch(self, number: int, address: str) -> str:
        """Through the gate and the journal, as a model's own call would go."""
        self._is_reading_pages = True
        toolbox = Toolbox(self, self._filler.model_copy(update={"tools": ()}), {})
        self._is_reading_pages = False
        step = f"{self._filler.name}/page/{self.task.slice.draft_key[:12]}/{number}"
        result = await toolbox.run(
            step, ToolCall(id=step, name=FETCH, arguments=json.dumps({"url": address}))
        )
        return "" if result.is_error else str(json.loads(result.content).get("untrusted_text", ""))


def _is_alive(answer: Answer) -> bool:
    return judge(answer).state in ("alive", "moved") and answer.last.status == 200
