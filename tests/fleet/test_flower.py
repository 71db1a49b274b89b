"""Flower as an operator meets it: a real server, Redis, worker, browser and Prometheus."""

import json
import os
import re
import signal
import socket
import subprocess
import time

import pytest

from browser import open_page
from dashboard import LOGIN, REDIS_PASSWORD, Site, fetch, metrics, start_flower
from reviewfleet.agents.assets import DEFAULT_MANIFEST
from reviewfleet.errors import ConfigError
from reviewfleet.fleet.dashboard.hooks import redact
from reviewfleet.fleet.dashboard.server import check_access
from reviewfleet.store.census import STANDINGS
from rig import RedisServer, Rig, until
from scripted import HANG, Failure, ScriptedModel
from team import play, record

MARKUP = '"><img src=x id=injected>'
MODEL = "[data-breaker^='model:']"


@pytest.fixture(scope="module")
def shared(tmp_path_factory, fork_server):
    user = ("--user", "fleet", "on", f">{REDIS_PASSWORD}", "~*", "&*", "+@all")
    server = RedisServer(tmp_path_factory.mktemp("redis"), "--appendonly", "yes", *user)
    with ScriptedModel(play) as model:
        with pytest.MonkeyPatch.context() as patch:
            for name in [
                name for name in os.environ if name.startswith(("REVIEWFLEET_", "OPENAI_", "FLOWER_"))
            ]:
                patch.delenv(name)
            rig = Rig(
                tmp_path_factory.mktemp("fleet"),
                fork_server.Popen if fork_server else subprocess.Popen,
                REVIEWFLEET_REDIS_URL=server.url.replace("//", f"//fleet:{REDIS_PASSWORD}@"),
                REVIEWFLEET_MODEL="openai:scripted",
                OPENAI_BASE_URL=model.openai_url,
                OPENAI_API_KEY="sk-test-0123456789",
            )
        try:
            site = Site(rig, server, model)
            login = dict(zip(("username", "password"), LOGIN.split(":"), strict=True))
            with open_page(http_credentials=login) as site.page:
                site.page.on("dialog", lambda dialog: dialog.accept(MARKUP))
                yield site
            site.close()
        finally:
            rig.close()
            server.kill()


@pytest.fixture
def site(shared, clean_environment):
    shared.tidy()
    yield shared
    assert not shared.page.locator("#injected").count()
    assert REDIS_PASSWORD not in shared.page.content()


def visit(site, path=""):
    site.page.goto(site.url + path)
    return site.page


def text(page, selector):
    return " ".join(page.locator(selector).inner_text().split())


def settled(url, **expected):
    """Wait until the records stand so."""
    until(
        lambda: time.sleep(0.05) or shown(url) == expected, 30
    )  # Asking without a rest would slow the worker.


def shown(url):
    """The first page's counts, without the cost of a browser's load."""
    found = re.findall(r'<p id="(\w+)" class="metric-value[^>]*>(\d+)<', fetch(url)[1])
    return {name: int(number) for name, number in found if number != "0"}


def cards(page):
    return {name: number for name in STANDINGS if (number := int(text(page, f"#{name}")))}


def test_an_outage_shows_on_every_page_in_records(site):
    site.model.script = lambda request: Failure(503)
    large = record(
        9, notes=[f"Station {number} measures the rain every day of the year." for number in range(50)]
    )
    site.client.submit_many([*map(record, range(6)), record(0)], "catalogue.yml", fresh=True)
    job = site.client.submit(large, fresh=True)
    settled(site.url, parked=8)

    page = visit(site)
    assert cards(page) == {"parked": 8}
    assert "0 of 7 done, 7 parked" in text(page, "[data-batch]:has-text('submit_many')")
    assert "503" in text(page, "[data-batch]:has-text('submit_many') .waits")
    for path in ("workers", "tasks", "broker", "breakers", f"task/{job.job_id}"):
        assert "The breaker model:openai:scripted is open." in fetch(site.url + path)[1]
    visit(site, f"worker/{site.worker.name}").get_by_text("Records parked: 8.").wait_for()
    assert page.locator("main button:visible").all_inner_texts() == ["Shut Down"]
    assert not page.locator("#worker-pool-grow, #worker-pool-restart").count()
    assert REDIS_PASSWORD not in page.content()

    page.get_by_role("link", name="Breakers", exact=True).click()
    assert (text(page, f"{MODEL} .state"), text(page, f"{MODEL} .parked")) == ("open", "8")
    assert re.fullmatch(r"in \d+ s", text(page, f"{MODEL} .probe"))
    assert "primary" in text(page, f"{MODEL} .agents") and "open" in text(page, f"{MODEL} .transitions")
    agent = "[data-breaker^='agent:primary']:has-text('catalogue.yml')"
    assert text(page, f"{agent} .state") == "unavailable"
    assert text(page, f"{agent} .cause") == "model:openai:scripted is open"
    name, figures = page.locator(MODEL).get_attribute("data-breaker"), metrics(site.url)
    assert figures[f'breaker_state{{kind="model",name="{name}",state="open"}}'] == 1
    assert figures[f'breaker_parked_jobs{{kind="model",name="{name}"}}'] == 8

    site.model.script = play
    page.locator(MODEL).get_by_role("button", name="Reset").click()
    page.locator(f"{agent} .state :text-is('closed')").wait_for()
    settled(site.url, done=8)
    home = fetch(site.url)[1]
    assert "alert-danger" not in home and re.search(r">[1-9][\d,]* tokens", home)


