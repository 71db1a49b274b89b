"""What a model thinks on the way is never its answer, however it is marked."""

import json

import pytest

from reviewfleet.agents.replies.answers import read_annotations, read_ruling
from reviewfleet.agents.replies.reading import Unreadable, read_items, says_terminate, without_thinking
from scripted import Reply
from team import RESULT, finding, play, playing, record, reported

FINAL = "<|end|><|start|>assistant<|channel|>final<|message|>"
HARMONY = ("<|channel|>analysis<|message|>", FINAL, "<|return|>")
# What opens the thinking, what closes it, and what follows the answer.
MARKUPS = [
    HARMONY,
    ("<|start|>assistant<|channel|>analysis<|message|>", "<|channel|>final <|constrain|>json<|message|>", ""),
    ("<|channel|>commentary<|message|>", f"<|end|><|channel|>analysis<|message|>\n[]\n{FINAL}", "<|end|>"),
    ("analysis", "assistantfinal", ""),
    ("<think>", "</think>", "<|im_end|>"),
    ("<seed:think>", "</seed:think>", ""),
    ("<scratchpad>", "</scratchpad>", ""),
    ("[THINK]", "[/THINK]", ""),
    ("◁think▷", "◁/think▷", ""),
    ("<|channel>thought\n", "<channel|>", ""),
    ("<|START_THINKING|>", "<|END_THINKING|><|START_RESPONSE|>", "<|END_RESPONSE|>"),
    ("<|begin_of_thought|>", "<|end_of_thought|><|begin_of_solution|>", "<|end_of_solution|>"),
    ("<|inner_prefix|>", "<|inner_suffix|>", ""),
    ("Thinking...\n", "\n...done thinking.\n\n", ""),
    ("Here is my thought process:\n", "\nHere is my response:\n", ""),
    ("Here are my reasoning steps:\n", "\n[BEGIN FINAL RESPONSE]", "[END FINAL RESPONSE]"),
]
FOUND = [finding()]


def thought(draft):
    return f"At first sight it is this.\n{json.dumps(draft)}\nTERMINATE\nBut that can't be right."


def dressed(draft, answer, markup=HARMONY):
    return f"{markup[0]}{thought(draft)}{markup[1]}{json.dumps(answer)}{markup[2]}"


@pytest.mark.parametrize("markup", MARKUPS)
def test_only_the_final_answer_counts_whether_or_not_the_thinking_was_opened(markup):
    for marks in (markup, ("", *markup[1:])):
        assert read_items(dressed(FOUND, [], marks)).value == []
        assert read_items(dressed([], FOUND, marks)).value == FOUND
        assert read_ruling(dressed({"drop": [1]}, {"keep": [1]}, marks), {1}).keep == {1}
        grades = [[{"id": 1, "issue_severity": each}] for each in (1, 4)]
        assert read_annotations(dressed(*grades, marks)) == grades[1]
        assert not says_terminate(dressed([], [], marks))
        assert without_thinking(dressed(FOUND, [], marks)) == "[]"


@pytest.mark.parametrize("markup", MARKUPS)
@pytest.mark.parametrize("draft", [[], FOUND])
def test_thinking_with_no_answer_is_unreadable(markup, draft):
    for reply in (markup[0] + thought(draft), markup[0] + thought(draft) + markup[1] + markup[2]):
        with pytest.raises(Unreadable, match="thinking"):
            read_items(reply)


@pytest.mark.parametrize("markup", MARKUPS)
def test_a_mark_that_a_finding_quotes_is_text(markup):
    quoting = [finding("notes", "".join(markup), "x")]
    assert read_items(json.dumps(quoting, ensure_ascii=False)).value == quoting
    assert read_items(dressed([], quoting, markup)).value == quoting


def test_thinking_ends_only_at_its_own_closing_mark():
    with pytest.raises(Unreadable):
        read_items(f"{HARMONY[0]}The notes hold </think> so I say\n[]\n<|end|>")


def test_an_abandoned_draft_does_not_hide_the_answer():
    assert read_items(f'Perhaps [{{"detected_issue": "The un{FINAL}{json.dumps(FOUND)}').value == FOUND


@pytest.mark.parametrize("team", ["single_pass_agent_manifest.yml", "catalogue.yml"])
def test_a_team_that_thinks_aloud_reports_its_final_answers(new_client, model, team):
    def script(request):
        answer = play(request) if team == "catalogue.yml" else [reported()] * ("kilograms" in request.text)
        return dressed([] if answer else FOUND, answer)

    model.script = script
    jobs = new_client().submit_many([record(1), record(2, unit="millimetres")], team)
    assert [job.wait_sync(60) for job in jobs] == [RESULT, []]


@pytest.mark.parametrize(
    "cut", [{"primary": thought(FOUND)}, {"severity_scorer": thought([{"id": 1, "issue_severity": 1}])}]
)
def test_unmarked_thinking_that_was_cut_off_gives_no_result(review, model, cut):
    model.script = playing(**{name: Reply(text, finish="length") for name, text in cut.items()})
    job = review(record())
    assert job.status == "failed" and "cut off" in job.error
