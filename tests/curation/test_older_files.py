"""The migrations of a curator's files. tests/compatibility opens what the releases really wrote."""

import copy
import json

import pytest

from reviewfleet import InputError
from reviewfleet.curation.history import History
from reviewfleet.curation.ledger import Entry
from reviewfleet.curation.roster import Identity
from reviewfleet.curation.sheets import About
from reviewfleet.findings.decision import Decision
from reviewfleet.store.migrations.files import current_about, current_history
from reviewfleet.store.migrations.files_decisions import agreed, is_format_1, ledger_lines, listed_in

EDIT = ["Budget", "notes", "teh", "the", ""]
HEADER = {"format": "reviewfleet-decisions", "version": 1}


def decision(verdict="accept", **more):
    fields = {"record": "A", "path": "note", "current": "Teh anual rate", "suggested": "The annual rate"}
    return Decision(**fields | more, decision=verdict)


def lines(decided):
    entries = (Entry(**line) for line in ledger_lines(decided, "old.json"))
    return [(each.who, each.decision, each.wrong, each.right, each.value) for each in entries]


def test_a_history_of_version_1_gains_its_records_and_counts():
    old = {"version": 1, "paths": ["a"], "open": [{"subjects": [EDIT], "value": "v"}]}
    new = current_history(given := copy.deepcopy(old))
    history = History.model_validate(new)
    assert history.records == {"Budget": Identity("", "Budget")} and history.open[0].times == {"teh": 1}
    assert given == old and current_history(new) == new


def test_a_sheets_list_of_edits_gains_its_record():
    new = current_about([EDIT])
    assert About.model_validate(new).record == Identity("", "Budget") and current_about(new) == new


def test_a_whole_finding_becomes_a_line_for_each_edit():
    assert lines(decision("reject")) == [
        ("old.json", "reject", "Teh", "The", None),
        ("old.json", "reject", "anual", "annual", None),
    ]
    assert lines(decision(current=1, suggested=2, value=3)) == [("old.json", "accept", "1", "2", "3")]
    with pytest.raises(InputError, match="give this file to `apply`"):
        lines(decision(value="My own words"))


def test_files_agree_only_on_the_same_value():
    other = decision(record="B")
    decided, (dispute,) = agreed({"a": [decision(), other], "b": [decision(value="Mine"), other]})
    assert decided == [other] and "a accepts it; b accepts it as 'Mine'" in dispute


@pytest.mark.parametrize("indent", [None, 2])
def test_format_1_is_told_from_a_ledger(indent):
    text = json.dumps(HEADER | {"decisions": [{}]}, indent=indent)
    assert is_format_1(text) and listed_in(text, "a") == [{}]
    assert not is_format_1(f"{json.dumps(HEADER | {'version': 3})}\n{{}}")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{\n oops", "a, line 2: not valid JSON"),
        ("[]", "not a decisions file"),
        (json.dumps(HEADER), "not a decisions file"),
        (json.dumps(HEADER | {"version": 4, "decisions": []}), "version 4, not 1"),
    ],
)
def test_what_is_wrong_with_a_file_is_named(text, message):
    with pytest.raises(InputError, match=message):
        listed_in(text, "a")
