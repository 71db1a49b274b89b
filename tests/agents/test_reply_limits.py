"""A model that repeats itself is stopped at a stated limit, and never looks like a clean review."""

import pytest

from reviewfleet.agents.replies.reading import Unreadable, read_items, says_terminate
from reviewfleet.findings.cosmetic import TEXT_KINDS, kinds_between
from reviewfleet.findings.grades import Untrusted
from reviewfleet.findings.proposal import split_paths, within_limits
from reviewfleet.findings.verify import verify
from reviewfleet.models.calls import MAX_REPLY
from team import finding, playing, record


def raw(current, suggested, path="text", issue="It is wrong."):
    return {"detected_issue": issue, "path": path, "current": current, "suggested": suggested}


@pytest.mark.parametrize(
    ("reply", "problem"),
    [
        ("[1] " * 5_001, "more than 5,000 separate brackets"),
        ("[" + "1," * 25_000 + "]", "more than 25,000 JSON values"),
        ('{"a" ' + "[]" * 25_000, "more than 25,000 JSON values"),
        (" " * MAX_REPLY, "longer than 500,000 characters"),
    ],
    ids=["brackets", "values", "broken", "length"],
)
def test_a_reply_past_a_limit_is_unreadable(reply, problem):
    with pytest.raises(Unreadable, match=problem):
        read_items(f"{reply}\n[]")
    assert not says_terminate(f"{reply}\nTERMINATE")


def test_findings_are_counted_by_their_field_however_its_path_is_spelt():
    fields = {"text": "a", "other": "b"}
    items = [raw("a", "c", path) for path in ("text", "$.text", "/text") * 40]
    last = [raw("b", "c", "other"), {"id": 1, "severity": 2}]
    assert within_limits(items + last, fields) == items[:100] + last
    assert len(within_limits([raw("a", "b", f"k{n}") for n in range(1_001)], fields)) == 1_000
    assert len(within_limits([raw("a … b", "a … c")] * 60, fields)) == 50


def test_a_finding_that_would_multiply_its_work_is_refused():
    fields = {"text": "a word " * 1_000}
    with pytest.raises(Untrusted, match="more than 20 separate passages"):
        verify(raw("word … " * 21, "ward … " * 21), fields)
    with pytest.raises(Untrusted, match="too long to put in every place"):
        verify(raw("word", "x" * 1_000, issue="Wrong everywhere."), fields)
    wide = {"detected_issue": "Wrong.", "suggested_metadata": {f"k{n}": "a" for n in range(101)}}
    with pytest.raises(Untrusted, match="more than 100 key paths"):
        verify(*split_paths(wide), fields)
    found = verify(raw("word", "ward", issue="Wrong everywhere. " * 1_000), fields)
    assert (found.suggested, len(found.issue)) == ("a ward " * 1_000, 5_001)


def test_a_difference_in_a_long_text_is_judged_as_in_a_short_one():
    around = "Some <b>words</b> here. " * 100
    for new, kinds in [("The rain", ["capitalisation"]), ("the ruin", None)]:
        assert kinds_between(f"{around}the rain {around}", f"{around}{new} {around}", TEXT_KINDS) == kinds


def test_findings_past_the_limit_make_the_result_partial(review, model):
    model.script = playing(primary=[finding()] * 101)
    job = review(record())
    assert job.partial
    assert [list(found["current_metadata"]) for found in job.result] == [["unit"]]
    assert any("more than 100 in one field" in event.get("text", "") for event in job.trail)
