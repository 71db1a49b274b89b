"""Plans, the login, and a board that has no Redis."""

import json
from base64 import b64encode
from datetime import date, timedelta
from pathlib import Path

import pytest
from typer import Exit

from curation.test_board import finding, job
from reviewfleet.cli.apply import apply
from reviewfleet.cli.board import board
from reviewfleet.cli.check import check
from reviewfleet.curation.board.desk import Deciding, Desk
from reviewfleet.curation.board.login import USERS, Forged, Login
from reviewfleet.curation.board.server import BoardServer
from reviewfleet.curation.history import History
from reviewfleet.curation.ledger import NAME, Entry, Ledger
from reviewfleet.curation.merging import merge
from reviewfleet.curation.plans import Assignment, PutOff
from reviewfleet.curation.roster import Roster
from reviewfleet.errors import InputError

pytestmark = pytest.mark.usefixtures("clean_environment")
SLIP = {"wrong": "goverment", "right": "government"}


def put_off(record, days, **more):
    until = None if days is None else date.today() + timedelta(days)
    return PutOff(until=until, **SLIP, record=record, key=f"id:{record}", path="note", who="Ana", **more)


def write_records(**notes):
    Path("in.jsonl").write_text(
        "".join(json.dumps({"id": name, "note": note}) + "\n" for name, note in notes.items())
    )


def test_the_latest_plan_holds_whichever_side_git_puts_first():
    old, new = {"when": "2020-01-01T00:00:00Z"}, {"when": "2021-01-01T00:00:00Z"}
    given = {"assign": "publisher", "name": "Harbour", "who": "Ana"}
    ours = Ledger([put_off("A", 5, **old), Assignment(**given, to="Ben", **new)])
    theirs = Ledger([put_off("A", None, **new), Assignment(**given, to="Cy", **old)])
    assert '"version": 4' in ours.to_text() and '"version": 3' in Ledger().to_text()
    for one, other in ((ours, theirs), (theirs, ours)):
        Path(NAME).write_text(f"<<<<<<< HEAD\n{one.to_text()}=======\n{other.to_text()}>>>>>>> theirs\n")
        merge(merged := Ledger(), [Path(NAME)])
        assert set(merged.plans) == {put_off("A", None, **new), Assignment(**given, to="Ben", **new)}


def test_check_leaves_out_what_is_put_off_until_its_day_and_its_history_agrees(capsys):
    write_records(A="Local goverment", B="The goverment", C="A goverment")
    Path(NAME).write_text(Ledger([put_off("A", 1), put_off("B", 0)]).to_text())
    with pytest.raises(Exit):
        check(["in.jsonl"], history=True)
    said = capsys.readouterr()
    assert "2 findings in 2 records. Left out 1 finding put off" in said.err and "(A:" not in said.out
    assert [each.open for each in History.of(["in.jsonl"]).runs] == [2]


def test_review_and_report_leave_out_what_is_put_off(local):
    write_records(A="Local goverment", B="The goverment")
    Path(NAME).write_text(Ledger([put_off("A", 1)]).to_text())
    said = local.run("review", "in.jsonl").err
    assert "1 finding in 1 record" in said and "Left out 1 finding put off" in said and "rejected" not in said
    rejection = Entry(decision="reject", **SLIP, record="B", key="id:B", path="note", who="Ana")
    Path(NAME).write_text(Ledger([put_off("A", 1), rejection]).to_text())
    said = local.run("report", "--output", "out.json").err
    assert "1 finding put off" in said and "1 finding rejected" in said
    written = json.loads(Path("out.json").read_text())
    assert [(each["findings"], each["rejected"]) for each in written] == [([], 0), ([], 1)]


def test_apply_needs_no_redis_after_a_board_from_files_and_ends_with_its_refusals(monkeypatch, capsys):
    monkeypatch.setattr(BoardServer, "serve_forever", lambda _: None)
    for module in ("board", "decided"):
        monkeypatch.setattr(f"reviewfleet.cli.{module}.open_store", lambda: pytest.fail("Redis was asked"))
    write_records(A="Local goverment", B="The goverment")
    board(["in.jsonl"])
    board()
    Path(NAME).write_text(Ledger([Entry(decision="accept", **SLIP, who="Ana")]).to_text())
    write_records(A="Local goverment", B="The council")
    with pytest.raises(Exit) as ended:
        apply()
    assert ended.value.exit_code == 3 and "Local government" in Path("corrected/in.jsonl").read_text()
    assert capsys.readouterr().err.endswith("\nRefused: B, note: the value has changed since the review\n")


def test_serving_beyond_loopback_needs_a_login():
    with pytest.raises(InputError, match=USERS):
        board(["in.jsonl"], host="0.0.0.0")


@pytest.mark.parametrize("listed", ["secret-secret", "Ana:secret", "Ana:secret-secret,Ana:secret-secret"])
def test_a_bad_list_of_users_is_refused_and_not_quoted(monkeypatch, listed):
    monkeypatch.setenv(USERS, listed)
    with pytest.raises(InputError, match=USERS) as error:
        Login.from_environment()
    assert "secret" not in str(error.value)


def test_only_a_users_own_password_logs_them_in():
    login = Login({"Ana": "first: password", "Ben": "second password"})
    tries = ("Ana:first: password", "Ben:first: password", "Cy:", "")
    assert [login.user(f"Basic {b64encode(each.encode()).decode()}") for each in tries] == [
        "Ana",
        None,
        None,
        None,
    ]
    assert login.user("Basic é") is login.user("") is None


def test_nobody_who_is_logged_in_decides_for_another():
    jobs = [job(1, finding("goverment", "government"))]
    desk = Desk("b1", jobs, Roster(jobs), Login({}))
    bens = Entry(decision="reject", **SLIP, who="Ben")
    desk.decide(Deciding(add=[bens]), "Ben")
    here = {"decision": "accept", "record": "R1", "key": "id:R1", "path": "note", **SLIP}
    for change in (
        Deciding(add=[Entry(**here, who="Ben")]),
        Deciding(add=[Entry(**here, who="Ben", reason="Ana settled this place for them")]),
        Deciding(withdraw=[bens]),
        Deciding(withdraw=[bens.model_copy(update={"reason": "Ana settled this place for them"})]),
        Deciding(withdraw=[bens], add=[Entry(decision="accept", **SLIP, who="Ana")]),
        Deciding(plans=[Assignment(assign="cause", name="1", to="Ana", who="Ben")]),
    ):
        with pytest.raises(Forged):
            desk.decide(change, "Ana")
    assert list(Ledger.load()) == [bens] and not Ledger.load().plans
