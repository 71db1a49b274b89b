"""Flower as an operator meets it: a real server, Redis, worker and browser."""

import re
import signal
import socket
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import pytest

from browser import open_page
from reviewfleet import MetadataReviewerClient
from reviewfleet.errors import ConfigError
from reviewfleet.fleet.dashboard.redaction import redact
from reviewfleet.fleet.dashboard.settings import check_access
from reviewfleet.store import Store
from rig import until
from scripted import Failure
from team import play, record

MARKUP = "<img src=x id=injected>"


def start(rig, *arguments, **options):
    process = rig.start("flower", "--port", "0", *arguments, **options)
    line = process.stderr.readline()
    assert line.startswith("Flower is at http://127.0.0.1:"), line + process.stderr.read()
    return process, line.split()[-1]


def get(url):
    try:
        with build_opener(ProxyHandler({})).open(url, timeout=30) as reply:
            return reply.status, reply.read().decode()
    except HTTPError as error:
        return error.code, ""


def metrics(url):
    status, text = get(f"{url}metrics")
    assert status == 200
    return {name: float(value) for name, value in re.findall(r"^reviewfleet_(.*) (\S+)$", text, re.M)}


def test_an_outage_and_its_jobs_show_without_a_reload(fleet, model, redis_server):
    password = "hunter2-of-redis"
    redis_server.client.execute_command("ACL", "SETUSER", "fleet", "on", f">{password}", "~*", "&*", "+@all")
    fleet.env["REVIEWFLEET_REDIS_URL"] = redis_server.url.replace("//", f"//fleet:{password}@")
    fleet.configure(breakers={"fail_max": 1, "reset_timeout": 600, "max_reset_timeout": 600})
    worker = fleet.worker(wait=False)
    flower, url = start(fleet)
    client = MetadataReviewerClient.connect()
    with open_page() as page:
        fleet.wait_for(worker)
        page.goto(url)
        page.get_by_role("link", name=worker.name).wait_for()
        page.get_by_role("link", name="Breakers").click()
        row = page.locator("[data-breaker^='model:']")
        row.locator(".state :text-is('closed')").wait_for()

        model.script = lambda request: Failure(503)
        job = client.submit(record(idno=MARKUP))
        row.locator(".parked:text-is('1')").wait_for()
        assert row.locator(".state").inner_text() == "open"
        assert row.locator(".failures").inner_text() == "1"
        assert re.fullmatch(r"in \d+ s", row.locator(".probe").inner_text())
        assert "503" in row.locator(".error").inner_text()
        assert "primary" in row.locator(".agents").inner_text()
        assert "open" in row.locator(".transitions").inner_text()
        name, figures = row.get_attribute("data-breaker"), metrics(url)
        assert figures[f'breaker_state{{kind="model",name="{name}",state="open"}}'] == 1
        assert figures[f'breaker_state{{kind="model",name="{name}",state="closed"}}'] == 0
        assert figures[f'breaker_parked_jobs{{kind="model",name="{name}"}}'] == 1
        assert figures['jobs{status="parked"}'] == figures["workers"] == 1

        model.script = play
        Store(redis_server.url).breakers.shared.reset(name)
        assert job.wait_sync(60)
        model.script = lambda request: Failure(400)
        with pytest.raises(RuntimeError):
            client.submit(record(2)).wait_sync(60)
        figures = metrics(url)
        assert figures['jobs_finished_total{status="done"}'] == 1
        assert figures['jobs_finished_total{status="failed"}'] == 1
        assert figures["model_calls_total"] >= 5 and figures['tokens_total{kind="prompt"}'] > 0

        until(lambda: 'type="task-failed"' in get(f"{url}metrics")[1])
        page.get_by_role("link", name="Tasks").click()
        page.locator("tr", has_text="REC-2").filter(has_text="FAILURE").wait_for()
        task = page.locator("tr", has_text=MARKUP).filter(has_text="SUCCESS").first
        assert not page.locator("#injected").count()
        task.locator("a[href*='/task/']").click()
        page.get_by_text(MARKUP).first.wait_for()
        assert not page.locator("#injected").count()
    client.close()
    for path in ("broker", f"worker/{worker.name}", "breakers"):
        status, text = get(url + path)
        assert status == 200 and ">Breakers</a>" in text and password not in text
    flower.terminate()
    ended = fleet.finish(flower)
    assert ended.code == 0 and password not in ended.err


def test_the_page_obeys_login_and_prefix_and_never_passes_off_old_news(fleet, redis_server):
    flower, url = start(fleet, "--url-prefix", "/ops/", env={"FLOWER_BASIC_AUTH": "ada:secret"})
    assert url.endswith("/ops/")
    assert get(f"{url}breakers")[0] == get(f"{url}breakers/board")[0] == 401
    assert get(url.replace("ops/", "breakers"))[0] == 404
    assert metrics(url)['queue_depth{lane="new",queue="reviewfleet"}'] == metrics(url)["workers"] == 0
    with open_page(http_credentials={"username": "ada", "password": "secret"}) as page:
        page.goto(f"{url}broker")
        page.get_by_role("link", name="Breakers").click()
        page.get_by_text("No breakers yet").wait_for()
        Store(redis_server.url).breakers.shared.hold(f'agent:">{MARKUP}@1', f'">{MARKUP}')
        page.get_by_text("held open", exact=True).wait_for()
        assert MARKUP in page.locator(".error").inner_text() and not page.locator("#injected").count()

        redis_server.process.send_signal(signal.SIGSTOP)
        assert metrics(url) == {"up": 0}
        redis_server.kill()
        page.get_by_text("can't reach Redis").wait_for()
        assert not page.locator("[data-breaker]").count()
        redis_server.start()
        page.locator(".totals").wait_for()
        flower.kill()
        page.get_by_text("Flower isn't answering").wait_for()


def test_it_serves_the_local_server(local):
    flower, url = start(local)
    assert metrics(url)["up"] == 1
    status, text = get(f"{url}broker")
    assert status == 200 and "local-" in text
    flower.send_signal(signal.SIGINT)
    assert local.finish(flower).code == 0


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


@pytest.mark.parametrize("login", ["ada", "ada:", ":secret", "ada:sécret"])
def test_an_unusable_login_is_refused(login):
    with pytest.raises(ConfigError, match="user:password"):
        check_access("127.0.0.1", [login])


def test_a_sentinels_passwords_are_masked():
    broker = {"alternates": ["sentinel://:hunter2@b:1/0"], "sentinel_kwargs": {"password": "hunter2"}}
    assert "hunter2" not in str(redact({"broker": broker}))
