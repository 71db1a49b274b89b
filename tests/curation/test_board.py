import json
import re
import threading
from dataclasses import replace
from http.client import HTTPConnection

import pytest

from browser import open_page
from results import done
from reviewfleet.curation.accepted import accepted
from reviewfleet.curation.board.page import board_data, render_page
from reviewfleet.curation.board.server import BoardServer
from reviewfleet.curation.ledger import Entry, Ledger
from reviewfleet.curation.roster import Roster
from reviewfleet.findings.finding import Evidence, Finding
from reviewfleet.store.views import JobStatus

BATCH = {"batch_id": "b1", "label": "Catalogue", "model": None}


def finding(current, suggested, path="note", rule="misspelt_word", issue="Wrong.", **more):
    return Finding((path,), issue, current=current, suggestion=suggested, category=None, rule=rule, **more)


def job(number, *findings, **fields):
    source = {"file": "in.jsonl", "line": number, "steps": []}
    return replace(
        done(f"b1-{number}", f"R{number}", list(findings), key=f"id:R{number}", source=source), **fields
    )


def records_of(jobs):
    return {
        each.job_id: {"id": each.label, "title": f"Series {each.source['line']}"}
        | {one.path: one.current for one in each.findings or ()}
        for each in jobs
    }


def offline_board(jobs, ledger=None):
    return render_page(board_data(BATCH, jobs, records_of(jobs).get), ledger or Ledger())


@pytest.fixture(scope="module")
def page():
    with open_page() as page:
        page.set_default_timeout(15_000)
        yield page


@pytest.fixture
def show(page, tmp_path):
    def show(*jobs, ledger=None):
        text = offline_board(jobs, ledger)
        (tmp_path / "board.html").write_text(text, encoding="utf-8")
        page.goto((tmp_path / "board.html").as_uri())
        return list(jobs)

    yield show
    page.evaluate("localStorage.clear()")
    page.set_viewport_size({"width": 1440, "height": 800})


@pytest.fixture
def server(clean_environment, monkeypatch, tmp_path):
    monkeypatch.setenv("REVIEWFLEET_USER", "curator")
    jobs = [job(1, finding("Teh anual rate", "The annual rate"))]
    records = records_of(jobs)
    (tmp_path / "in.jsonl").write_text(json.dumps(records["b1-1"]) + "\n")
    with BoardServer(0, board_data(BATCH, jobs, records.get), jobs, Roster(jobs)) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        yield server
        server.shutdown()


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def save(page):
    with page.expect_download() as download:
        press(page, "s")
        if page.is_visible("#who"):
            page.fill("#who", "curator")
            press(page, "Enter")
    assert download.value.suggested_filename == "reviewfleet.decisions"
    return download.value.path()


def values(page, jobs):
    return [each.new_value for each in accepted(Ledger.load(save(page)), jobs)]


def tally(page):
    return [int(each) for each in re.findall(r"\d+", page.inner_text("#tally"))]


def test_slips_are_decided_word_by_word_and_carry_over_to_another_batch(page, show):
    jobs = show(
        *(job(n, finding(f"😀 {n} anual, vivo", f"😀 {n} annual, viva")) for n in (1, 2, 3)),
        *(job(n, finding("female", "male", rule="critic")) for n in (4, 5)),
    )
    assert page.locator(".row > .soft").all_inner_texts() == ["3 records", "3 records", "R4", "R5"]
    assert page.inner_text(".found mark") == "anual" and "Series 1" in page.inner_text("#here")
    page.dblclick("#accept")
    assert tally(page) == [3, 0, 5]
    page.fill("#reason", "Latin")
    press(page, "Enter", "r", "a", "u", "a")
    page.reload()
    assert values(page, jobs) == [*(f"😀 {n} annual, vivo" for n in (1, 2, 3)), "male"]

    file = save(page)
    (rejection,) = (each for each in Ledger.load(file) if each.decision == "reject")
    assert (rejection.record, rejection.wrong, rejection.who, rejection.reason) == (
        "",
        "vivo",
        "curator",
        "Latin",
    )
    page.evaluate("localStorage.clear()")
    later = job(9, finding("In vivo, anual", "In viva, annual"))
    show(later)
    page.set_input_files("#file", file)
    page.get_by_text("Loaded 5 decisions.").wait_for()
    assert tally(page) == [0, 1, 1]
    page.evaluate("localStorage.clear()")
    show(later, ledger=Ledger.load(file))
    assert tally(page) == [0, 1, 1]


