"""A disagreement stays open, is applied by nothing, and shows both sides."""

import json
import os
import random
import threading
from pathlib import Path

import pytest
from typer import Exit

from browser import open_page
from curation.test_board import BATCH, finding, job, offline_board, press, records_of, save
from reviewfleet.cli.apply import apply
from reviewfleet.curation.accepted import accepted, disputed, retyped
from reviewfleet.curation.board.page import board_data
from reviewfleet.curation.board.server import BoardServer
from reviewfleet.curation.ledger import Entry, Ledger
from reviewfleet.curation.merging import merge
from reviewfleet.curation.roster import Roster
from reviewfleet.findings.subjects import without

pytestmark = pytest.mark.usefixtures("curator")
SLIP = {"wrong": "anual", "right": "annual"}
JOBS = [job(n, finding("Teh rate, anual", "Teh rate, annual")) for n in (1, 2)]
PASSAGE = [job(1, finding("Rain fell in teh hills", "Snow lay in the fields", rule="critic"))]


@pytest.fixture
def curator(clean_environment, monkeypatch):
    monkeypatch.setenv("REVIEWFLEET_USER", "Ana")


@pytest.fixture(scope="module")
def tabs():
    """Two that share one browser's storage."""
    errors = []
    with open_page() as page, page.context.browser.new_context(viewport=page.viewport_size) as context:
        context.set_default_timeout(15_000)
        context.on("weberror", lambda error: errors.append(error.error))
        context.add_init_script(
            "addEventListener('storage', (it) => window.isDeaf && it.stopImmediatePropagation())"
        )
        context.route("**/news", lambda route: route.abort())  # So that a tab can fall behind.
        yield context.new_page(), context.new_page()
    assert not errors


@pytest.fixture
def tab(tabs):
    used = []

    def tab(url):
        used.append(page := tabs[len(used)])
        page.bring_to_front()  # A tab in the background draws once a second, and each click waits for that.
        page.goto(url)
        return page

    yield tab
    for page in used:
        page.evaluate("localStorage.clear()")


@pytest.fixture
def serve():
    servers = []

    def serve(jobs, *entries):
        with Ledger.changing() as ledger:
            ledger.add(entries)
        records = records_of(jobs)
        Path("in.jsonl").write_text("".join(f"{json.dumps(each)}\n" for each in records.values()))
        servers.append(BoardServer(0, board_data(BATCH, jobs, records.get), jobs, Roster(jobs)))
        threading.Thread(target=servers[-1].serve_forever, args=(0.02,)).start()
        return servers[-1].url

    yield serve
    for server in servers:
        server.shutdown()
        server.server_close()


def offline(jobs, *entries):
    Path("board.html").write_text(offline_board(jobs, Ledger(entries)), "utf-8")
    return Path("board.html").absolute().as_uri()


def said(who, decision, record="", **more):
    place = {"record": record, "key": f"id:{record}", "path": "note"} if record else {}
    return Entry(**SLIP | place | more, who=who, decision=decision)


def fixed(ledger, jobs=JOBS):
    return [each.record for each in accepted(ledger, jobs)]


def decide(page, *keys):
    press(page, *keys)
    page.get_by_text("Saved as Ana").wait_for()


def test_here_overrides_only_ones_own_everywhere():
    assert fixed(Ledger([said("Ana", "reject"), said("Ana", "accept", "R1")])) == ["R1"]
    assert fixed(Ledger([said("Ana", "accept"), said("Ana", "reject", "R1")])) == ["R2"]
    assert fixed(Ledger([said("Ben", "reject"), said("Ana", "accept", "R1")])) == []
    ledger = Ledger([said("Ben", "accept"), said("Ana", "reject", "R1", reason="A name")])
    assert fixed(ledger) == ["R2"] and without("id:R1", JOBS[0].findings, ledger.rejections())
    assert disputed(ledger, JOBS) == [
        "R1, note: Ana and Ben disagree about 'anual' (Ana rejects it here (A name); Ben accepts it everywhere)"
    ]


