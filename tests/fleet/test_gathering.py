from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from reviewfleet.fleet.runner.rounds.gathering import LINE_OVERHEAD, in_job_order, split, within_budget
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


@given(CALLS, st.integers(0, 5000), st.integers(0, 2000))
def test_a_budget_admits_the_first_jobs_whole(calls, left, to_finish):
    admitted = within_budget(in_job_order(calls), left, lambda _: to_finish)
    assert sum(call.tokens for call in admitted.values()) <= left
    last = max((int(call.job_id[2:]) for call in admitted.values()), default=0)
    assert admitted.keys() == {name for name, call in calls.items() if int(call.job_id[2:]) <= last}
