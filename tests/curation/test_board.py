import json

import pytest

from browser import open_page
from reviewfleet.curation.board import render_board

BATCH = {"batch_id": "b1", "label": "Catalogue", "model": None}


def finding(current, suggested, path="name", severity=2, issue="A typo."):
    return {
        "detected_issue": issue,
        "issue_category": severity and "Typo / Language",
        "issue_severity": severity,
        "current_metadata": {path: current},
        "suggested_metadata": {path: suggested},
    }


def job(number, *findings, **fields):
    source = {"file": "in.jsonl", "line": number, "steps": []}
    known = {"job_id": f"b1-{number}", "record": f"R{number}", "source": source, "status": "done"}
    return known | {"findings": list(findings)} | fields


@pytest.fixture(scope="module")
def page():
    with open_page() as page:
        yield page


@pytest.fixture
def show(page, tmp_path):
    def show(*jobs):
        (tmp_path / "board.html").write_text(render_board(BATCH, list(jobs)), encoding="utf-8")
        page.goto((tmp_path / "board.html").as_uri())

    yield show
    page.evaluate("localStorage.clear()")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def save(page):
    with page.expect_download() as download:
        press(page, "s")
    return download.value.path()


def test_decisions_are_shared_kept_saved_and_loaded(page, show):
    jobs = [job(n, finding(f"Rate {n}, anual", f"Rate {n}, annual")) for n in (1, 2, 3)]
    jobs.append(job(4, finding(2**60 + 1, 1.0, "size", None)))
    show(*jobs)
    assert "Accept all 3" in page.inner_text("#actions")
    press(page, "a", "u", "Shift+R", "a", "e")
    page.fill("#value", "many")
    press(page, "Control+Enter")
    assert "JSON number" in page.inner_text("#invalid")
    page.fill("#value", str(2**60 + 3))
    press(page, "Control+Enter")

    show(*reversed(jobs[:3]), jobs[3])
    assert page.inner_text("#tally") == "3 accepted · 1 rejected · 0 to go"
    file = save(page)
    assert "reviewfleet apply decisions.json" in page.inner_text("#message")
    saved = json.loads(file.read_text())
    assert (saved["format"], saved["version"], saved["batch_id"]) == ("reviewfleet-decisions", 1, "b1")
    assert [each["decision"] for each in saved["decisions"]] == ["accept", "accept", "reject", "accept"]
    assert "value" not in saved["decisions"][0]
    assert saved["decisions"][3] == {
        **{"job_id": "b1-4", "record": "R4", "source": jobs[3]["source"], "path": "size"},
        **{"current": 2**60 + 1, "suggested": 1.0, "decision": "accept", "value": 2**60 + 3},
        **{"detected_issue": "A typo.", "issue_category": None, "issue_severity": None},
    }

    page.evaluate("localStorage.clear()")
    page.reload()
    page.set_input_files("#file", file)
    page.get_by_text("Loaded 4 decisions.").wait_for()
    assert json.loads(save(page).read_text()) == saved

    page.evaluate("() => { Storage.prototype.setItem = () => { throw new Error('full') } }")
    press(page, "x")
    assert page.is_visible("#storage")
    save(page)  # Or the page would ask before it is left.


def test_text_stays_text_and_incomplete_reviews_are_not_clean(page, show):
    markup = "</script><!--<img src=x onerror=alert(1)> $data"
    long = "word " * 500
    show(
        job(1, finding(f"{long}teh {markup}", f"{long}the {markup}", issue=markup), record=markup),
        job(2, partial=True, notes=["One part was cut off."]),
        *(
            job(n, status=status, findings=None)
            for n, status in enumerate(["failed", "cancelled", "running"], 3)
        ),
        job(6),
    )
    assert page.inner_text("h3") == markup
    assert page.locator("img").count() == 0
    assert (page.inner_text("del"), page.inner_text("ins")) == ("teh", "the")
    page.click(".fold")
    assert long in page.inner_text(".diff")
    assert "1 clean · 1 failed · 1 partial · 1 cancelled · 1 unfinished" in page.inner_text("#summary")
    page.click("#incomplete")
    assert page.locator(".row .tag").all_inner_texts() == ["partial", "failed", "cancelled", "unfinished"]
    assert "One part was cut off." in page.inner_text("#detail")