@pytest.mark.parametrize("record", ["R1", ""])
def test_a_rejection_does_not_hide_a_field_that_a_colleague_has_retyped(record):
    (found,) = JOBS[0].findings
    anew = Entry(**retyped(JOBS[0], found)._asdict(), decision="accept", value="Yearly", who="Ben")
    assert not without("id:R1", [found], Ledger([said("Ana", "reject", record)]).rejections())
    assert without("id:R1", [found], Ledger([said("Ana", "reject", record), anew]).rejections())


def test_the_page_and_apply_agree_on_what_stands(tab):
    chance, jobs, entries, wanted = random.Random(18), [], [], {}
    for n in range(80):
        slip = {"wrong": f"anual{n}", "right": f"annual{n}"}
        jobs.append(job(n, finding(*slip.values())))
        views = {}
        for record in ("", f"R{n}"):
            for who in chance.sample(["Ana", "Ben", "Cy"], chance.choice([0, 1, 1, 2])):
                views[who] = chance.choice([("accept", None)] * 3 + [("reject", None), ("accept", "yearly")])
                entries.append(said(who, views[who][0], record, value=views[who][1], **slip))
        kinds = set(views.values())
        wanted[f"R{n}"] = "disputed" if len(kinds) > 1 else f"{kinds.pop()[0]}ed" if kinds else "open"
    page = tab(offline(jobs, *entries))
    assert (
        page.evaluate("Object.fromEntries(places.map((each) => [each.job.label, verdictOf(each)]))") == wanted
    )
    assert fixed(Ledger(entries), jobs) == [name for name, verdict in wanted.items() if verdict == "accepted"]
    assert len(disputed(Ledger(entries), jobs)) == list(wanted.values()).count("disputed") > 10


def test_settling_one_place_leaves_a_colleagues_everywhere(tab, serve):
    page = tab(serve(JOBS, said("Ben", "reject", reason="It is Spanish")))
    decide(page, "Shift+A")
    assert "stays open" in page.inner_text("#message") and fixed(Ledger.load()) == []
    assert "Ana accepted this here" in page.inner_text("#standing")
    assert "Ben rejected this everywhere" in page.inner_text("#standing")
    page.locator("#standing p", has_text="Ana").get_by_role("button").click()
    decide(page)
    assert fixed(Ledger.load()) == ["R1"] and not Ledger.load().disputes()
    assert [each.reason for each in Ledger.load() if not each.path] == ["It is Spanish"]
    decide(page, "u")
    assert len(Ledger.load().disputes()) == 1


@pytest.mark.parametrize("keys", [("a", "r"), ("Shift+R", "Shift+A")])
def test_a_tab_that_is_behind_overwrites_nothing(tab, serve, keys):
    url = serve(JOBS)
    first, second = tab(url), tab(url)
    decide(first, keys[0])
    decide(second, keys[1])
    assert fixed(Ledger.load()) == [] and "another tab" in second.inner_text("#warning")
    assert {each.decision for each in Ledger.load().disputes()[0].entries} == {"accept", "reject"}
    second.get_by_text("Show it").click()
    decide(second, "a")  # Now both sides have been seen.
    assert "R1" in fixed(Ledger.load()) and {each.who for each in Ledger.load()} == {"Ana"}


def test_undo_in_one_tab_leaves_anothers_later_decision(tab, serve):
    first = tab(url := serve(JOBS[:1]))
    decide(first, "Shift+A")
    decide(tab(url), "Shift+R")
    decide(first, "u")
    assert [each.decision for each in Ledger.load()] == ["reject"]


def test_offline_tabs_lose_nothing_even_before_they_hear_of_each_other(tab):
    first, second = tab(url := offline(JOBS)), tab(url)
    second.evaluate("window.isDeaf = true")
    press(first, "a")
    second.wait_for_function("() => localStorage.length > 0")
    press(second, "Shift+R")
    ledger = Ledger.load(save(second))
    assert fixed(ledger) == ["R2"]
    assert {each.who for each in ledger.disputes()[0].entries} == {"curator", "curator (another tab)"}


