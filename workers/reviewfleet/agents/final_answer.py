"""The result of a team without roles, or with `output: json`: the JSON of its last turn."""

from collections.abc import Sequence

from reviewfleet.agents import prompts
from reviewfleet.agents.manifest import Agent
from reviewfleet.agents.replies.reading import Unreadable, read_json
from reviewfleet.agents.roles.converse import Converse
from reviewfleet.agents.services import UnusableReply
from reviewfleet.agents.state import Review, Utterance
from reviewfleet.agents.turn import Turn
from reviewfleet.errors import ReviewError
from reviewfleet.findings.finding import OwnJson
from reviewfleet.models.calls import Completion


async def take_final_answer(review: Review, among: Sequence[Agent]) -> None:
    """From the last turn that one of `among` took. If it has none, its agent is asked once more."""
    theirs = [utterance for utterance in review.conversation if utterance.agent in among]
    if not theirs:
        raise ReviewError("no agent that could review the record took a turn")
    said = [utterance for utterance in theirs if utterance.text.strip(" \n.*`") != "TERMINATE"]
    last = (said or theirs)[-1]
    try:
        return _take(review, last, last_try=False)
    except Unreadable as problem:
        review.trail.note(last.agent.name, f"asked again: {problem}")
        await Turn(_Restate(review, last, str(problem))).take()

    again = review.conversation[-1]
    problems = []
    for utterance in (again, last):
        try:
            return _take(review, utterance, last_try=True)
        except Unreadable as problem:
            problems.append(str(problem))
    raise UnusableReply(last.agent, [last.turn, again.turn], problems[0])


def _take(review: Review, utterance: Utterance, *, last_try: bool) -> None:
    if review.manifest.output == "findings":
        return Converse(review, utterance.agent).add_findings(utterance.reply, last_try=last_try)
    reading = read_json(utterance.reply.text)
    if reading.cut_off or utterance.reply.cut_off:
        raise Unreadable("it was cut off")
    (only,) = review.slices.values()
    only.own_json = OwnJson(reading.value)


class _Restate(Converse):
    def __init__(self, review: Review, last: Utterance, problem: str) -> None:
        super().__init__(review, last.agent.model_copy(update={"role": None, "tools": (), "handoffs": ()}))
        self.closing = prompts.ask_again(problem)

    def accept(self, reply: Completion, *, last_try: bool) -> None:
        """`take_final_answer` reads the reply."""