def test_a_hold_needs_the_login_and_this_site_and_keeps_the_last_error(site):
    site.model.script = lambda request: Failure(503)
    job = site.client.submit(record(), fresh=True)
    settled(site.url, parked=1)
    page = visit(site, "breakers")
    form, reset = {"name": page.locator(MODEL).get_attribute("data-breaker")}, f"{site.url}api/breaker/reset"
    page.locator(MODEL).get_by_role("button", name="Hold").click()
    page.locator(f"{MODEL} .state :text-is('held open')").wait_for()
    assert text(page, f"{MODEL} .cause") == MARKUP and "503" in text(page, f"{MODEL} .error")

    assert fetch(reset, form, login=None)[0] == fetch(reset, form, login="ada:sécret")[0] == 401
    assert fetch(reset, form, **{"Sec-Fetch-Site": "cross-site"})[0] == 403
    assert fetch(reset, form, Origin="http://other.example")[0] == 403
    assert fetch(reset)[0] == 405
    assert fetch(reset, {"name": "model:100%"}) == (404, "There is no breaker model:100% in use.")
    asked = [
        site.rig.start(name, env={"TZ": "IST-5:30", "COLUMNS": "300"}) for name in ("breakers", "batches")
    ]
    said, batches = (site.rig.finish(each).out for each in asked)
    assert f"held because: {MARKUP}" in said and re.search(r"last error, at .* \+0530: .*503", said)
    assert "+0530" in batches

    site.redis.client.zadd("rf:patience", {job.job_id: 0})  # As when max_wait has passed.
    settled(site.url, failed=1)
    assert "gave up after waiting" in fetch(f"{site.url}tasks?state=failed")[1]


def test_a_failure_shows_its_reason_until_it_is_retried(site):
    site.model.script = lambda request: Failure(400, "no thanks")
    job = site.client.submit(record(idno=MARKUP), fresh=True)
    settled(site.url, failed=1)
    page = visit(site, "tasks?state=failed")
    assert MARKUP in text(page, "[data-job]") and "no thanks" in text(page, "[data-job] .reason")
    assert job.job_id in fetch(f"{site.url}tasks?state=FAILURE&q=INJECTED")[1]
    assert job.job_id not in fetch(f"{site.url}tasks?q=another")[1]
    assert fetch(f"{site.url}tasks?state=lost")[0] == fetch(f"{site.url}tasks?from=x")[0] == 400
    assert "No jobs match" in fetch(f"{site.url}tasks?state=parked")[1]

    site.model.script = play
    site.store.jobs.retry([job.job_id])
    settled(site.url, done=1)
    assert metrics(site.url)['jobs_finished_total{status="failed"}'] >= 1  # A counter never falls.


def test_a_rejected_key_shows_on_its_model_and_alerts_prometheus(site):
    site.model.script = lambda request: Failure(401)
    site.client.submit_many(map(record, range(3)), DEFAULT_MANIFEST, fresh=True)
    settled(site.url, failed=1, parked=2)
    page = visit(site, "breakers")
    assert text(page, f"{MODEL} .state") == "refused"
    assert "rejected the credential" in text(page, f"{MODEL} .cause")
    assert "is paused" in text(page, "#notices") and "Last error" not in text(page, MODEL)
    assert (
        text(page, f"[data-breaker^='agent:primary']:has-text('{DEFAULT_MANIFEST}') .state") == "unavailable"
    )

    assert site.query('reviewfleet_records{status="parked"} == 2')
    assert site.query(f'reviewfleet_agent_available{{manifest="{DEFAULT_MANIFEST}"}} == 0')
    assert site.query('ALERTS{alertname="ReviewfleetBatchPaused"}')[0]["cause"] == "setup"
    assert "openai:scripted" in site.query('ALERTS{alertname="ReviewfleetModelRefused"}')[0]["name"]


