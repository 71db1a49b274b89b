import json
import re
import threading
from contextlib import ExitStack
from dataclasses import replace
from http.client import HTTPConnection

import pytest

from browser import open_page
from results import done
from reviewfleet.curation.accepted import accepted
from reviewfleet.curation.board.login import Login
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
    """How many edits are accepted, rejected and open."""
    verdicts = page.evaluate("places.map(verdictOf)")
    return [verdicts.count(each) for each in ("accepted", "rejected", "open")]


def test_slips_are_decided_word_by_word_and_carry_over_to_another_batch(page, show):
    jobs = show(
        *(job(n, finding(f"😀 {n} anual, vivo", f"😀 {n} annual, viva")) for n in (1, 2, 3)),
        *(job(n, finding("female", "male", rule="critic", issue=f"See {n}.")) for n in (4, 5)),
    )
    assert page.locator(".row > .soft").all_inner_texts() == [
        "3 records",
        "3 records",
        "1 record",
        "1 record",
    ]
    assert page.locator(".row .label").all_inner_texts() == ["R4", "R5"]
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
    assert page.input_value("#search") == "" and page.inner_text("#shown") == "2 causes"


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
    assert "Type a number" in page.inner_text("#invalid")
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
    assert page.inner_text("#shown") == "2 causes"
    press(page, "Shift+A", "Shift+E")
    page.fill("#value", "Hail\n")
    press(page, "Control+Enter", "r")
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
        "2 findings in 2 of 6 records · 1 failed · 1 partial · 1 cancelled · 1 unfinished"
    )
    page.select_option("#state", "known")
    assert page.inner_text("#shown") == "2 causes, with 1 of the 2 findings"
    page.click("#incomplete")
    assert page.locator(".row .tag").all_inner_texts() == ["partial", "failed", "cancelled", "unfinished"]
    assert "1 to go" in page.inner_text("#current")


def test_one_typed_value_fills_a_cause_but_no_guess_is_accepted_in_bulk(page, show):
    gap = {"path": "licence", "rule": "gap", "cause": "The record has no licence."}
    link = {"rule": "dead_link", "cause": "Some links to a.example are dead."}
    jobs = show(
        *(job(n, finding(None, None, **gap)) for n in (1, 2, 3)),
        *(job(n, finding("ntional", "National", rule="rare_variant", guess=True)) for n in (4, 5)),
        *(job(n, finding(f"{n}: http://a.example.", None, span=(3, 19), **link)) for n in (6, 7)),
    )
    assert page.inner_text("#shown") == "3 causes" and "Missing information" in page.inner_text("#change")
    press(page, "i", *"CC0", "Enter", "Escape", "m")
    assert page.locator("#around .place b").all_inner_texts() == ["Series 2", "Series 3"]
    press(page, *"OGL", "Enter", "Control+Enter")
    assert page.get_attribute(".evidence a", "href") == "http://a.example"
    press(page, "m", *"gone", "Control+Enter", "m", "Control+Enter")
    assert page.input_value("#value") == "" and tally(page) == [5, 0, 2]
    press(page, *"UK", "Control+Enter")
    assert values(page, jobs) == ["CC0", "OGL", "OGL", "UK", "UK", "6: gone.", "7: gone."]


def test_what_a_standard_misses_is_filled_in_place_and_typing_after_i_decides_nothing(page, show):
    jobs = show(
        job(1, finding(None, None, "accessLevel", "profile_violation")),
        job(2, finding("TBC", None, issue="A placeholder.")),
    )
    assert "standard demands" in page.text_content(".evidence")
    press(page, "i", *"rare", "Enter", "i", "Control+a", *"tax", "Control+Enter")
    assert values(page, jobs) == ["rare", "tax"]


def test_news_counts_each_deed_apart(page, show):
    show()
    lines = [
        *[{"who": "Ana", "until": "2030-01-01"}] * 2,
        {"who": "Cy", "assign": "publisher", "name": "Port", "to": "Ben"},
    ]
    assert (
        page.evaluate("newsOf", lines)
        == "Ana put a finding off until 2030-01-01 (2 places); Cy assigned “Port” to Ben."
    )