def test_a_reason_stays_with_its_fix_and_a_single_places_decision_stands(page, show):
    show(*(job(n, finding("anual", "annual")) for n in (1, 2, 3)), job(4, finding("teh", "the")))
    page.fill("#reason", "For the first")
    page.locator(".row").nth(1).click()
    assert page.input_value("#reason") == ""
    page.locator(".row").nth(0).click()
    press(page, "Shift+R", "a")
    page.locator(".row").nth(0).click()
    press(page, "a")
    assert tally(page) == [2, 1, 1]


def test_nothing_is_decided_unseen(page, show):
    show(
        job(1, finding("anual", "annual"), finding("anual", "yearly", rule="critic")),
        job(2, finding("anual", "annual")),
    )
    page.focus("#sort")
    press(page, "a", "r", "Escape")
    page.set_viewport_size({"width": 720, "height": 300})
    page.evaluate("scrollTo(0, 0)")
    press(page, "a")
    assert tally(page) == [0, 0, 3] and "out of sight" in page.inner_text("#message")
    page.fill("#search", "series 1 R1")
    press(page, "Enter", "j", "k", "a", "a")
    assert tally(page) == [1, 0, 2] and "conflicts" in page.inner_text("#message")
    press(page, "Escape")
    assert page.input_value("#search") == "" and page.inner_text("#shown") == "2 fixes: 3 edits in 2 records"


def test_typed_values_and_drafts_are_kept_and_guesses_are_confirmed_singly(page, show):
    text = "One\r\nin 2010\nthree\r\n"
    jobs = show(
        *(job(n, finding("A bbig one", "A big one", guess=True)) for n in (1, 2)),
        job(3, finding(text, None, rule="years", issue="'2010' is wrong.")),
        job(4, finding(2**60 + 1, 1.0, "size", "critic")),
        job(5, finding(None, None, "unit", "missing_value")),
    )
    press(page, "a", "Control+Enter")
    assert tally(page) == [1, 0, 4]
    press(page, "r", "a", "Control+Enter")
    assert "current value" in page.inner_text("#invalid")
    page.keyboard.type("2015")  # The wrong year is selected.
    page.reload()
    press(page, "a", "Control+Enter", "e")
    page.fill("#value", "many")
    press(page, "Control+Enter")
    assert "JSON number" in page.inner_text("#invalid")
    page.fill("#value", str(2**60 + 3))
    press(page, "Control+Enter", "k", "a", "a")
    page.fill("#value", "kg")
    press(page, "Control+Enter")
    assert values(page, jobs) == ["A big one", text.replace("2010", "2015"), 2**60 + 3, "kg"]


def test_a_reworded_passage_is_one_fix(page, show):
    old, new = "Rain fell in teh hills", "Snow lay in teh fields"
    jobs = show(
        *(
            job(n, finding(old, new, rule="critic"), finding(old, old.replace("teh", "the"), "title"))
            for n in (1, 2)
        )
    )
    assert page.inner_text("#shown") == "3 fixes: 4 edits in 2 records"
    press(page, "r", "a", "e")
    page.fill("#value", "Hail")
    press(page, "Control+Enter", "a")
    assert values(page, jobs) == [new, "Hail"]


