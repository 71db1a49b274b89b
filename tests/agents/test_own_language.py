"""Agents review text in its own language, and never translate it."""

import pytest

from reviewfleet import Finding
from reviewfleet.agents.prompts import OWN_LANGUAGE
from reviewfleet.checks.languages.translating import translates

GERMAN = "Die Tabelle zeigt alle Radwege der Stadt und wird jedes Jahr ergänzt."
ENGLISH = "The table shows all cycle paths of the town and is extended every year."
RECORD = {"title": "Bevölkerung", "notes": GERMAN}


@pytest.mark.parametrize(
    ("old", "new", "is_refused"),
    [
        (GERMAN, ENGLISH, True),
        (ENGLISH, GERMAN, True),
        (f"{GERMAN} Die Quelle ist das Amt.", f"{GERMAN} The source is the office.", True),
        ("Bevölkerung", "Inhabitants", True),
        ("Население города", "Population of the town", True),
        ("Bevölkerung", "Einwohner", False),
        ("Bevölkerng", "Bevölkerung", False),
        (GERMAN, GERMAN.replace("jedes Jahr", "jeden Monat"), False),
        (GERMAN.replace("und", "and"), GERMAN, False),
        (ENGLISH, ENGLISH.replace("year", "month"), False),
        ("TODO", GERMAN, False),
    ],
)
def test_only_a_fix_into_another_language_translates(old, new, is_refused):
    assert translates(Finding("title", "Wrong.", current=old, suggestion=new), RECORD) == is_refused


def test_only_other_languages_change_the_prompt_and_a_translation_is_refused(new_client, model):
    def fix(path, current, suggested):
        return {"detected_issue": "Wrong.", "path": path, "current": current, "suggested": suggested}

    fixes = [fix("notes", GERMAN, ENGLISH), fix("title", "Bevölkerung", "Radwege")]
    model.script = lambda request: {"findings": fixes if GERMAN in request.text else []}
    jobs = [
        new_client().submit(each, "single_pass_agent_manifest.yml") for each in (RECORD, {"notes": ENGLISH})
    ]
    assert [[each["suggested_metadata"] for each in job.wait_sync(60)] for job in jobs] == [
        [{"title": "Radwege"}],
        [],
    ]
    assert {(GERMAN in each.text, OWN_LANGUAGE in each.text) for each in model.requests} == {
        (True, True),
        (False, False),
    }