def test_the_editor_keeps_a_type_until_it_is_changed_and_can_empty_a_field(page, show):
    cases = [
        (43354, None, "7", 7),
        (43354, "text", "2018", "2018"),
        ("ten", None, "10", "10"),
        ("ten", "number", "10", 10),
        (["a"], None, "b, c", ["b", "c"]),
        ("TBC", "empty", "", ""),
        (-1, "empty", "", None),
    ]
    jobs = show(
        *(job(n, finding(each[0], None, issue=f"{n}.")) for n, each in enumerate(cases)),
        job(9, finding("Teh end", "The end")),
    )
    for _, kind, text, _ in [*cases, (None, "empty", "", "")]:
        press(page, "e", "Control+a", *text)
        if kind not in (None, "empty"):
            page.select_option("#type", kind)
        page.press(*(("#empty", "Enter") if kind == "empty" else ("#value", "Control+Enter")))
    decided = accepted(Ledger.load(save(page)), jobs)
    assert [each.new_value for each in decided] == [*(each[3] for each in cases), ""]
    assert not any(each.needs_value for each in decided)


def test_offline_a_change_of_mind_is_no_dispute(page, show):
    mine = Entry(decision="reject", wrong="anual", right="annual", who="Ana", when="2020-01-01T00:00:00Z")
    jobs = show(job(1, finding("anual", "annual")), ledger=Ledger([mine]))
    press(page, "a", *"Ana", "Enter")
    assert page.inner_text("#tally") == "1 accepted · 0 to go" and values(page, jobs) == ["annual"]


def test_colleagues_log_in_and_see_each_others_work(page, clean_environment):
    jobs = [job(1, finding("anual", "annual")), job(2, finding("recieve", "receive"))]
    records = {name: each | {"publisher": f"Council {each['id']}"} for name, each in records_of(jobs).items()}
    with Ledger.changing() as ledger:
        ledger.add([Entry(decision="reject", wrong="anual", right="annual", who="Cy")])
    login = Login({"Ana": "first password", "Ben": "second password"})
    with (
        BoardServer(0, board_data(BATCH, jobs, records.get), jobs, Roster(jobs), login=login) as server,
        ExitStack() as stack,
    ):
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        stack.callback(server.shutdown)
        ana, ben = (
            stack.enter_context(
                page.context.browser.new_page(http_credentials={"username": name, "password": word})
            )
            for name, word in (("Ana", "first password"), ("Ben", "second password"))
        )
        ana.goto(server.url)
        ben.goto(server.url)
        ana.select_option("#publisher", ":Council R2")
        press(ana, "g", *"Ben", "Enter", "Escape", "k")
        # The server's answer must not take a button from under her hand.
        assert ana.evaluate(
            """async () => {
                await sending; decide("accept", true); step(-1);
                const button = document.querySelector("#standing button");
                await sending; return button.isConnected;
            }"""
        )
        ana.locator("#standing p", has_text="Ana").get_by_role("button").press("Enter")
        ben.select_option("#owner", ":Ben")
        press(ben, "t", "Enter")
        ana.get_by_text("1 accepted · 0 to go · left out: 1 put off").wait_for()
        assert ana.inner_text("#total") == "1 finding" and ana.inner_text("#present") == "With Ben"
        assert {each.who for each in Ledger.load().plans} == {"Ana", "Ben"} and not Ledger.load().disputes()
        press(ben, "u")
        press(ana, "u")
        ana.get_by_text("2 to go (1 disputed)").wait_for()
        ana.get_by_text("Saved as Ana").wait_for()
        assert len(Ledger.load().disputes()) == 1 and not Ledger.load().plans.put_off()


def test_a_board_holds_each_value_once():
    text = ("word " * 3600 + "teh ") * 15
    jobs = [job(1, *(finding(text, text.replace("teh", each)) for each in ("the", "ten", "tea")))]
    assert len(offline_board(jobs).encode()) < len(text) + 130_000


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
    page.evaluate("byId('preview').append(make('b', {}, 'long+name+'.repeat(30)))")
    assert page.evaluate("byId('preview').scrollWidth <= byId('preview').clientWidth")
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