def test_a_diff_gives_back_both_texts(page, show):
    show()
    texts = [
        "",
        " ",
        "a",
        "a b",
        "a  b",
        "b a b",
        "a b a b ",
        "ab, a",
        "人口 😀",
        "人数 😁",
        "x " * 400,
        "y," * 400,
    ]
    sides = (
        "(pieces) => ['gone', 'added'].map((side) => pieces.map((each) => each.same ?? each[side]).join(''))"
    )
    pairs = [[before, after] for before in texts for after in texts]
    assert page.evaluate(f"(pairs) => pairs.map((pair) => diffWords(...pair)).map({sides})", pairs) == pairs


def test_ten_thousand_findings_are_filtered_with_few_elements(page, show):
    def findings(n):
        return (
            finding(f"Item x{n}y{i} here", f"Item z{n}y{i} here", f"v[{i}].label", i + 1) for i in range(5)
        )

    show(*(job(n, *findings(n)) for n in range(2000)))
    assert page.locator(".row").count() < 50
    assert page.locator("#field .cut").all_inner_texts() == ["v[].label"]
    page.click("#severity [title=Critical]")
    assert page.inner_text("#shown") == "2,000 findings in 2,000 records"
    page.fill("#search", "X1999y")
    assert page.inner_text("#shown") == "1 finding in 1 record"


def test_a_guess_is_accepted_alone_and_never_with_an_exact_fix(page, show):
    evidence = [{"text": "9 records say <b>annual.", "path": "title", "records": ["R7"]}]
    guess = {"rule": "rare-value", "confidence": "possible", "fix": "guess", "evidence": evidence}
    slip = finding("Rate, anual", "Rate, annual")
    show(job(1, slip), *(job(n, slip | guess) for n in (2, 3, 4)))
    press(page, "a")
    assert page.locator("#detail .doubt").all_inner_texts() == ["possible", "the fix is a guess"]
    assert page.inner_text(".evidence") == "Evidence: 9 records say <b>annual. (see title, R7)"
    assert "rare-value" in page.inner_text("#detail") and "Accept all" not in page.inner_text("#actions")
    press(page, "a", "r")
    assert page.inner_text("#tally") == "2 accepted · 2 rejected · 0 to go"


def test_a_finding_with_no_fix_is_accepted_only_with_a_value(page, show, tmp_path):
    def unknown(value, rule, path="name"):
        return finding(value, value, path) | {"rule": rule, "fix": "unknown"}

    show(job(1, unknown("Old", "years"), unknown("Old", "links"), unknown(None, "missing", "unit")))
    assert page.inner_text(".diff") == "Old"
    press(page, "a")
    for typed, why in (("Old", "current value"), (" ", "needs a value")):
        page.fill("#value", typed)
        press(page, "Control+Enter")
        assert why in page.inner_text("#invalid")
    page.fill("#value", "New")
    press(page, "Control+Enter", "r", "Shift+A")
    page.fill("#value", "kg")
    press(page, "Control+Enter")
    saved = json.loads(save(page).read_text())
    assert [(each["rule"], each["decision"], each.get("value")) for each in saved["decisions"]] == [
        ("years", "accept", "New"),
        ("links", "reject", None),
        ("missing", "accept", "kg"),
    ]

    del saved["decisions"][0]["value"]
    (tmp_path / "decisions.json").write_text(json.dumps(saved))
    page.evaluate("localStorage.clear()")
    page.reload()
    page.set_input_files("#file", tmp_path / "decisions.json")
    page.get_by_text("Loaded 2 decisions. Skipped 1").wait_for()
