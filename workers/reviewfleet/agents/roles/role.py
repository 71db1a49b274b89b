"""One agent's work in one turn."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any

from reviewfleet.agents.manifest import Agent
from reviewfleet.agents.replies.reading import Unreadable, opens_with_json, read_items
from reviewfleet.agents.spec import Spec
from reviewfleet.agents.state import Review
from reviewfleet.agents.unit import Slice
from reviewfleet.checks.languages.translating import has_other_languages
from reviewfleet.errors import ReviewError
from reviewfleet.models.calls import Completion
from reviewfleet.records.digests import digest


class Role(ABC):
    closing = ""  # Said after the task and the conversation.
    aside = ""  # The part of the task that may change without the answer being asked for again.

    def __init__(self, review: Review, agent: Agent) -> None:
        self.review = review
        self.agent = agent
        self.learned: dict[str, dict[str, Any]] = {}  # What the model said of each slice, by the slice's key.
        self._form = self.form(review.spec, agent)
        self._asked: list[Slice] = []

    @staticmethod
    @abstractmethod
    def form(spec: Spec, agent: Agent) -> list[str]:
        """The paragraphs that are the same for every unit. They come first, so that providers can cache them."""

    @abstractmethod
    def data(self) -> list[str] | None:
        """The paragraphs about this unit, or None when there is nothing to ask."""

    def schema(self) -> dict[str, Any] | None:
        return None

    @abstractmethod
    def accept(self, reply: Completion, *, last_try: bool) -> None:
        """Apply the reply, or raise Unreadable and change nothing. The last try settles for a part."""

    def task(self) -> list[str] | None:
        self.review.asked[self.agent.name] = self._asked = []
        return None if (data := self.data()) is None else [*self._form, *data]

    def ask_about(self, slices: list[Slice]) -> None:
        self._asked += slices

    def has_other_languages(self, slices: Iterable[Slice]) -> bool:
        """What is said only then is no part of the form, since a new form makes English catalogues pay again."""
        codes = self.review.index.translations.languages
        return any(has_other_languages(each.shown, codes) for each in set(slices))

    def recall(self, of: Slice, about: object = None) -> Any:
        """What this agent said before of the slice, or of something in it."""
        if not of.answers or (kept := of.answers.get(self._question(about))) is None:
            return None
        if "saw" in kept and kept["saw"] != of.shown_mark:  # Other fields are withheld now.
            return None
        of.trail.recalled(self.agent.name, kept["model"])
        return kept["answer"]

    def learn(self, of: Slice, about: object, answer: Any, reply: Completion) -> None:
        if self.review.spec.keeps_answers:
            kept = {"answer": answer, "model": reply.model} | (
                {"saw": of.shown_mark} if of.shown_mark else {}
            )
            self.learned.setdefault(of.key, {})[self._question(about)] = kept

    def refuse_if_cut_off(self, reply: Completion) -> None:
        """A reply about several records fails its unit, which is then halved.

        One that was cut off after other words may be all thinking, whose opening mark was in the prompt.
        """
        if reply.cut_off and len(self._asked) > 1:
            raise ReviewError(f"{self.agent.name}'s reply about {len(self._asked)} records was cut off")
        if reply.cut_off and not opens_with_json(reply.text):
            raise Unreadable("it was cut off")

    def read_findings(self, reply: Completion, *, last_try: bool) -> list[Any]:
        self.refuse_if_cut_off(reply)
        reading, name = read_items(reply.text), self.agent.name
        items = list(reading.value)
        if items and not any(
            item.keys() & {"current_metadata", "suggested_metadata", "path"} for item in items
        ):
            raise Unreadable("its findings are not in the form asked for")
        if reading.cut_off or reply.cut_off:
            if not (last_try and items):
                raise Unreadable("it was cut off")
            self.review.trail.gap(name, f"{name}'s reply was cut off, so findings may be missing")
        self.review.was_searched = True
        return items

    def _question(self, about: object) -> str:
        return digest(self.agent.name, self._form, about, length=16)
