import contextlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewfleet.agents.replies.reading import (
    Unreadable,
    read_items,
    read_json,
    says_terminate,
    without_thinking,
)

FINDINGS = [
    {
        "detected_issue": 'It says "TERMINATE" [sic] </think> ```',
        "path": "a[0]",
        "current": [],
        "suggested": None,
    },
    {"detected_issue": "It's wrong.", "path": "b", "current": "x\ny", "suggested": True},
]
ANSWER = json.dumps(FINDINGS)
FIRST, SECOND = map(json.dumps, FINDINGS)
DRAFT = '[{"detected_issue": "draft"}]'
TEXTS = st.text(max_size=8) | st.sampled_from(["</think>", "<think>", "```", "[]", "\nTERMINATE\n", '"]'])
ITEMS = st.lists(
    st.fixed_dictionaries({"detected_issue": TEXTS, "current": st.lists(TEXTS, max_size=2)}),
    min_size=1,
    max_size=3,
)


@pytest.mark.parametrize(
    "reply",
    [
        ANSWER,
        f"```json\n{json.dumps(FINDINGS, indent=2)}\n```\nTERMINATE",
        f"Here they are: {ANSWER} I hope that helps [1].",
        f"<think>Look at [0] and {{this. Draft:\n{DRAFT}\n</think>\n{ANSWER}",
        f"Look at [0]. Draft:\n{DRAFT}\n</think>{ANSWER}",
        f'Draft: [{{"detected_issue": "dr\n</think>\n{ANSWER}',
        f"Values in [0, 1) and the ['90s] look odd.\n{ANSWER}",
        f'The field {{"name": ...}} is off.\n{ANSWER}',
        f"{ANSWER}\n\nI left out tags[0], which was [] (see [1]).",
        f"```json\n{DRAFT}\n```\nOn reflection:\n```json\n{ANSWER}\n```",
        f'{{"anything": {ANSWER}}}',
        f'{{"result": {{"findings": {ANSWER}, "notes": []}}}}',
        f"{FIRST}\n{SECOND}",
        f"1. {FIRST}\n2. {SECOND}",
        f"[{FIRST}, // the first\n{SECOND},]",
        ANSWER.replace("\\n", "\n"),
        repr(FINDINGS),
    ],
)
def test_findings_are_read_however_they_are_dressed(reply):
    reading = read_items(reply)
    assert (reading.value, reading.cut_off) == (FINDINGS, False)


@pytest.mark.parametrize(
    "reply",
    [
        "[]",
        "[ ]",
        "```json\n[]\n```",
        "[] TERMINATE",
        "[]\nI cannot find any errors.",
        "No issues found: []",
        "[] (no issues found)",
        '{"findings": []}',
        'The record is fine. {"findings": []}',
        '{"findings": [], "summary": "Fine."}',
        f"<think>{DRAFT}</think>[]",
    ],
)
def test_an_explicitly_empty_list_is_a_clean_record(reply):
    assert read_items(reply).value == []


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "TERMINATE",
        "The record looks fine.",
        "{}",
        "[{}]",
        "[[]]",
        "I can't help with that.\n[]",
        '{"error": "overloaded"}',
        '{"error": "overloaded", "findings": []}',
        '{"errors": [{"message": "overloaded"}]}',
        '[{"id": "req-1", "error": "overloaded"}]',
        '{"title": "Rain", "tags": []}',
        '{"series": {"topics": [{"id": 1, "name": "Rain"}]}}',
        "The tags are [] in this record.",
        "If nothing is wrong I should return []",
        "The record has\ntags: []",
        "[ ] check the title",
        "As shown in [1], it is fine.",
        "<think>I would say\n[]\n",
        f"<think>{ANSWER}</think>",
        '[{"detected_issue": "x", "current":\n[]\n',
        '[{"detected_issue": oops, "current":\n[]\n}]',
        '[{detected_issue: "x", current:\n[]\n}]',
        '{"findings": [], "summary": "The rec',
        '{"detected_issue": "x", "current": [1], "sugg',
        f"{ANSWER}\nOtherwise:\n[]",
        f'{FIRST}\n{{"detected_issue": oops}}\n{SECOND}',
        '[{"detected_issue": "x", "suggested": NaN}]',
        '[{"detected_issue": "x", "suggested": 1e999}]',
        '[{"detected_issue": "\\ud83d"}]',
    ],
)
def test_a_review_that_did_not_happen_never_looks_clean(reply):
    with pytest.raises(Unreadable, match="the reply"):
        read_items(reply)


