"""Entries, schedules, turns and messages, without a review."""

import json
import re
import threading
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st
from redbeat import RedBeatSchedulerEntry

from mail import SECRET
from reviewfleet.cli.watch import _Keeper
from reviewfleet.cli.watch_run import MAX_TRIES, run_entry
from reviewfleet.config import load_config
from reviewfleet.errors import ConfigError
from reviewfleet.findings.finding import Finding
from reviewfleet.store import Store
from reviewfleet.store.watches import LEASE
from reviewfleet.watch.entries import cron, load_watches
from reviewfleet.watch.messages import inert, report
from reviewfleet.watch.news import Named, News
from reviewfleet.watch.outbox import Message, send, waiting
from reviewfleet.watch.schedule import Beat
from reviewfleet.watch.turn import Turn


def configured(**changes):
    entry = {"source": "ckan+http://127.0.0.1:1", "schedule": "0 6 * * mon"} | changes
    Path("reviewfleet.yml").write_text(json.dumps({"watch": {"portal": entry}}))
    return load_watches(scheduled=True)[0]


@pytest.fixture
def store(redis_server):
    with closing(Store(redis_server.url)) as opened:
        yield opened


@pytest.mark.parametrize(
    ("changes", "told"),
    [
        ({"shedule": "x"}, "did you mean 'schedule'"),
        ({"schedule": None}, "has no schedule"),
        ({"schedule": "weekly"}, "five fields"),
        ({"schedule": "0 25 * * *"}, "is no schedule"),
        ({"schedule": "0 6 * * moon"}, "is no schedule"),
        ({"schedule": "0 6 31 2 *"}, "never occurs"),
        ({"schedule": "0 6 1 * mon"}, "a day of the month or a day of the week"),
        ({"timezone": "Lisbon"}, "unknown time zone"),
        ({"source": "https://data.example.org"}, "write the kind"),
        ({"source": "absent.jsonl"}, "does not exist"),
        ({"notify_env": ["NOT_SET"]}, "NOT_SET is not set"),
        ({"notify_env": ["BROKEN"]}, "not an Apprise URL"),
        ({"notify_env": [f"slack://{SECRET}"]}, "not the URL itself"),
        ({"publishers": {"North": {"notify_env": ["X"]}}}, "add notify_env"),
        ({"notify_env": ["X"], "publishers": {"": {"notify_env": ["X"]}}}, "needs a name"),
        ({"profile": "dcat-app"}, "dcat-ap"),
        ({"model": "gpt"}, "unknown model"),
    ],
)
def test_a_mistake_is_an_error_at_the_start(clean_environment, monkeypatch, caplog, changes, told):
    monkeypatch.setenv("BROKEN", f"nosuch://{SECRET}")
    with pytest.raises(ConfigError, match=f"line 1: watch.portal.*{told}") as raised:
        configured(**changes)
    assert SECRET not in str(raised.value) + caplog.text


def test_sunday_has_both_of_its_numbers():
    assert [cron(f"0 6 * * {days}").day_of_week for days in ("7", "5-7", "0-7")] == [
        {0},
        {5, 6, 0},
        {*range(7)},
    ]


def test_the_entries_are_no_part_of_a_workers_fingerprint(clean_environment):
    before = load_config().fingerprint
    configured()
    assert load_config().fingerprint == before


def test_two_watchers_make_up_missed_runs_once_and_one_takes_over(store, redis_server):
    watch = configured(timezone="Asia/Tokyo")
    first, second = Beat(store, watch, "first"), Beat(store, watch, "second")
    assert (first.tick(), second.tick()) == (True, False)
    view = store.watches.view(watch.id)
    assert (
        not view.due
        and f"{datetime.fromtimestamp(view.next, ZoneInfo('Asia/Tokyo')):%a %H:%M}" == "Mon 06:00"
    )

    stored = RedBeatSchedulerEntry.from_key(f"redbeat:{watch.id}:{watch.id}", first.scheduler.app)
    stored.reschedule(datetime.now(UTC) - timedelta(weeks=3))
    assert not second.tick() and not store.watches.view(watch.id).due
    lease = f"rf:watch:{watch.id}:beat"
    assert 0 < redis_server.client.ttl(lease) <= LEASE
    redis_server.client.delete(lease)  # The first has died, and its lease has run out.
    assert second.tick() and (due := store.watches.view(watch.id).due)
    assert store.watches.finish(watch.id, "run", due, "", {})
    assert (first.tick(), second.tick(), store.watches.view(watch.id).due) == (False, True, "")

    redis_server.client.flushall()
    assert second.tick() and store.watches.view(watch.id).next == view.next


def test_runs_do_not_overlap_and_one_that_keeps_dying_is_told(store, mailbox):
    watch = configured(notify_env=["TEAM"])
    store.watches.note(watch.id, due=1, tries=MAX_TRIES)
    turn = Turn(store, watch.id)
    assert turn.take()
    with turn:
        assert run_entry(store, watch, only_if_due=True) == 0 and not mailbox.take()
        assert not store.watches.finish(watch.id, "an earlier run", "1", "", {})
    assert run_entry(store, watch, only_if_due=True) == 3
    assert "was killed 3 times" in mailbox.take()[0].text and not store.watches.view(watch.id).due


def test_only_the_address_that_failed_is_tried_again(mailbox, monkeypatch, caplog):
    monkeypatch.setenv("BOTH", f"{mailbox.url('north')} {mailbox.url('south')}")
    message, mailbox.refused = Message(variable="BOTH", title="News", body="Text"), {"south"}
    assert not send(message) and "BOTH" in caplog.text and SECRET not in caplog.text
    mailbox.refused = set()
    assert send(message) and [each.to for each in mailbox.take()] == ["north", "south"]


def test_a_watcher_sends_a_message_again_when_its_wait_is_over(store, mailbox):
    watch = configured(notify_env=["TEAM"])
    keeper, mailbox.refused = _Keeper(store, watch, threading.Event()), {"team"}
    for title in ("First", "Second"):
        message = Message(variable="TEAM", title=title, body="Text")
        store.watches.keep_message(watch.id, message.id, message.model_dump_json())
    keeper._look()
    first, second = waiting(store, watch.id)
    assert (first.tries, second.tries) == (1, 0) and first.not_before > first.written
    mailbox.refused = set()
    for not_before, sent in ((2**40, []), (0, ["First", "Second"])):
        first.not_before = not_before
        store.watches.keep_message(watch.id, first.id, first.model_dump_json())
        keeper._look()
        assert [each.subject for each in mailbox.take()] == sent
    assert not waiting(store, watch.id)


def test_a_records_text_stays_text_in_a_short_message(mailbox):
    text = "@everyone <!channel> <a href='https://x.test'>a</a> [b](https://x.test)\r\nBcc: x " * 9
    new = [(Named(text), Finding((text,), f"{n} {text}")) for n in range(99)]
    (message,) = report("portal", News(False, new=new), [], []).to(("TEAM",))
    assert len(message.body) < 2000 and send(message)
    (mail,) = mailbox.take()
    assert "everyone" in mail.text and "94 other causes" in mail.text
    assert not re.search(r"@|<a |<!ch|\]\(|://", mail.text)


@given(
    st.lists(st.sampled_from([*"@<>[]()`*_~|\\&#;:/\n\r\x1b\u2028 a1", "www.", "a.io", "://", "&lt;"])).map(
        "".join
    )
)
def test_no_text_becomes_markup(text):
    assert not re.search(
        r"[@<>\[\]`*~|\n\r\x1b\u2028]|://|&#?\w+;|\bwww\.|\w\.io|(?<!\w)_|^#", inert(text, 60)
    )
