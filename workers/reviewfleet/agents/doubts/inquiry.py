"""One unit's share in a batch's questions. It asks those that it meets first, and takes the others' answers."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from functools import cached_property
from itertools import groupby

from autogen_core.models import SystemMessage, UserMessage

from reviewfleet.agents import prompts
from reviewfleet.agents.doubts.questions import Doubt, Question, doubts_in, gives_orders
from reviewfleet.agents.doubts.verdicts import (
    MOST_ALONE,
    MOST_JOINED,
    Verdict,
    apply,
    read_verdicts,
    show_questions,
    with_verdicts,
)
from reviewfleet.agents.manifest import Agent
from reviewfleet.agents.replies.reading import Unreadable
from reviewfleet.agents.roles.filter import Filter
from reviewfleet.agents.roles.role import Role
from reviewfleet.agents.services import QUESTIONS, Docket, Host
from reviewfleet.agents.state import Review
from reviewfleet.agents.tools.builtin import BUILTIN_TOOLS
from reviewfleet.agents.trail import Step
from reviewfleet.agents.unit import Unit
from reviewfleet.errors import AskedElsewhere, ModelError, Unavailable
from reviewfleet.models.calls import Completion, Prompt
from reviewfleet.records.digests import digest


class Inquiry:
    def __init__(self, review: Review, docket: Docket) -> None:
        self._review = review
        self._docket = docket
        self._critic = review.manifest.confirmer
        self._verdicts: dict[str, Verdict] = {}
        self._own: list[Question] = []  # This unit must ask these.
        self._awaited = ""  # Another unit, which is asking some of the rest.

    @asynccontextmanager
    async def joining(self, role: Role) -> AsyncIterator[None]:
        """Around a turn. If the filter makes a call in it, the questions go along."""
        review, said = self._review, len(self._review.conversation)
        if not (isinstance(role, Filter) and role.agent == self._critic and self._can_join(role.agent)):
            yield
            return
        await self._exchange()
        role.questions = self._own[:MOST_JOINED]
        yield
        if role.questions and (
            spoken := [each for each in review.conversation[said:] if each.agent == role.agent]
        ):
            calls = (each for each in reversed(review.trail.events) if each["event"] == "call")
            # A replayed reply may be from before these questions, and what it leaves out is then still to ask.
            was_put = not next(each for each in calls if each["agent"] == role.agent.name)["replayed"]
            with suppress(Unreadable):
                await self._settle(role.questions, spoken[-1].reply, was_put=was_put)

    async def finish(self) -> None:
        """Raises AskedElsewhere only once its own questions are answered, so no two units wait for each other."""
        if not (self._critic and self._doubts):
            return
        await self._exchange()
        while questions := self._own[:MOST_ALONE]:
            try:
                await self._settle(questions, await self._ask(self._critic, questions), was_put=True)
            except (Unavailable, ModelError, Unreadable) as trouble:
                why = (
                    f"its reply can't be used: {trouble}" if isinstance(trouble, Unreadable) else str(trouble)
                )
                await self._exchange({each.key: Verdict("unanswered", why) for each in questions})
        if self._awaited:
            raise AskedElsewhere(self._awaited)
        for _, doubts in groupby(self._doubts, key=lambda each: id(each.finding)):
            apply(list(doubts), self._verdicts, self._critic.name)

    @cached_property
    def _doubts(self) -> list[Doubt]:
        return [doubt for each in self._review.slices.values() if not each.error for doubt in doubts_in(each)]

    def _can_join(self, critic: Agent) -> bool:
        """Not where a page, a tool's result or a record's orders could stand beside the questions."""
        review = self._review
        is_screened = set(review.tools_of(critic)) <= set(BUILTIN_TOOLS)
        return is_screened and bool(self._doubts) and not any(map(gives_orders, review.slices.values()))

    async def _ask(self, critic: Agent, questions: Sequence[Question]) -> Completion:
        """It is no turn of the team: others don't hear it, and a bad reply doesn't count against the agent's breaker."""
        review, text = self._review, show_questions(questions, is_joined=False)
        if review.spec.instructions:
            text += "\n\n" + prompts.priority_instructions("the curator", review.spec.instructions)
        messages = (SystemMessage(content=critic.system_message), UserMessage(content=text, source="user"))
        # The journal knows the call by its questions' keys, since their lines hold counts.
        prompt = Prompt(messages, schema=with_verdicts({}), aside="\n".join(each.line for each in questions))
        step = f"{QUESTIONS}/{critic.name}/{digest([each.key for each in questions], length=12)}"
        owners = (each.owner for each in self._doubts if each.question in questions)
        review.asked[critic.name] = list(dict.fromkeys(owners))
        with review.trail.during(Step("turn", critic.name)):
            return await review.ask(step, critic, prompt, lambda: review.guards.admit(critic))

    async def _settle(self, questions: Sequence[Question], reply: Completion, *, was_put: bool) -> None:
        passed_over = Verdict("unsure", "it gave no verdict", model=reply.model)
        verdicts = {each.key: passed_over for each in questions if was_put} | read_verdicts(reply, questions)
        await self._exchange(verdicts, is_lasting=not reply.fallback_for)

    async def _exchange(
        self, given: Mapping[str, Verdict] | None = None, *, is_lasting: bool = False
    ) -> None:
        firsts: dict[str, Question] = {}
        for each in self._doubts:
            if each.question.key not in self._verdicts:
                firsts.setdefault(each.question.key, each.question)
        if not firsts:
            return
        standing = await self._docket(
            {key: each.cause for key, each in firsts.items()},
            {key: each.to_json() for key, each in (given or {}).items()},
            is_lasting,
        )
        self._verdicts |= {key: Verdict.from_json(each) for key, each in standing.verdicts.items()}
        self._own, self._awaited = [firsts[key] for key in standing.own], standing.awaited


async def inquire_alone(unit: Unit, host: Host) -> None:
    """For the unit that joins a large record's parts, in which the team has no turn."""
    if (critic := unit.spec.manifest.confirmer) and any(each.candidates.doubtful() for each in unit.open):
        await Inquiry(Review(unit, host, [critic]), host.docket).finish()
