"""What becomes of each call of a round that has ended: an answer for its job, or another try. Pure."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from reviewfleet.errors import Fault, ModelError
from reviewfleet.fleet.runner.rounds.gathering import limit_of, quote_of
from reviewfleet.models.batches import Answers
from reviewfleet.models.calls import Completion
from reviewfleet.models.faults import CallFailed, Cause
from reviewfleet.models.metering import ReplyLimit
from reviewfleet.models.model import Model
from reviewfleet.store.accounts import Balance, Charge
from reviewfleet.store.deferred import Answer, Call, Lessons, Round
from reviewfleet.store.views import batch_of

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
    call = sent.calls[name]
    bound = ReplyLimit(sent.reply_option).options(call.room) if call.room else {}
    return body | sent.changes.get(_kind(body), {}) | call.changes | bound


def charges(sent: Round, answers: Answers, model: Model, balance: Balance) -> Iterator[Charge]:
    """Every line that the provider ran, whatever becomes of its answer. Each time, they come in one order."""
    unknown = Call(
        job_id=batch_of(next(iter(sent.calls.values())).job_id), model="", fingerprint="", size=0, tokens=0
    )
    for number, (line, outcome) in enumerate(sorted(answers.items()), 1):
        call = sent.calls.get(line.removeprefix(sent.name), unknown)  # Redis may have lost it.
        quote = quote_of(call, model, Lessons())
        usage, taught = quote.usage(balance, call.room, outcome), quote.lessons(call.room, outcome)
        yield Charge(call.job_id, sent.fingerprint, usage, "", *taught, source=sent.name, number=number)


def judge(
    sent: Round, answers: Answers, bodies: Mapping[str, Json], model: Model, lessons: Lessons
) -> Verdicts:
    """`bodies` are those of the calls that failed and are still stored."""
    verdicts, lessons_then = Verdicts(lessons), lessons.model_copy(deep=True)
    for name, call in sent.calls.items():
        answer = answers.get(sent.name + name, NOT_RUN)
        if call.room and limit_of(model, lessons_then, call).cut_short(answer, call.room):
            verdicts.again[name], verdicts.why_again = call, "a reply needs more room than the budget gave it"
        elif isinstance(answer, Completion):
            answer.model, answer.batched = sent.label, True
            answer.signed_by = sent.fingerprint if answer.signed else ""
            verdicts.answers[name] = Answer(
                completion=answer.model_dump(exclude_defaults=True), is_counted=True
            )
        elif name in bodies:
            _judge_failure(verdicts, sent, name, call, answer, as_sent(sent, name, bodies[name]), model)
    return verdicts


def _judge_failure(
    verdicts: Verdicts, sent: Round, name: str, call: Call, failure: CallFailed, body: Json, model: Model
) -> None:
    error, lessons = model.batches.explain(failure), verdicts.lessons
    limit = replace(limit_of(model, lessons), option=sent.reply_option)
    if call.room and (lower := limit.after(failure, call.room)):
        if failure.cause is Cause.TOO_LONG:  # It is about one prompt, so nothing is learnt.
            call = call.model_copy(update={"most_room": lower.most})
        else:
            lessons.reply_limit |= {"option": lower.option, "most": min(lower.most, limit.most)}
        why = f"{model.label} wants another `{lower.option}`. Its configuration can say so at once"
    elif changes := model.batches.changes(failure, body):
        if failure.cause is Cause.OFF_SCHEMA:  # It is about one reply, so nothing is learnt.
            call = call.model_copy(update={"changes": call.changes | changes})
        else:
            lessons.changes.setdefault(_kind(body), {}).update(changes)
        why = f"{model.label} wants another `{'` and `'.join(changes)}`. Its configuration can say so at once"
    elif failure.cause is Cause.QUEUE_FULL and len(sent.calls) > 1:
        why = halve(sent, lessons)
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


def halve(sent: Round, lessons: Lessons) -> str:
    lessons.most_calls = len(sent.calls) // 2
    return f"{sent.label} has no room for so many tokens, so rounds now hold {lessons.most_calls:,} calls"


def _kind(body: Json) -> str:
    return "tools" if body.get("tools") else "plain"