def test_a_rejected_key_shows_with_no_paused_batch_until_a_call_is_answered(site):
    site.model.script = lambda request: Failure(401)
    site.client.submit(record(), fresh=True)
    settled(site.url, failed=1)
    until(lambda: "Calls to model:openai:scripted are refused." in fetch(site.url)[1])
    site.model.script = play
    site.client.submit(record(), fresh=True)
    settled(site.url, failed=1, done=1)
    until(lambda: "are refused" not in fetch(site.url)[1])


def test_a_new_worker_with_a_bare_name_is_listed_and_can_be_shut_down(site):
    worker = site.rig.start("worker", "--name", "w1", stderr=subprocess.DEVNULL)
    until(lambda: "celery@w1" in fetch(f"{site.url}workers")[1])
    assert fetch(f"{site.url}api/worker/shutdown/nobody", {})[0] == 404
    page, asked = visit(site, "worker/celery@w1"), []
    page.once("dialog", lambda dialog: asked.append(dialog.message))
    page.get_by_role("button", name="Shut Down").click()
    page.get_by_text("celery@w1 is not alive").wait_for()
    assert worker.wait(30) == 0 and asked[0].startswith("Shut down celery@w1?")


def test_the_breaker_of_a_replaced_key_warns_of_nothing_and_cannot_be_held(site):
    old, shared = "model:openai:scripted@0ldkey00", site.store.breakers.shared
    shared.hold(old, "The old key is revoked")
    page = visit(site, "breakers")
    row = page.locator(f"[data-breaker='{old}']")
    assert text(row, ".state") == "unused" and not page.locator("#notices .alert-danger").count()
    assert not any(old in name for name in metrics(site.url))
    assert fetch(f"{site.url}api/breaker/hold", {"name": old})[0] == 404
    assert "would stop nothing" in site.rig.run("breakers", "--hold", old).err
    assert old not in site.rig.run("breakers", "--hold", "scripted").err.partition("\n")[0]
    assert site.store.connection.redis.srem("teamgate:breakers", old)


def test_hosts_have_a_page_of_their_own_where_one_can_be_held(site):
    shared = site.store.links.breakers
    for number in range(250):
        shared.register(f"https://host{number}.test")
    shared.hold("https://<b>.test", "Its owner <i>asked</i>")
    assert ".test" not in fetch(f"{site.url}breakers")[1] and not any(
        ".test" in name for name in metrics(site.url)
    )
    page = visit(site, "hosts")
    assert page.locator("[data-host]").count() == 200 and not page.locator("#notices .alert-danger").count()
    assert text(page.locator("[data-host]").first, ".cause") == "Its owner <i>asked</i>"
    page = visit(site, "hosts?q=host249")
    page.get_by_role("button", name="Hold").click()
    page.get_by_role("button", name="Reset").first.wait_for()
    assert shared.read(["https://host249.test"])[1][0].held


def test_an_outage_after_a_rejected_key_is_the_cause_that_shows(site):
    site.model.script = lambda request: Failure(401, "Incorrect API key")
    site.client.submit(record(), fresh=True)
    until(lambda: "are refused" in fetch(site.url)[1])
    site.model.script = lambda request: Failure(503, "Overloaded")
    site.client.submit(record(2), fresh=True)
    until(
        lambda: "Overloaded" in (page := fetch(f"{site.url}breakers")[1]) and "Incorrect API key" not in page
    )


def test_the_search_finds_ids_and_keeps_what_is_typed_in_a_narrow_window(site):
    page = visit(site, "tasks")
    page.set_viewport_size({"width": 420, "height": 800})
    page.get_by_role("searchbox").press_sequentially("half a na")
    jobs = site.client.submit_many(map(record, range(51)), "checks.yml")
    page.get_by_role("link", name="Next").wait_for()
    page.keyboard.type("me")
    assert page.get_by_role("searchbox").input_value() == "half a name"
    for wanted, rows in ((jobs[7].job_id, 1), (jobs[7].batch_id, 50), ("0123456789ab-1", 0)):
        assert fetch(f"{site.url}tasks?q={wanted}")[1].count("data-job=") == rows
    for path in ("", "tasks", "workers", "broker", "breakers"):
        cells = visit(site, path).locator("#board td")
        assert (
            0 < max(cells.evaluate_all("all => all.map((each) => each.getBoundingClientRect().right)")) <= 420
        )
    page.set_viewport_size({"width": 1400, "height": 900})


def test_it_starts_while_redis_is_down_and_recovers(fleet, redis_server):
    redis_server.kill()
    _, url = start_flower(fleet)
    assert "state is unknown" in fetch(url, login=None)[1]
    redis_server.start()
    until(lambda: "No batches yet" in fetch(url, login=None)[1])


