import time
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from types import SimpleNamespace

import pytest
from autogen_agentchat.agents import AssistantAgent
from autogen_ext.models.openai import OpenAIChatCompletionClient
from hypothesis import given
from hypothesis import strategies as st

from teamgate import AgentDescriptionGuard

MARK = "[UNAVAILABLE] "


def guarded(description):
    agent = SimpleNamespace(description=description)
    return agent, AgentDescriptionGuard(agent)


@given(st.none() | st.text().filter(lambda text: not text.startswith(MARK)), st.lists(st.booleans()))
def test_marks_are_idempotent_and_leave_no_trace(description, marks):
    agent, guard = guarded(description)
    for unavailable in marks:
        guard.mark_unavailable() if unavailable else guard.mark_available()
        assert agent.description == (MARK + (description or "") if unavailable else description)


@pytest.mark.parametrize(
    ("before", "edit", "after"),
    [
        ("Reads.", lambda text: text + " Fast.", "Reads. Fast."),
        ("Reads.", lambda text: "Rewritten.", "Rewritten."),
        (None, lambda text: text + "New.", "New."),
        (MARK + "Marked by another.", lambda text: text, "Marked by another."),
    ],
)
def test_what_others_do_in_between_survives(before, edit, after):
    agent, guard = guarded(before)
    guard.mark_unavailable()
    agent.description = edit(agent.description)
    guard.mark_available()
    assert agent.description == after


def test_threads_never_double_the_mark():
    class Slow:
        """Gives up the interpreter between a read and a write."""

        text = "Reads."
        description = property(
            lambda self: (self.text, time.sleep(0))[0],
            lambda self, text: seen.append(text) or setattr(self, "text", text),
        )

    seen, agent = [], Slow()
    guards = [AgentDescriptionGuard(agent) for _ in range(2)]
    with ThreadPoolExecutor(8) as pool:
        list(
            pool.map(
                lambda mark: mark(), [guards[0].mark_available, *(g.mark_unavailable for g in guards)] * 200
            )
        )
    assert all(earlier != later for earlier, later in pairwise(seen)) and set(seen) == {
        "Reads.",
        MARK + "Reads.",
    }


def test_it_works_on_a_real_autogen_agent():
    agent = AssistantAgent(
        "a", OpenAIChatCompletionClient(model="gpt-4o", api_key="unused"), description="Reads."
    )
    guard = AgentDescriptionGuard(agent)
    guard.mark_unavailable()
    assert agent.description == MARK + "Reads."
    guard.mark_available()
    assert agent.description == "Reads."
