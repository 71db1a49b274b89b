"""The result of a team without roles, or with `output: json`: the JSON of its last turn."""

from typing import Any

from reviewfleet.calls import Completion
from reviewfleet.errors import ReviewError
from reviewfleet.review import tasks
from reviewfleet.review.replies import Unreadable, read_json, without_thinking
from reviewfleet.review.roles import Converse, read_findings
from reviewfleet.review.services import UnusableReply
from reviewfleet.review.state import Remark, Review
from reviewfleet.review.turn import Turn


async def last_word(review: Review) -> tuple[Remark, Any]:
    """The last turn and its JSON. If it has none, its agent is asked once more."""
    said = [
        remark
        for remark in review.conversation
        if without_thinking(remark.text).strip(" \n.*`") != "TERMINATE"
    ]
    if not review.conversation:
        raise ReviewError("no agent took a turn")
    last = (said or review.conversation)[-1]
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
        return read_findings(review, remark.agent, remark.text, last_try=last_try)
    reading = read_json(remark.text)
    if reading.cut_off:
        raise Unreadable("it was cut off")
    return reading.value


class _Restate(Converse):
    def __init__(self, review: Review, last: Remark, problem: str) -> None:
        super().__init__(review, last.agent.model_copy(update={"role": None, "tools": (), "handoffs": ()}))
        self.closing = tasks.ask_again(problem)

    def accept(self, reply: Completion, *, last_try: bool) -> None:
        """`last_word` reads the reply."""