def test_evidence_is_shown_text_stays_text_and_counts_are_true(page, show):
    markup = "</ScRipt><!--<img src=x onerror=alert(1)> $data"
    evidence = (Evidence("title says: Series 1", "title"), Evidence(markup, records=("R6",)))
    odd = finding("C\u043ede\u200b", "Code", issue="It has 'Series' in another field.", evidence=evidence)
    show(
        job(1, replace(odd, state="new"), label=markup),
        job(2, finding("teh anual", "the annual", state="known"), partial=True),
        *(
            job(n, status=JobStatus(each), findings=None)
            for n, each in enumerate(["failed", "cancelled", "running"], 3)
        ),
        job(6),
    )
    assert page.locator("img").count() == 0 and markup in page.inner_text("#here")
    assert re.findall(r"U\+\w{4}", page.inner_text("h3")) == ["U+043E", "U+200B"]
    assert page.inner_text(".cited mark") == "Series" and "Series 6" in page.inner_text(".sibling")
    assert page.inner_text("#summary") == (
        "6 records · 2 findings in 2 records · 1 clean · 1 failed · 1 partial · 1 cancelled · 1 unfinished"
    )
    page.select_option("#state", "known")
    assert page.inner_text("#shown") == "2 fixes: 2 edits in 1 record"
    page.click("#incomplete")
    assert page.locator(".row .tag").all_inner_texts() == ["partial", "failed", "cancelled", "unfinished"]
    assert "2 of 2 edits to go" in page.inner_text("#current")


def test_a_board_holds_each_value_once():
    text = ("word " * 3600 + "teh ") * 100
    jobs = [job(1, *(finding(text, text.replace("teh", each)) for each in ("the", "ten", "tea")))]
    assert len(offline_board(jobs).encode()) < len(text) + 100_000


def test_the_served_board_saves_settles_and_applies(page, server, tmp_path):
    theirs = {"decision": "reject", "wrong": "Teh", "right": "The", "record": "R1", "path": "note"}
    page.goto(server.url)
    with Ledger.changing() as ledger:
        ledger.add([Entry(**theirs, who="colleague", reason="A surname")])
    press(page, "a")
    page.get_by_text("1 disputed").wait_for()
    assert [len(each.entries) for each in Ledger.load().disputes()] == [2]
    press(page, "k")
    assert re.search(r"colleague rejected this on [\d-]+: A surname", page.inner_text("#standing"))
    page.locator("#standing p", has_text="curator").get_by_role("button").click()
    page.click("#apply")
    page.wait_for_selector("#write:enabled")
    assert [(each.who, each.decision) for each in Ledger.load()] == [("curator", "accept")]
    assert page.inner_text("#preview .diff") == "Teh → The anual rate"
    assert not (tmp_path / "corrected").exists()
    page.click("#write")
    page.get_by_text("1 field corrected").wait_for()
    assert json.loads((tmp_path / "corrected/in.jsonl").read_text())["note"] == "The anual rate"


def test_only_its_own_page_drives_the_server(server, tmp_path):
    def post(action, body, token=server.token, **headers):
        connection = HTTPConnection(*server.server_address)
        own = {"Origin": f"http://127.0.0.1:{server.server_port}"}
        sent = {name: value for name, value in (own | headers).items() if value}
        connection.request("POST", f"/{token}/{action}", json.dumps(body), sent)
        with connection.getresponse() as response:
            assert not response.getheader("Access-Control-Allow-Origin")
        connection.close()
        return response.status

    change = {"add": [{"decision": "accept", "wrong": "Teh", "right": "The", "who": "curator"}]}
    other = f"other.example:{server.server_port}"
    assert post("decide", change, token="wrong") == post("decide", change, Origin=None) == 403
    assert post("decide", change, Origin=f"http://{other}") == 403
    assert post("decide", change, Host=other, Origin=f"http://{other}") == 403
    assert post("decide", {"add": [{}]}) == 400 and not list(Ledger.load())
    assert post("decide", change) == 200
    assert post("apply", {"seen": "another diff"}) == 409 and not (tmp_path / "corrected").exists()
