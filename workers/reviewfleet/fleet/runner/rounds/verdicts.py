"""What becomes of each call of a round that has ended: an answer for its job, or another try. Pure."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from reviewfleet.calls import Completion
from reviewfleet.errors import Fault, ModelError
from reviewfleet.models.batches import Answers
from reviewfleet.models.faults import CallFailed, Cause
from reviewfleet.models.model import Model
from reviewfleet.store.deferred import Answer, Call, Lessons, Round

MAX_TRIES = 3
NOT_RUN = CallFailed(Cause.SERVER, "its batch ended without an answer to this call")

Json = dict[str, Any]


@dataclass
class Verdicts:
    lessons: Lessons
    answers: dict[str, Answer] = field(default_factory=dict)
    again: dict[str, Call] = field(default_factory=dict)
    why_again: str = ""
    setup_error: ModelError | None = None


def as_sent(sent: Round, name: str, body: Json) -> Json:
    return body | sent.changes.get(_kind(body), {}) | sent.calls[name].changes


def judge(
    sent: Round, answers: Answers, bodies: Mapping[str, Json], model: Model, lessons: Lessons
) -> Verdicts:
    """`bodies` are those of the calls that failed and are still stored."""
    verdicts = Verdicts(lessons)
    for name, call in sent.calls.items():
        answer = answers.get(sent.name + name, NOT_RUN)
        if isinstance(answer, Completion):
            answer.model, answer.batched = sent.label, True
            answer.signed_by = sent.fingerprint if answer.signed else ""
            verdicts.answers[name] = Answer(completion=answer.model_dump(exclude_defaults=True))
        elif name in bodies:
            _judge_failure(verdicts, sent, name, call, answer, as_sent(sent, name, bodies[name]), model)
    return verdicts


def _judge_failure(
    verdicts: Verdicts, sent: Round, name: str, call: Call, failure: CallFailed, body: Json, model: Model
) -> None:
    error, lessons = model.batches.explain(failure), verdicts.lessons
    if changes := model.batches.changes(failure, body):
        if failure.cause is Cause.OFF_SCHEMA:  # It is about one reply, so nothing is learnt.
            call = call.model_copy(update={"changes": call.changes | changes})
        else:
            lessons.changes.setdefault(_kind(body), {}).update(changes)
        why = f"{model.label} wants another `{'` and `'.join(changes)}`. Its configuration can say so at once"
    elif failure.cause is Cause.QUEUE_FULL and len(sent.calls) > 1:
        lessons.most_calls = len(sent.calls) // 2
        why = f"{model.label} has no room for so many tokens, so rounds now hold {lessons.most_calls:,} calls"
    elif error.fault == Fault.SETUP:
        verdicts.setup_error = error
        return
    elif error.fault != Fault.RECORD and call.tries + 1 < MAX_TRIES:
        call, why = call.model_copy(update={"tries": call.tries + 1}), str(error)
    else:
        tries = "" if error.fault == Fault.RECORD else f"gave up after {MAX_TRIES} rounds: "
        verdicts.answers[name] = Answer(error=f"{tries}{error}", fault=error.fault)
        return
    verdicts.again[name], verdicts.why_again = call, why


def _kind(body: Json) -> str:
    return "tools" if body.get("tools") else "plain"
