"""What an agent writes into an empty field is never an exact fix, and is never accepted in bulk."""

from datetime import UTC, datetime

import pytest

from results import change, done
from reviewfleet.curation.accepted import accepted
from reviewfleet.curation.ledger import Entry, Ledger
from reviewfleet.findings.finding import Finding
from reviewfleet.findings.grades import MISSING
from reviewfleet.findings.subjects import subjects, without
from reviewfleet.findings.verify import verify

RECORD = {
    "title": "Rain",
    "first_reading": "2020-03-01",
    "notes": "",
    "summary": "{{title}}",
    "intro": "Data about {{title}} by day",
    "unit": "unknown",
    "tags": ["rain"],
    "words": "rain, snow",
    "source": {"name": "Met"},
    "extras": [{"key": "licence", "value": "n/a"}],
    "terms": "CC-BY-4.0",
}


@pytest.mark.parametrize(
    ("path", "suggested", "fix"),
    [
        ("notes", "Daily rain.", "guess"),
        ("absent", "Daily rain.", "guess"),
        ("summary", "Rain", "guess"),
        ("intro", "Data about rain by day", "guess"),
        ("unit", "mm", "guess"),
        ("tags", ["rain", "weather"], "guess"),
        ("source", {"name": "Met", "city": "Oban"}, "guess"),
        ("license", "Open to all", "unknown"),
        ("license", "https://creativecommons.org/licenses/by/4.0/", "guess"),
        ("extras[0].value", "Open to all", "unknown"),
        ("extras[1]", {"key": "contact", "value": "Ada"}, "unknown"),
        ("source", {"name": "Met", "mbox": "ada@example.org"}, "unknown"),
        ("dateIssued", "2021", "unknown"),
        ("notes", "2021-05-06", "unknown"),
        ("issued", "1 March 2020", "guess"),
        ("title", "Rainfall", "exact"),
        ("words", ["rain", "snow"], "exact"),
    ],
)
def test_how_sure_an_agents_fix_may_be(path, suggested, fix):
    current = "n/a" if path == "extras[0].value" else RECORD.get(path)
    raw = {"current_metadata": {path: current}, "suggested_metadata": {path: suggested}}
    assert verify(raw | {"detected_issue": "Wrong.", "fix": "exact"}, RECORD).fix == fix


@pytest.mark.parametrize("current", [None, "", "unknown"])
def test_only_a_decision_about_its_own_place_accepts_a_draft(current):
    draft = change("notes", current, "Daily rain.", guess=True)
    jobs = [done(f"b-{key}", key, [draft], key=key) for key in "AB"]

    def accepting(chosen):
        when = datetime.now(UTC)
        entries = [Entry(decision="accept", who="Ada", when=when, **each._asdict()) for each in chosen]
        return [each.record for each in accepted(Ledger(entries), jobs)]

    own = [subject for subject, _ in subjects("A", draft)]
    assert accepting(each.everywhere for each in own) == []
    assert accepting(own) == ["A"]


def test_a_rejected_gap_does_not_come_back_with_a_draft():
    marks = {subjects("A", Finding("notes", "None.", rule="gap"))[0][0].mark}
    draft = change("notes", None, "Daily rain.", guess=True, rule="gap", category=MISSING)
    assert without("A", [draft], marks) == [] and without("B", [draft], marks) == [draft]
