"""Which calls go into the next round, and as which batches. Pure."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import groupby
from operator import add

from reviewfleet.fleet.budget import CallCost
from reviewfleet.models.metering import ReplyLimit
from reviewfleet.models.model import Model
from reviewfleet.models.pricing import price_of
from reviewfleet.store.accounts import Balance
from reviewfleet.store.deferred import Call, Lessons

LINE_OVERHEAD = 400  # Bytes around a body, and room for changes to it.


def in_job_order(calls: Mapping[str, Call]) -> dict[str, Call]:
    def place(name: str) -> tuple[list[int], str, str]:
        job_id = calls[name].job_id
        return [int(number) for number in re.findall(r"\d+", job_id.partition("-")[2])], job_id, name

    return {name: calls[name] for name in sorted(calls, key=place)}


def limit_of(model: Model, lessons: Lessons, call: Call | None = None) -> ReplyLimit:
    limit = replace(model.batches.reply_limit, **lessons.reply_limit)
    return replace(limit, most=min(limit.most, call.most_room)) if call and call.most_room else limit


def quote_of(call: Call, model: Model, lessons: Lessons) -> CallCost:
    return CallCost(
        call.tokens, limit_of(model, lessons, call), partial(price_of, model.config), batched=True
    )


def within_budget(
    calls: Mapping[str, Call],
    quotes: Mapping[str, CallCost],
    balances: Mapping[str, Balance],
    to_finish: Callable[[str], int],
) -> dict[str, Call]:
    """The first calls, each with its room. Even if every reply fills that, the budget pays for them all.

    A job also sets aside the tokens that it needs `to_finish`, so that the budget buys results.
    `quotes` are by call, and `balances` by model.
    """
    admitted: dict[str, Call] = {}
    tokens = cost = 0
    for job_id, own in groupby(calls.items(), key=lambda pair: pair[1].job_id):
        before = tokens, cost
        for name, call in own:
            quote, now = quotes[name], balances[call.model]
            if not quote.room(now):
                continue  # No round could pay for it.
            room = quote.room(replace(now, tokens=now.tokens + tokens, cost=now.cost + cost))
            if admitted and room < quote.wanted_room(now):
                return admitted  # The next round will have what these replies leave.
            admitted[name] = call.model_copy(update={"room": room})
            tokens, cost = map(add, (tokens, cost), quote.at_most(now, room))
        if (reserved := tokens - before[0]) and (more := to_finish(job_id) - reserved) > 0:
            tokens, cost = tokens + more, cost + (cost - before[1]) * more // reserved
    return admitted


def split(calls: Mapping[str, Call], most_lines: int, most_bytes: int) -> Iterator[dict[str, Call]]:
    batch: dict[str, Call] = {}
    size = 0
    for name, call in calls.items():
        if batch and (len(batch) == most_lines or size + call.size + LINE_OVERHEAD > most_bytes):
            yield batch
            batch, size = {}, 0
        batch[name] = call
        size += call.size + LINE_OVERHEAD
    if batch:
        yield batch
