import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from teamgate import Policy, PolicyError

POLICY = Policy.from_yaml("""
max_calls: 4
rules:
  - {effect: deny, tool: lookup_owner, when: {domain: {not_in: [example.org]}}, reason: only our own}
  - {effect: allow, agent: primary, tool: "lookup_*", max_calls: 2}
  - {effect: allow, tool: [read, list], name: readers}
""")


def judge(policy, agent="primary", tool="t", spent=None, **arguments):
    return policy.judge(agent, tool, json.dumps(arguments), Counter() if spent is None else spent)


def test_the_first_matching_rule_wins_and_the_default_denies():
    verdicts = [
        judge(POLICY, tool="lookup_owner", domain="example.net"),
        judge(POLICY, tool="lookup_owner"),
        judge(POLICY, tool="lookup_owner", domain="example.org"),
        judge(POLICY, "critic", "lookup_owner", domain="example.org"),
        judge(POLICY, "critic", "list"),
    ]
    assert [(verdict.allowed, verdict.rule) for verdict in verdicts] == [
        (False, "rule 1"),
        (False, "rule 1"),
        (True, "rule 2"),
        (False, "default"),
        (True, "readers"),
    ]
    assert verdicts[0].reason == "only our own"


def test_budgets_hold_for_a_rule_and_for_all_calls():
    spent = Counter()
    tools = ["lookup_x"] * 3 + ["read"] * 3
    assert [judge(POLICY, tool=tool, spent=spent).allowed for tool in tools] == [True, True, False] * 2


@pytest.mark.parametrize(
    ("condition", "passing", "failing"),
    [
        ("{equals: 3}", 3, 4),
        ("{equals: null}", None, "x"),
        ("{in: [a, 'NO']}", "NO", "b"),
        ("{matches: 'a.*'}", "a\nb", "ba"),
        ("{not_matches: '.*secret.*'}", "public", "a\nsecret"),
        ("{min: 1, max: 5}", 5, None),
        ("{max_length: 2}", [1, 2], "abc"),
    ],
)
def test_conditions(condition, passing, failing):
    policy = Policy.from_yaml(f"rules: [{{effect: allow, when: {{x: {condition}}}}}]")
    assert judge(policy, x=passing).allowed and not judge(policy, x=failing).allowed


@pytest.mark.parametrize(
    ("condition", "value"), [("{equals: true}", "true"), ("{min: 100}", "500"), ("{in: [a]}", ["a"])]
)
def test_a_rule_that_raises_denies(condition, value):
    policy = Policy.from_yaml(f"default: allow\nrules: [{{effect: deny, when: {{x: {condition}}}}}]")
    assert "could not be checked" in judge(policy, x=value).reason


@pytest.mark.parametrize("arguments", ["", "{oops", "[1]", '{"x": NaN}', "[" * 5000], ids=range(5))
def test_arguments_that_are_not_a_json_object_deny(arguments):
    assert not Policy(default="allow").judge("a", "t", arguments, Counter()).allowed


@given(
    st.text(),
    st.text(),
    st.text() | st.dictionaries(st.just("domain"), st.text() | st.integers()).map(json.dumps),
)
def test_nothing_unlisted_is_ever_allowed(agent, tool, arguments):
    assert not POLICY.judge(agent, f"x{tool}", arguments, Counter()).allowed


@pytest.mark.parametrize(
    "rule",
    [
        "{effect: permit}",
        "{effect: deny, tool: []}",
        "{effect: deny, when: {country: {in: [NO, SE]}}}",
        "{effect: allow, tools: x}",
        "{effect: deny, max_calls: 1}",
        "{effect: deny, when: {x: {}}}",
        "{effect: deny, when: {x: {not_in: null}}}",
        "{effect: deny, when: {x: {matches: '('}}}",
        "{effect: deny, effect: allow}",
    ],
)
def test_a_broken_policy_names_its_line(rule):
    with pytest.raises(PolicyError, match="policy, line 3"):
        Policy.from_yaml(f"rules:\n  - {{effect: allow}}\n  - {rule}\n")