def test_cancel_stops_a_running_job(site):
    site.model.script = lambda request: HANG
    first, second = site.client.submit_many(map(record, range(2)), DEFAULT_MANIFEST, fresh=True)
    settled(site.url, running=2)
    page = visit(site, f"task/{first.job_id}")
    page.get_by_role("button", name="Cancel job").click()
    page.locator(".state :text-is('cancelled')").wait_for()
    revoke = f"{site.url}api/task/revoke/{second.job_id}~7"
    assert fetch(revoke, {"terminate": "true"})[0] == 200 and fetch(revoke, {})[0] == 404
    assert (first.status, second.status) == ("cancelled", "cancelled")


def test_the_login_and_the_prefix_cover_every_page(site):
    for path in (
        "",
        "tasks",
        "task/a-1",
        "worker/a",
        "breakers",
        "breakers/board",
        "notices",
        "api/queues/length",
    ):
        assert fetch(site.url + path, login=None)[0] == fetch(site.url + path, login="ada:sécret")[0] == 401
    assert fetch(site.url.replace("ops/", "breakers"))[0] == 404
    status, home = fetch(site.url.removesuffix("/"))
    assert status == 200 and "No batches yet" in home
    assert "data" in json.loads(fetch(f"{site.url}workers?json=1")[1])
    assert "data-breaker" in fetch(f"{site.url}breakers/board")[1]


def test_a_killed_worker_and_a_restarted_redis_leave_nothing_stale(site):
    site.model.script = lambda request: HANG
    job = site.client.submit(record(), fresh=True)
    settled(site.url, running=1)
    page = visit(site, "tasks")
    site.worker.kill()
    site.worker.wait()
    site.redis.process.send_signal(signal.SIGSTOP)
    assert metrics(site.url) == {"up": 0}
    site.redis.kill()
    page.get_by_text("The fleet's state is unknown").wait_for()
    assert not page.locator("[data-job]").count()

    site.redis.start()
    page.get_by_text("its worker stopped answering").wait_for()
    site.client.submit_many(map(record, range(60)), "checks.yml")
    broker = fetch(f"{site.url}broker")[1]
    assert "No worker is alive" in broker and 'class="queued text-end">61<' in broker
    assert json.loads(fetch(f"{site.url}api/queues/length")[1])["active_queues"][0]["messages"] == 2  # Units.
    assert f'flower_worker_online{{worker="{site.worker.name}"}} 0.0' in fetch(f"{site.url}metrics")[1]
    assert "is not alive" in fetch(f"{site.url}worker/{site.worker.name}")[1]
    first = fetch(f"{site.url}tasks")[1]
    second = fetch(site.url + re.search(r'href="/ops/(.*)">Next<', first)[1])[1]
    assert (first.count("data-job="), second.count("data-job=")) == (50, 11) and job.job_id in second
    assert REDIS_PASSWORD not in broker + (site.rig.folder / "flower.log").read_text()
    site.worker = site.rig.worker()
    assert fetch(f"{site.url}worker/{site.worker.name}")[0] == 200


def test_it_lists_the_local_servers_jobs_and_without_a_login_only_shows(shared, local):
    review = local.start("review", local.write("one.json", record()), "--manifest", "checks.yml")
    flower, url = start_flower(local)
    page = shared.page
    page.goto(f"{url}tasks")
    page.locator("[data-job]:has-text('REC-1') .state :text-is('done')").wait_for()
    local.finish(review)
    status, why = fetch(f"{url}api/breaker/hold", {"name": "any"}, login=None)
    assert status == 403 and "FLOWER_BASIC_AUTH" in why
    flower.send_signal(signal.SIGINT)
    assert local.finish(flower).code == 0
    page.get_by_text("Flower isn't answering").wait_for()


def test_a_busy_port_is_explained(fleet):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        ran = fleet.run("flower", "--port", str(taken.getsockname()[1]))
    assert ran.code == 2 and "in use" in ran.err and "--port" in ran.err


def test_an_empty_login_is_not_taken_for_none(fleet):
    ran = fleet.run("flower", "--port", "0", env={"FLOWER_BASIC_AUTH": ""})
    assert ran.code == 2 and "user:password" in ran.err


@pytest.mark.parametrize("address", ["0.0.0.0", "::", "192.0.2.1", "fleet.example"])
def test_beyond_loopback_needs_a_login(address):
    with pytest.raises(ConfigError, match="without a login"):
        check_access(address, [])
    check_access(address, ["ada:secret"])


@pytest.mark.parametrize("login", ["ada", "ada:", ":secret", "ada:\udcff"])
def test_an_unusable_login_is_refused(login):
    with pytest.raises(ConfigError, match="user:password"):
        check_access("127.0.0.1", [login])


def test_a_sentinels_passwords_are_masked():
    broker = {"alternates": ["sentinel://:hunter2@b:1/0"], "sentinel_kwargs": {"password": "hunter2"}}
    assert "hunter2" not in str(redact({"broker": broker}))
