"""The deployment files, as far as they can be checked with no container engine and no cluster."""

import base64
import json
import os
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest
import redis
import yaml

from reviewfleet import MetadataReviewerClient
from reviewfleet.config import Config
from reviewfleet.store.constants import FLEET_QUEUE
from reviewfleet.store.local.server import find_server
from rig import COMMAND, ROOT, free_port, until
from scripted import HANG
from team import RESULT, play, playing, record

DEPLOY = ROOT / "deploy"
ALERTS = DEPLOY / "prometheus" / "alerts.yml"
SECRETS = {"REDIS_PASSWORD": "0123abcd", "FLOWER_BASIC_AUTH": "admin:secret"}
SERVICES = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"]
KUSTOMIZATION = yaml.safe_load((DEPLOY / "kustomization.yaml").read_text())
OBJECTS = {
    (each["kind"], each["metadata"]["name"]): each
    for name in (*KUSTOMIZATION["resources"], "kubernetes/watch.yaml")
    for each in yaml.safe_load_all((DEPLOY / name).read_text())
}
SCALING = OBJECTS["ScaledObject", "worker"]["spec"]


def tool(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def interpolate(text):
    """As Compose does, given only the secrets."""
    return re.sub(r"\$\{(\w+):[-?]([^}]*)\}", lambda found: SECRETS.get(found[1], found[2]), text)


def pod(name):
    return OBJECTS["Deployment", name]["spec"]["template"]["spec"]


@pytest.fixture
def compose(tmp_path):
    """Runs `compose config` on a copy, with the example .env and not the developer's."""
    plugin = ["docker", "compose"]
    found = (
        shutil.which("docker") and not subprocess.run([*plugin, "version"], capture_output=True).returncode
    )
    command = plugin if found else [tool("docker-compose")]
    shutil.copy(ROOT / "compose.yaml", tmp_path)
    shutil.copy(ROOT / ".env.example", tmp_path / ".env")
    basics = {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ}
    return lambda env: subprocess.run(
        [*command, "config", "--format", "json"],
        cwd=tmp_path,
        env=basics | env,
        capture_output=True,
        text=True,
    )


def test_compose_accepts_the_file_and_publishes_only_on_loopback(compose):
    ran = compose(SECRETS | {"COMPOSE_PROFILES": "api,watch"})
    assert ran.returncode == 0, ran.stderr
    services = json.loads(ran.stdout)["services"]
    assert services.keys() == SERVICES.keys()
    assert {port["host_ip"] for each in services.values() for port in each.get("ports", [])} == {"127.0.0.1"}
    assert not {"ports", "container_name"} & services["worker"].keys(), "either would stop --scale"
    for name, service in services.items():
        assert service["command"] == [interpolate(word) for word in SERVICES[name]["command"]]
        assert service["healthcheck"]["test"]


@pytest.mark.parametrize("missing", SECRETS)
def test_compose_has_no_default_password(compose, missing):
    ran = compose({name: value for name, value in SECRETS.items() if name != missing})
    assert ran.returncode != 0 and missing in ran.stderr


def test_promtool_accepts_the_alerts():
    ran = subprocess.run([tool("promtool"), "check", "rules", ALERTS], capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout + ran.stderr


def test_kubernetes_runs_the_same_commands_as_compose():
    for name in ("worker", "flower", "watch"):
        assert pod(name)["containers"][0]["command"] == list(map(interpolate, SERVICES[name]["command"]))
    worker = pod("worker")["containers"][0]
    assert worker["readinessProbe"]["exec"]["command"] == SERVICES["worker"]["healthcheck"]["test"][1:]
    probe = pod("flower")["containers"][0]["readinessProbe"]["httpGet"]["path"]
    assert probe in SERVICES["flower"]["healthcheck"]["test"][-1]
    modifiers = SCALING["advanced"]["scalingModifiers"]
    assert modifiers["target"] == worker["command"][-1]
    assert modifiers["formula"].split(" + ") == [trigger["name"] for trigger in SCALING["triggers"]]
    assert {trigger["metadata"]["listName"] for trigger in SCALING["triggers"]} == {
        f"rf:queued:{FLEET_QUEUE}",
        "rf:leases",
    }


def test_a_worker_is_given_longer_to_stop_than_it_takes():
    assert int(SERVICES["worker"]["stop_grace_period"].removesuffix("s")) >= Config().grace + 10
    assert pod("worker")["terminationGracePeriodSeconds"] >= Config().grace + 10


def test_the_image_is_not_root_and_is_sent_all_that_it_copies():
    dockerfile = (DEPLOY / "Dockerfile").read_text()
    assert re.search(r"^USER [1-9]", dockerfile, re.MULTILINE)
    sent = re.findall(r"^!(.+)", (ROOT / ".dockerignore").read_text(), re.MULTILINE)
    copied = " ".join(re.findall(r"^COPY (?!--from)(.+) \S+$", dockerfile, re.MULTILINE)).split()
    assert sorted(copied) == sorted(sent) and all((ROOT / name).exists() for name in copied)


def test_health_needs_a_fleet(local):
    ran = local.run("health")
    assert ran.code == 1 and "REVIEWFLEET_REDIS_URL" in ran.err


class Stack:
    """Compose's services as plain processes, with a container's paths, hosts and ports made local."""

    def __init__(self, rig):
        self.rig = rig
        self.ports = {port: str(free_port()) for port in ("6379", "5555", "8000")}
        rig.env["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), rig.env["PATH"]])
        settings = (DEPLOY / "redis.conf").read_text() + "bind 127.0.0.1\n"
        self._swaps = self.ports | {
            "0.0.0.0": "127.0.0.1",
            "@redis:": "@127.0.0.1:",
            "/data": str(rig.folder),
            "/etc/redis/redis.conf": str(rig.folder / "redis.conf"),
            "redis-server": find_server(),
        }
        rig.write("redis.conf", self._localise(settings))

    def _localise(self, text):
        pattern = "|".join(map(re.escape, self._swaps))
        return re.sub(pattern, lambda found: self._swaps[found[0]], interpolate(text))

    def environment(self, name):
        return {key: self._localise(value) for key, value in SERVICES[name]["environment"].items()}

    def _start(self, name, words, **options):
        program, *arguments = map(self._localise, words)
        command = COMMAND if program == "reviewfleet" else [program]
        return self.rig.start(*arguments, command=command, env=self.environment(name), **options)

    def start(self, name):
        with (self.rig.folder / f"{name}.log").open("w") as log:
            return self._start(name, SERVICES[name]["command"], stdout=log, stderr=log)

    def check(self, name):
        process = self._start(name, SERVICES[name]["healthcheck"]["test"][1:])
        self.said = " ".join("".join(process.communicate(timeout=60)).split())
        return process.returncode

    def wait_for(self, name, process):
        until(lambda: process.poll() is not None or self.check(name) == 0)
        assert process.poll() is None, (self.rig.folder / f"{name}.log").read_text()


def test_the_services_own_commands_and_health_checks_carry_a_review(local, model, monkeypatch):
    stack = Stack(local)
    if not shutil.which("redis-cli", path=local.env["PATH"]):
        pytest.skip("redis-cli is not installed")
    local.env["REVIEWFLEET_MODEL"] = "openai:scripted"
    url = stack.environment("worker")["REVIEWFLEET_REDIS_URL"]
    monkeypatch.setenv("REVIEWFLEET_REDIS_URL", url)
    store = redis.Redis.from_url(url, decode_responses=True, protocol=2)

    def backlog():
        return sum(store.zcard(trigger["metadata"]["listName"]) for trigger in SCALING["triggers"])

    server = stack.start("redis")
    stack.wait_for("redis", server)
    assert store.config_get("maxmemory-policy") == {"maxmemory-policy": "noeviction"}
    with pytest.raises(redis.AuthenticationError):
        redis.Redis("127.0.0.1", int(stack.ports["6379"]), retry=None, protocol=2).ping()
    assert stack.check("worker") == 1 and f"@{socket.gethostname()}" in stack.said

    worker, flower, api = map(stack.start, ("worker", "flower", "api"))
    stack.wait_for("worker", worker)
    stack.wait_for("flower", flower)
    stack.wait_for("api", api)
    client = MetadataReviewerClient.connect()
    job = client.submit(record())
    assert job.wait_sync(60) == RESULT
    assert backlog() == 0
    assert json.load(urlopen(f"http://127.0.0.1:{stack.ports['8000']}/jobs/{job.job_id}"))["data"] == RESULT

    site = f"http://127.0.0.1:{stack.ports['5555']}"
    with pytest.raises(HTTPError, match="401"):
        urlopen(f"{site}/breakers")
    login = base64.b64encode(SECRETS["FLOWER_BASIC_AUTH"].encode()).decode()
    assert urlopen(Request(f"{site}/breakers", headers={"Authorization": f"Basic {login}"})).status == 200

    # KEDA counts a running job, and below, queued ones.
    model.script = playing(primary=(HANG,))
    calls = len(model.requests)
    running = client.submit(record(2))
    until(lambda: len(model.requests) > calls)
    assert backlog() == 1
    model.script = play
    assert local.run("cancel", running.batch_id, env={"REVIEWFLEET_REDIS_URL": url}).code == 0
    worker.terminate()
    assert worker.wait(35) == 0
    client.submit_many(map(record, range(3, 6)))
    assert backlog() == 3
    client.close()

    series = urlopen(f"{site}/metrics").read().decode().splitlines()
    for rule in yaml.safe_load(ALERTS.read_text())["groups"][0]["rules"]:
        for name, label in re.findall(r"(reviewfleet_\w+)(?:\{(.*?)\})?", rule["expr"]):
            selected = re.sub(r'=~"(.*)"', r'="(\1)"', label)
            assert any(re.match(rf"{name}\b.*{selected}", line) for line in series), (name, label)

    server.terminate()
    server.wait()
    assert stack.check("redis") != 0 and stack.check("api") != 0
    assert stack.check("worker") == 1 and "can't reach Redis" in stack.said
    stack.wait_for("redis", stack.start("redis"))
    assert backlog() == 3
