from dataclasses import replace

from reviewfleet.curation.fates import Reviewed
from reviewfleet.curation.history import History
from reviewfleet.findings.finding import Finding
from reviewfleet.findings.grades import MISSING
from reviewfleet.findings.subjects import with_state
from reviewfleet.records.record import Record


def test_a_gap_stays_known_as_its_draft_comes_changes_and_goes(tmp_path, monkeypatch):
    monkeypatch.setenv("REVIEWFLEET_HOME", str(tmp_path))
    record, history = Record({"title": "Rain", "notes": ""}, "Rain", key="k"), History(paths=["rain.json"])
    gap = Finding("notes", "The record has no description.", current="", category=MISSING, rule="gap")
    history.add_run("first", [Reviewed(record, [gap])], ())
    for draft in ("Daily rain.", "Rain on each day.", None):
        finding = replace(gap, suggestion=draft, guess=bool(draft))
        assert with_state("k", finding, history.marks()).state == "known"
        run = history.add_run("next", [Reviewed(record, [finding])], ())
        assert (run.open, run.new, run.fixed, run.unfixed) == (1, 0, 0, {})
