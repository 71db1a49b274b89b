"""Whole runs, with a real Redis, worker and SMTP server."""

import json
import signal
import socket
import threading
import time
from contextlib import closing
from datetime import date

import pytest
from typer import Exit

from dashboard import fetch, start_flower
from mail import SECRET
from portals import Ckan
from reviewfleet.cli.watch import watch
from reviewfleet.curation.history import History
from reviewfleet.curation.ledger import Ledger
from reviewfleet.curation.plans import PutOff
from reviewfleet.store import Store
from reviewfleet.watch.entries import load_watches
from rig import until
from scripted import Reply
from team import SINGLY, play, record


@pytest.fixture
def once(capsys):
    """Runs `watch --once` in this process, and returns its exit status."""

    def run():
        before = signal.getsignal(signal.SIGTERM)
        with pytest.raises(Exit) as ended:
            watch(once=True)
        signal.signal(signal.SIGTERM, before)
        assert SECRET not in "".join(capsys.readouterr())
        return ended.value.exit_code

    return run


def test_a_portal_is_watched_week_by_week(mailbox, redis_server, local, once):
    def edit(number, notes):
        portal.records[f"id-{number:03}"]["notes"] = notes
        portal.touch(portal.records[f"id-{number:03}"])

    local.worker()
    records = [
        Ckan.record(n, f"Counts of the people in town {n}.") | {"title": f"Town {n}"} for n in range(4)
    ]
    with closing(Ckan(records)) as portal:
        publishers = {"North": {"notify_env": ["NORTH"]}, "south": {"notify_env": ["SOUTH"]}}
        entry = {"source": portal.address, "notify_env": ["TEAM"], "publishers": publishers}
        local.configure(watch={"portal": entry | {"output": "site", "url": "https://example.org/q"}})
        edit(0, "Counts of the the people in town 0.")
        assert once() == 0
        north, *_, team = mailbox.take()
        assert "The first run found" in team.text and "https://example.org/q/portal.html" in team.text
        assert (
            "Town 0" in north.text
            and "Town 1" not in north.text
            and "portal-publishers/north.html" in north.text
        )
        assert (local.folder / "site/portal-publishers/north.html").exists()

        portal.requests.clear()
        assert (once(), mailbox.take()) == (0, [])
        assert all("fl" in each.query for each in portal.requests), "only the listing is asked for"

        portal.hook = lambda request: (404, {"success": False})
        assert once() == 3
        assert [each[:2] for each in mailbox.take()] == [("team", "portal: the run failed")]

        portal.hook, mailbox.refused = lambda request: None, {"south"}
        edit(0, "Counts of the people in town 0.")
        edit(1, "Counts of of the people in town 1.")
        portal.records["id-001"]["license_id"] = "cc-by"
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("reviewfleet.cli.watch_run._SEND_AFTER", [0])
            assert once() == 3
        north, team = mailbox.take()
        assert north.subject == "portal, North: 0 new, 1 fixed" and "Town 1" not in north.text
        assert "New: 1 finding" in team.text and "Fixed:" in team.text and ", up " in team.text
        keys = redis_server.client.keys("rf:watch:*")
        assert SECRET not in str([redis_server.client.hgetall(each) for each in keys if "outbox" in each])

        mailbox.refused = set()
        assert once() == 0
        (south,) = mailbox.take()
        assert south.to == "south" and "Town 1" in south.text and "Town 0" not in south.text
        assert not portal.writes
    (history,) = (json.loads(each.read_text()) for each in (local.home / "history").iterdir())
    assert len(history["runs"]) == 4 and len(history["scores"]) == 2
    assert not any(SECRET.encode() in each.read_bytes() for each in local.home.rglob("*") if each.is_file())


def test_a_short_run_is_told_and_an_unchanged_one_costs_nothing(mailbox, fleet, model, once):
    fleet.worker()
    fleet.write("in.jsonl", [record(1), record(2, name="Snowfall in millimetres")])
    fleet.configure(watch={"files": {"source": "in.jsonl", "notify_env": ["TEAM"]}})
    assert once() == 0 and len(mailbox.take()) == 1 and (calls := len(model.requests))
    assert (once(), mailbox.take(), len(model.requests)) == (0, [], calls)
    fleet.write("in.jsonl", json.dumps(record(1)) + '\n{"idno": "REC-2", "na\n')
    assert once() == 3
    (mail,) = mailbox.take()
    assert "incomplete" in mail.subject and "1 of 2 records could not be reviewed" in mail.text
    assert "Fixed" not in mail.text and "score" not in mail.text


