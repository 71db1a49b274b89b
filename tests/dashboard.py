"""One fleet with its Flower, a Prometheus and a browser, for many tests to share."""

import base64
import json
import re
import shutil
import subprocess
from contextlib import suppress
from urllib.error import HTTPError, URLError
from urllib.parse import urlencode
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from reviewfleet import MetadataReviewerClient
from reviewfleet.store import Store
from rig import ROOT, free_port, until
from team import play

LOGIN = "ada:pässwörd"
REDIS_PASSWORD = "hunter2-of-redis"


def start_flower(rig):
    process = rig.start("flower", "--port", "0")
    line = process.stderr.readline()
    assert line.startswith("Flower is at http://127.0.0.1:"), line + process.stderr.read()
    return process, line.split()[-1]


def fetch(url, form=None, login=LOGIN, **headers):
    """With a `form`, it is a POST."""
    if login:
        headers["Authorization"] = f"Basic {base64.b64encode(login.encode()).decode()}"
    request = Request(url, None if form is None else urlencode(form).encode(), headers)
    try:
        with build_opener(ProxyHandler({})).open(request, timeout=30) as reply:
            return reply.status, reply.read().decode()
    except HTTPError as error:
        return error.code, error.read().decode()


def metrics(url):
    status, text = fetch(f"{url}metrics", login=None)
    assert status == 200
    return {name: float(value) for name, value in re.findall(r"^reviewfleet_(.*) (\S+)$", text, re.M)}


class Site:
    def __init__(self, rig, redis_server, model):
        self.rig, self.redis, self.model = rig, redis_server, model
        rig.configure(
            lease=2, part_size=2000, breakers={"fail_max": 1, "reset_timeout": 600, "max_reset_timeout": 600}
        )
        self.worker = rig.worker(wait=False)
        port = str(free_port())  # Known at once, so that everything starts side by side.
        self.url = f"http://127.0.0.1:{port}/ops/"
        with (rig.folder / "flower.log").open("w") as log:
            rig.start(
                "flower",
                "--port",
                port,
                "--url-prefix",
                "/ops/",
                env={"FLOWER_BASIC_AUTH": LOGIN},
                stderr=log,
            )
        self._prometheus = self._start_prometheus()
        self.store = Store(rig.env["REVIEWFLEET_REDIS_URL"])
        self.client = MetadataReviewerClient.connect(rig.env["REVIEWFLEET_REDIS_URL"])

    def tidy(self):
        """No jobs, every breaker closed, and a worker."""
        for batch in list(self.store.jobs.batches()):
            self.store.jobs.forget(batch.job_ids())
        for name in self.store.breakers.shared.names():
            self.store.breakers.shared.reset(name)
            self.store.breakers.refusals.clear(name)
        self.model.script = play
        if self.worker.poll() is not None:
            self.worker = self.rig.worker(wait=False)
        self.rig.wait_for(self.worker)
        until(self._flower_answers)

    def query(self, expression):
        """Wait until Prometheus has series for the expression, and return their labels."""
        if self._prometheus is None:
            pytest.skip("prometheus is not installed")

        def series():
            with suppress(URLError):
                status, text = fetch(f"http://{self._prometheus}/api/v1/query", {"query": expression}, None)
                return status == 200 and [each["metric"] for each in json.loads(text)["data"]["result"]]

        return until(series, 30)

    def close(self):
        self.client.close()
        self.store.close()

    def _flower_answers(self):
        with suppress(URLError):
            return fetch(f"{self.url}healthcheck")

    def _start_prometheus(self):
        if not shutil.which("prometheus"):
            return None
        address = f"127.0.0.1:{free_port()}"
        target = {"targets": [self.url.split("/")[2]]}
        settings = {
            "global": {"scrape_interval": "1s", "evaluation_interval": "500ms"},
            "rule_files": [str(ROOT / "deploy" / "prometheus" / "alerts.yml")],
            "scrape_configs": [
                {"job_name": "flower", "metrics_path": "/ops/metrics", "static_configs": [target]}
            ],
        }
        options = (
            f"--config.file={self.rig.write('prometheus.yml', settings)}",
            f"--web.listen-address={address}",
        )
        self.rig.start(*options, command=["prometheus"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        return address
