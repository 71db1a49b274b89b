"""The processes of a run, and their end."""

import http.client
import json
import logging
import os
import resource
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psutil

from reviewfleet import MetadataReviewerClient
from reviewfleet.store import Store
from rig import RedisServer, Rig

from . import ROOT, workload


class Failed(Exception):
    """The run went wrong, so its figures mean nothing."""


def prepare():
    # No run may reach the developer's own fleet or keys, or go through a proxy.
    for name in list(os.environ):
        if name.startswith(("REVIEWFLEET_", "OPENAI_", "OTEL_")) or name.lower().endswith("_proxy"):
            del os.environ[name]
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < 8192:
        resource.setrlimit(resource.RLIMIT_NOFILE, (8192 if hard < 0 else min(8192, hard), hard))
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # Unwinds, so children are stopped.
    logging.getLogger("reviewfleet").setLevel(logging.ERROR)


def say(text):
    print(text, file=sys.stderr, flush=True)


def cpu_seconds(*processes):
    return sum(sum(psutil.Process(process.pid).cpu_times()[:4]) for process in processes)


class Endpoint:
    def __init__(self, module="fleetbench.endpoint"):
        self.module = module

    def __enter__(self):
        command = [sys.executable, "-m", self.module]
        self.process = subprocess.Popen(command, cwd=ROOT / "bench", stdout=subprocess.PIPE)
        port = self.process.stdout.readline()
        if not port:
            raise Failed("the scripted endpoint did not start")
        self.port = int(port)
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()

    def url(self, product):
        return f"http://127.0.0.1:{self.port}/{product}/v1"

    def control(self, **changes):
        """Change settings, and return the counts as they were before any reset."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=30)
        try:
            connection.request("POST", "/control", json.dumps(changes))
            return json.load(connection.getresponse())
        finally:
            connection.close()


class Fleet:
    def __init__(self, endpoint, redis, rig, store):
        self.endpoint, self.redis, self.rig, self.store = endpoint, redis, rig, store
        self.workers = []

    def connect(self):
        return MetadataReviewerClient.connect(self.redis.url)

    def start_worker(self, concurrency, env=None):
        return self.rig.worker("--concurrency", str(concurrency), wait=False, env=env)

    def start(self, count, concurrency):
        self.workers = [self.start_worker(concurrency) for _ in range(count)]
        self.rig.wait_for(*self.workers)

    def warm(self):
        """Dictionaries and clients load on first use, which is no part of a review's cost."""
        self.endpoint.control(delay=0.02)
        records = workload.records(16 * len(self.workers))
        self.check(records, self.review(records))

    def review(self, records):
        return [self.result(job) for job in self.connect().submit_many(records)]

    def result(self, job):
        result = job.wait_sync(120)
        if result is None:
            raise Failed(f"{job} did not finish.\n{self.logs()}")
        return result

    def check(self, records, results):
        for record, result in zip(records, results, strict=True):
            if not workload.is_right(record, result):
                raise Failed(f"{record['idno']} has the wrong findings: {result}")

    def logs(self):
        return "\n".join(f"{worker.name}: {worker.log.read_text()[-1500:]}" for worker in self.workers)


@contextmanager
def fleet(endpoint, appendfsync="everysec", **settings):
    """A new Redis, and a place to start workers."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="fleetbench-"))).resolve()
        redis = RedisServer(folder, "--appendonly", "yes", "--appendfsync", appendfsync)
        stack.callback(redis.kill)
        rig = Rig(
            folder,
            REVIEWFLEET_REDIS_URL=redis.url,
            REVIEWFLEET_MODEL="openai:scripted",
            OPENAI_BASE_URL=endpoint.url("fleet"),
            OPENAI_API_KEY="sk-scripted",
        )
        stack.callback(rig.close)
        rig.configure(**settings)
        store = Store(redis.url)
        stack.callback(store.close)
        yield Fleet(endpoint, redis, rig, store)