@pytest.mark.parametrize("opening", [f"[{FIRST}, ", f'```json\n{{"findings": [{FIRST}, ', f"{FIRST}\n"])
def test_complete_findings_are_salvaged_from_a_cut_off_reply(opening):
    reading = read_items(opening + SECOND[:-8])
    assert (reading.value, reading.cut_off) == (FINDINGS[:1], True)


def test_the_caller_says_which_json_is_the_answer():
    assert read_json('{"keep": [1]}\n{"other": 2}', lambda value: "keep" in value).value == {"keep": [1]}


def test_a_citation_is_not_an_answer():
    with pytest.raises(Unreadable):
        read_json("As shown in [1], it is fine.")


@given(
    ITEMS,
    st.sampled_from([json.dumps, repr]),
    st.sampled_from(["{}", "a [b\n</think>\n```\n{}\n```\nSee [1]."]),
)
def test_no_text_in_a_finding_disturbs_the_reading(items, write, layout):
    reply = layout.format(write(items))
    assert read_items(reply).value == items
    assert not says_terminate(reply)


@given(ITEMS, st.data())
def test_a_reply_cut_anywhere_gives_whole_findings_or_none(items, data):
    text = json.dumps({"findings": items}, indent=data.draw(st.sampled_from([None, 1])))
    with contextlib.suppress(Unreadable):
        reading = read_items(text[: data.draw(st.integers(0, len(text) - 1))])
        assert reading.cut_off
        assert reading.value
        assert reading.value == items[: len(reading.value)]


@given(
    st.lists(st.sampled_from([*"[]{}\"':,\\\n1", "NaN", "\\ud800", "<think>", "</think>", "```"])).map(
        "".join
    )
)
def test_any_reply_gives_strict_json_or_a_reason(reply):
    with contextlib.suppress(Unreadable):
        json.dumps(read_json(reply).value, allow_nan=False, ensure_ascii=False).encode()


@pytest.mark.parametrize(
    "unit",
    [
        "[",
        "{",
        '{"a":',
        "[1,",
        "['",
        '["]',
        "[] ",
        "[x ",
        "[//]",
        "<think>",
        '["</think>',
        " ",
        "\n",
        "“",
        "`",
    ],
)
def test_a_hostile_reply_hangs_nothing_and_gives_no_finding(unit):
    """At this length, reading it again from each character would run into the test's timeout."""
    reply = f"x{unit * (100_000 // len(unit))}TERMINATE is a word"
    with contextlib.suppress(Unreadable):
        assert not read_items(reply).items
    assert not says_terminate(reply)


@pytest.mark.parametrize(
    "reply",
    [
        "TERMINATE",
        f"{ANSWER}\nTERMINATE\nThank you.",
        f"{ANSWER} TERMINATE",
        "```json\n[]\nTERMINATE\n```",
        "I did not find anything. **TERMINATE**",
    ],
)
def test_an_agents_own_terminate_is_heard(reply):
    assert says_terminate(reply)


@pytest.mark.parametrize(
    "reply",
    [
        ANSWER,
        '[{"detected_issue": "a\nTERMINATE\nb"}]',
        '[{"detected_issue": "cut off at\nTERMINATE',
        "<think>\nTERMINATE\n</think>[]",
        "Do not TERMINATE",
        "The title says TERMINATE.",
        'The title is "TERMINATE"',
        'It reads "stop\nTERMINATE\nnow".',
        "> TERMINATE",
        "The note:\n```\nTERMINATE\n```",
        "INDETERMINATE",
    ],
)
def test_a_quoted_or_mentioned_terminate_is_not(reply):
    assert not says_terminate(reply)


def test_thinking_is_removed_with_or_without_its_opening_tag():
    assert without_thinking("<think>a</think> b") == without_thinking("a</think>b") == "b"
    assert without_thinking("<think>a") == ""
