"""`reviewfleet serve`, as a real process on loopback."""

import json
import re
import signal
import sys

import psutil
import pytest

from reviewfleet import MetadataReviewerClient
from reviewfleet.api.jobs import Polls
from reviewfleet.api.settings import Settings
from reviewfleet.cli.serve import serve
from reviewfleet.errors import ConfigError, StoreUnreachable
from scripted import Failure, Reply
from serving import Server
from team import RESULT, finding, playing, record


def test_on_a_fleet(fleet, model, redis_server):
    server = Server(fleet, "--max-body", "5000", "--max-backlog", "2", token="secret")
    assert server.ask("GET", "/health", Authorization="") == (200, {"status": "ok", "workers": 0})
    assert "/review/jobs" in server.ask("GET", "/openapi.json")[1]["paths"]
    good = {"metadata": record()}
    for wrong in ("", "Bearer secre", "Bearer é", "Basic secret"):
        assert server.post(good, Authorization=wrong)[0] == 401

    for body, cause in [
        ("{", "the body"),
        (b"\xff", "UTF-8"),
        ("[]", "metadata"),
        ({"metadata": []}, "metadata"),
        ({"metadata": ""}, "empty"),
        (good | {"manifest_file": "missing.yml"}, "missing.yml"),
        (good | {"manifest_file": "../team.yml"}, "outside"),
        (good | {"team_preset": "Nobody\ud800"}, "preset"),
        (good | {"team_preset": 3}, "team_preset"),
    ]:
        code, answer = server.post(body)
        assert code == 422 and cause in answer["detail"], answer
    assert server.post(b" " * 5001)[0] == server.post(iter([b" " * 3000] * 2))[0] == 413

    # A curator's batches neither fill the backlog nor can be reached.
    client = MetadataReviewerClient.connect()
    batch = client.submit_many(map(record, range(10, 15)))
    first, second = server.submit(record(1)), server.submit(record(2))
    assert server.post(good)[0] == 429 and server.last.headers["Retry-After"]
    batch += client.submit_many([record(15)])
    for job_id in (batch[0].job_id, batch[1].job_id, batch[-1].job_id, "abc-1", "nothing"):
        assert server.ask("GET", f"/jobs/{job_id}")[0] == server.ask("DELETE", f"/jobs/{job_id}")[0] == 404
    for job in batch:
        assert job.status == "pending"
        job.cancel()
    assert server.ask("GET", first)[1]["status"] == "queued"
    assert server.ask("DELETE", second)[1]["status"] == "cancelled"

    fleet.worker()
    done = server.outcome(first)
    assert (done["status"], done["data"], done["error"], done["partial"]) == ("done", RESULT, None, False)
    assert done["model"] == "openai:scripted"
    assert server.ask("DELETE", first) == (200, done)

    # The Editor, and only the Editor, gets ids with a prefix and findings in its own form.
    assert server.ask("GET", "/status")[1].items() >= {"status": "ok", "upstream": "none"}.items()
    assert "default_agents_manifest.yml" in server.ask("GET", "/review/manifests")[1]["manifests"]
    for path in ("/jobs/job-1700000000.5", "/jobs", "/data-dictionary"):
        code, answer = server.ask("GET", path)
        assert code == 404 and "--upstream" in answer["detail"]
    code, answer = server.post({"metadata": record(1)}, **{"User-Agent": "GuzzleHttp/7"})
    assert code == 202 and re.fullmatch(r"reviewfleet-[0-9a-f]{12}-1", answer["job_id"])
    editors = server.outcome(f"/jobs/{answer['job_id']}")
    assert server.ask("DELETE", f"/jobs/{answer['job_id']}") == (200, editors)
    [issue] = editors["data"]
    assert issue["detected_issue"].startswith("unit: change “kilograms” to “millimetres” [")
    assert issue["suggested_metadata"] == {"unit": "millimetres"}

    model.script = playing(primary=Reply(f"[{json.dumps(finding())}, {{", finish="length"))
    partial = server.outcome(server.submit(record(3)))
    assert partial["status"] == "done" and partial["partial"] and partial["notes"], partial
    assert "skipped" in server.outcome(f"/jobs/reviewfleet-{partial['job_id']}")["data"][-1]["detected_issue"]
    model.script = lambda request: Failure(400, "Refused")
    failed = server.outcome(server.submit(record(4)))
    assert failed["status"] == "error" and "Refused" in failed["error"]

    redis_server.client.config_set("maxmemory", 1)
    code, answer = server.post(good)
    assert code == 503 and "full" in answer["detail"]
    redis_server.kill()
    # At once: waiting for Redis to come back would outlast the connection's timeout.
    assert server.post(good)[0] == server.ask("GET", "/status")[0] == server.ask("GET", "/health")[0] == 503
    code, answer = server.ask("GET", first)
    assert (code, answer["status"]) == (200, "queued") and "Redis" in answer["waiting_for"]
    redis_server.start()
    assert server.ask("GET", first) == (200, done)
    redis_server.process.send_signal(signal.SIGSTOP)
    try:
        assert server.ask("GET", first) == (200, answer)
    finally:
        redis_server.process.send_signal(signal.SIGCONT)


async def test_a_long_outage_is_not_hidden():
    class Down:
        def ping(self):
            raise StoreUnreachable("down")

    polls = Polls(Down(), short_outage=0)
    assert (await polls.read("job")).status == "queued"
    with pytest.raises(StoreUnreachable):
        await polls.read("job")


def test_with_no_fleet_no_model_and_no_token(local):
    server = Server(local, "--callers", "editor")
    assert server.post({"metadata": record()}, Host="catalogue.example")[0] == 403
    assert server.post({"metadata": record()}, **{"Content-Type": "text/plain"})[0] == 415

    def workers():
        children = psutil.Process(server.process.pid).children()
        return [
            child for child in children if any("logs/worker-" in file.path for file in child.open_files())
        ]

    workers()[0].kill()
    done = server.outcome(server.submit(record()))
    assert done["status"] == "done" and done["model"] is None and "No model" in done["notes"][-1]
    assert done["job_id"].startswith("reviewfleet-")
    [worker] = workers()
    server.process.terminate()
    assert server.process.wait(20) == 0 and not worker.is_running()


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "localhost.example"])
def test_beyond_loopback_needs_a_token_or_trust(host):
    with pytest.raises(ConfigError, match=r"REVIEWFLEET_API_TOKEN.*--trust-network"):
        Settings(host, 0, "", False, 1, 1)
    Settings(host, 0, "secret", False, 1, 1)
    Settings(host, 0, "", True, 1, 1)


def test_without_the_extra_it_says_what_to_install(clean_environment, monkeypatch):
    monkeypatch.setitem(sys.modules, "fastapi", None)
    with pytest.raises(ConfigError, match=r"reviewfleet\[serve\]"):
        serve(port=0)