@pytest.mark.parametrize("typed", [None, "Hail"])
def test_a_passage_is_held_up_whole(tab, serve, typed):
    page = tab(serve(PASSAGE))
    with Ledger.changing() as ledger:
        edit = PASSAGE[0].findings[0].edits[-1]
        ledger.add([said("Ben", "reject", wrong=edit.wrong, right=edit.right)])
    if typed:
        press(page, "e")
        page.fill("#value", typed)
    decide(page, "Control+Enter" if typed else "a")
    assert "1 disputed" in page.inner_text("#tally") and not fixed(Ledger.load(), PASSAGE)
    assert "Ben rejects it" in disputed(Ledger.load(), PASSAGE)[0]
    page.locator("#standing p", has_text="Ana").get_by_role("button").click()
    decide(page)
    assert [each.new_value for each in accepted(Ledger.load(), PASSAGE)] == [
        typed or "Snow lay in the fields"
    ]


def test_the_board_applies_again_and_takes_back(tab, serve):
    def write(in_place, expected):
        page.click("#apply")
        page.set_checked("#in-place", in_place)
        page.click("#write:enabled")
        page.locator("#message", has_text=expected).wait_for()
        return json.loads(Path("in.jsonl").read_text())["note"]

    page = tab(serve([job(1, finding("Teh rate, anual", "The rate, annual"))]))
    decide(page, "a")
    write(False, "Wrote corrected/in.jsonl")
    decide(page, "u")
    write(False, "Removed corrected/in.jsonl")
    decide(page, "a")
    assert write(True, "1 field corrected") == "The rate, anual"
    decide(page, "a")
    assert write(True, "1 field corrected") == "The rate, annual"
    decide(page, "u", "u")
    assert write(True, "put back") == "Teh rate, anual"


def format_1(name, verdict):
    decision = {
        "record": "R1",
        "source": {"file": "in.jsonl", "line": 1},
        "path": "note",
        "decision": verdict,
    }
    decision |= {"current": "Teh rate, anual", "suggested": "Teh rate, annual"}
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(
        json.dumps({"format": "reviewfleet-decisions", "version": 1, "decisions": [decision]})
    )
    return Path(name)


def test_files_of_format_1_that_disagree_fix_nothing(tab, caplog, capsys):
    def is_applied(*paths):
        with pytest.raises(Exit):
            apply(list(paths))
        return Path("corrected/in.jsonl").exists()

    Path("in.jsonl").write_text(json.dumps(records_of(JOBS)["b1-1"]) + "\n")
    files = format_1("ben/decisions.json", "reject"), format_1("cy/decisions.json", "accept")
    assert is_applied(files[1]) and not is_applied(*files)
    assert "ben/decisions.json rejects it; cy/decisions.json accepts it" in caplog.text
    merge(ledger := Ledger(), files)
    assert len(ledger.disputes()) == 1

    with Ledger.changing() as ledger:
        ledger.add([said("Ben", "reject")])
    assert not is_applied(files[1]) and "Ben rejects it" in capsys.readouterr().err

    page = tab(offline(JOBS))
    for file, tally in zip(files, ("1 rejected", "1 disputed"), strict=True):
        page.set_input_files("#file", file)
        page.locator("#tally", has_text=tally).wait_for()


def test_sheets_that_name_nobody_do_not_replace_each_other_but_one_may_be_revised(local):
    def sheet(name, verdict, saved):
        heading, row = Path("report.csv").read_text("utf-8-sig").splitlines()
        blanks = "," * (heading.split(",").index("about") - heading.split(",").index("decision"))
        Path(name).write_text(
            f"{heading}\n{row.replace(f',{blanks}{chr(34)}', f',{verdict}{blanks}{chr(34)}')}\n"
        )
        os.utime(name, (saved, saved))
        return name

    def is_applied(*names):
        assert local.run("apply", *names).code == 0
        return Path("corrected/in.jsonl").exists()

    local.run(
        "review", local.write("in.jsonl", [{"id": "A", "note": "Local goverment"}]), "--output", "report.csv"
    )
    assert not is_applied(sheet("ben.csv", "reject", 1e9), sheet("cy.csv", "accept", 2e9))
    local.run("decide", "ben.csv")
    assert not is_applied("cy.csv")
    assert "Ana rejects it; Ana (cy.csv) accepts it" in local.run("decide", "cy.csv").err
    assert "disagree" not in local.run("decide", sheet("ben.csv", "accept", 1.5e9)).err and is_applied()
