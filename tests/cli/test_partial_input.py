"""Commands that give figures or use context say what their input lacks."""

import json

PAGE = {"success": True, "result": {"count": 900, "results": [{"id": "a", "title": "Bus stops"}]}}


def test_an_estimate_and_a_sample_say_that_they_cover_one_page(local):
    page = local.write("page.json", PAGE)
    estimate = local.run("review", page, "--dry-run", "--format", "json")
    counts = json.loads(estimate.out)
    assert (counts["records"], counts["unreadable"], counts["partial_lists"]) == (1, 0, 1)
    for run in (estimate, local.run("review", page, "--sample", "1")):
        said = " ".join(run.err.split())
        assert "only the saved records" in said and "1 of its 900" in said
        assert "unreadable record" not in said


def test_what_the_context_lacks_is_said_once(local):
    (local.folder / "all").mkdir()
    local.write("all/page.json", PAGE)
    (local.folder / "all/notes.pdf").write_text("notes")
    run = local.run("check", local.write("a.json", {"title": "Tram stops"}), "--catalogue", "all")
    said = " ".join(run.err.split())
    assert run.code == 0 and "Skipped 1 file of unknown type (1 .pdf)" in said and "1 of its 900" in said
    assert local.run("check", "all", "--catalogue", "all").err.count("Skipped 1 file") == 1
