"""The result of a team without roles, or with `output: json`: the JSON of its last turn."""

from collections.abc import Sequence
from typing import Any

from reviewfleet.calls import Completion
from reviewfleet.errors import ReviewError
from reviewfleet.review import tasks
from reviewfleet.review.manifest import Agent
from reviewfleet.review.replies import Unreadable, read_json, without_thinking
from reviewfleet.review.roles import Converse, read_findings
from reviewfleet.review.services import UnusableReply
from reviewfleet.review.state import Remark, Review
from reviewfleet.review.turn import Turn


async def last_word(review: Review, among: Sequence[Agent]) -> tuple[Remark, Any]:
    """The last turn that one of `among` took, and its JSON. If it has none, its agent is asked once more."""
    theirs = [remark for remark in review.conversation if remark.agent in among]
    if not theirs:
        raise ReviewError("no agent that could review the record took a turn")
    said = [remark for remark in theirs if without_thinking(remark.reply.text).strip(" \n.*`") != "TERMINATE"]
    last = (said or theirs)[-1]
    try:
        return last, _read(review, last, last_try=False)
    except Unreadable as problem:
        review.trail.note(last.agent.name, f"asked again: {problem}")
        await Turn(_Restate(review, last, str(problem))).take()
    again = review.conversation[-1]
    problems = []
    for remark in (again, last):
        try:
            return remark, _read(review, remark, last_try=True)
        except Unreadable as problem:
            problems.append(str(problem))
    raise UnusableReply(last.agent, [last.turn, again.turn], problems[0])


def _read(review: Review, remark: Remark, *, last_try: bool) -> Any:
    if review.manifest.output == "findings":
        return read_findings(review, remark.agent, remark.reply, last_try=last_try)
    reading = read_json(remark.reply.text)
    if reading.cut_off or remark.reply.cut_off:
        raise Unreadable("it was cut off")
    return reading.value


class _Restate(Converse):
    def __init__(self, review: Review, last: Remark, problem: str) -> None:
        super().__init__(review, last.agent.model_copy(update={"role": None, "tools": (), "handoffs": ()}))
        self.closing = tasks.ask_again(problem)

    def accept(self, reply: Completion, *, last_try: bool) -> None:
        """`last_word` reads the reply."""