def test_what_was_put_off_and_a_name_that_no_record_has_are_each_told_once(
    mailbox, redis_server, local, once
):
    def put_off(until):
        (subject,) = History.of(["in.jsonl"]).open[0].subjects
        with Ledger.changing() as ledger:
            ledger.plans.overrule([PutOff(until=until, who="Ada", record="A", **subject._asdict())])

    local.worker()
    local.write("in.jsonl", [{"id": "A", "title": "Rain in the the hills"}])
    entry = {"source": "in.jsonl", "notify_env": ["TEAM"]}
    local.configure(watch={"files": entry})
    assert once() == 0 and "'the the'" in mailbox.take()[0].text

    put_off(date.max)
    local.configure(watch={"files": entry | {"publishers": {"Nroth": {"notify_env": ["NORTH"]}}}})
    assert once() == 0
    (mail,) = mailbox.take()
    assert mail.subject == "files: 0 new, 0 fixed" and "No record has the publisher Nroth" in mail.text

    put_off(date.today())
    assert once() == 0
    (mail,) = mailbox.take()
    assert mail.subject == "files: 1 new, 0 fixed" and "'the the'" in mail.text
    assert (once(), mailbox.take()) == (0, [])


def test_a_fleet_with_no_worker_or_no_redis_is_told(mailbox, redis_server, local, once):
    local.write("in.jsonl", [record(1)])
    local.configure(watch={"files": {"source": "in.jsonl", "notify_env": ["TEAM"], "patience": 0.1}})
    assert once() == 3 and "no worker is running" in mailbox.take()[0].text
    assert not redis_server.client.keys("rf:open:*"), "no paused batch is left behind"
    redis_server.kill()
    assert once() == 3 and "can't reach Redis" in mailbox.take()[0].text
    redis_server.start()


def test_max_hours_ends_a_run_that_waits_for_a_silent_portal(mailbox, redis_server, local, once):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        source = f"ckan+http://127.0.0.1:{silent.getsockname()[1]}"
        local.configure(watch={"portal": {"source": source, "notify_env": ["TEAM"], "max_hours": 1e-5}})
        woken = []
        rescue = threading.Timer(10, lambda: (woken.append(True), silent.close()))
        rescue.start()
        status = once()
        rescue.cancel()
    assert (status, woken) == (3, []) and "longer than max_hours" in mailbox.take()[0].text


def test_a_watcher_runs_what_is_due_and_flower_shows_it(mailbox, redis_server, local):
    local.write("in.jsonl", "not JSON")
    local.configure(watch={"files": {"source": "in.jsonl", "schedule": "0 6 1 1 *", "notify_env": ["TEAM"]}})
    (entry,), store = load_watches(scheduled=True), Store(redis_server.url)
    store.watches.note(entry.id, due=time.time())  # As a watcher that died in the run left it.
    store.watches.note("by-cron", name="cron")  # As `--once` leaves it.
    watcher = local.start("watch")
    _, url = start_flower(local)
    assert until(mailbox.take)[0].subject == "files: the run failed"
    page = fetch(f"{url}watch", login=None)[1]
    assert "0 6 1 1 * (UTC)" in page and "06:00:00" in page and ">failed<" in page and SECRET not in page
    assert "--once" in page and "no watcher is alive" not in page
    watcher.terminate()
    assert local.finish(watcher).code == 0
    assert not store.watches.view(entry.id).is_watched and not store.watches.view(entry.id).due
    store.close()


def test_each_run_has_its_own_budget_and_goes_on_from_the_last(mailbox, fleet, model, once):
    model.script = lambda request: Reply(json.dumps(play(request)), thinking=1000)
    fleet.worker()
    fleet.write("in.jsonl", [record(number) for number in range(6)])
    entry = {"source": "in.jsonl", "notify_env": ["TEAM"], "max_tokens": 25_000, "manifest": SINGLY[1]}
    fleet.configure(watch={"files": entry})
    assert once() == 3
    (mail,) = mailbox.take()
    assert "incomplete" in mail.subject and "the budget is spent" in mail.text
    assert sum(sum(each.billed) for each in model.requests) <= 25_000
    assert any(once() == 0 for _ in range(6))
    assert any("Open: 6 findings in 6 records" in each.text for each in mailbox.take())
