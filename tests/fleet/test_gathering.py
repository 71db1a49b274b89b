from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from reviewfleet.config import Price
from reviewfleet.fleet.budget import CallCost
from reviewfleet.fleet.runner.rounds.gathering import LINE_OVERHEAD, in_job_order, split, within_budget
from reviewfleet.models.metering import ReplyLimit
from reviewfleet.store.accounts import Balance
from reviewfleet.store.deferred import Call

CALLS = st.lists(st.tuples(st.integers(1, 12), st.integers(1, 900)), max_size=20).map(
    lambda rows: {
        str(at): Call(job_id=f"b-{job}", model="", fingerprint="", size=size, tokens=size)
        for at, (job, size) in enumerate(rows)
    }
)


@given(CALLS, st.integers(1, 6), st.integers(1300, 5000))
def test_a_round_is_split_only_at_a_limit(calls, most_lines, most_bytes):
    def fits(batch):
        return len(batch) <= most_lines and sum(c.size + LINE_OVERHEAD for c in batch) <= most_bytes

    parts = [list(part.values()) for part in split(calls, most_lines, most_bytes)]
    assert [call for part in parts for call in part] == list(calls.values()) and all(map(fits, parts))
    assert not any(fits([*part, following[0]]) for part, following in pairwise(parts))


@given(CALLS, st.integers(1, 50_000), st.integers(0, 10**8), st.integers(0, 4000), st.integers(0, 20_000))
def test_a_round_fits_the_budget_even_if_every_reply_fills_its_room(calls, tokens, cost, longest, to_finish):
    price, calls = Price(input=2, output=10), in_job_order(calls)
    quotes = {name: CallCost(call.tokens, ReplyLimit(""), lambda _: price) for name, call in calls.items()}
    now = Balance(max_tokens=tokens + 7, tokens=7, max_cost=cost, longest_reply=longest)
    admitted = within_budget(calls, quotes, {"": now}, lambda _: to_finish)
    assert sum(call.tokens + call.room for call in admitted.values()) <= tokens
    assert not cost or sum(2000 * call.tokens + 10_000 * call.room for call in admitted.values()) <= cost
    assert all(call.room >= max(longest, 200) for call in admitted.values())
    affordable = [name for name in calls if quotes[name].room(now)]
    assert list(admitted) == affordable[: max(len(admitted), 1)]
