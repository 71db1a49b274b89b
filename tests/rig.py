"""Real processes for tests: Redis, workers and the command line."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import redis

from reviewfleet.store import Store
from reviewfleet.store.constants import FLEET_QUEUE
from reviewfleet.store.local.server import find_server

ROOT = Path(__file__).parents[1]
COMMAND = (sys.executable, "-m", "reviewfleet")


def until(condition, timeout=60):
    """Wait for `condition()` to be true, and return it."""
    give_up = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < give_up, f"still false after {timeout} s: {condition}"
        time.sleep(0.02)
    return value


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class RedisServer:
    def __init__(self, folder, *options):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.client = redis.Redis(
            port=self.port, host="127.0.0.1", decode_responses=True, retry=None, protocol=2
        )
        self._command = [
            find_server(),
            "--bind",
            "127.0.0.1",
            "--port",
            str(self.port),
            "--save",
            "",
            *options,
        ]
        self._folder = folder
        self.start()

    def start(self):
        self.process = subprocess.Popen(self._command, cwd=self._folder, stdout=subprocess.DEVNULL)
        until(self._answers)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def _answers(self):
        assert self.process.poll() is None, "Redis did not start"
        with suppress(redis.RedisError):
            return self.client.ping()


class Rig:
    """A working folder and an environment, and the processes that a test starts in them."""

    def __init__(self, folder, popen=subprocess.Popen, **environment):
        self._popen = popen
        self.folder = folder
        self.home = folder / "home"
        self.env = {**os.environ, "REVIEWFLEET_HOME": str(self.home), **environment}
        self._processes = []

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, str):
            lines = content if name.endswith(".jsonl") else [content]
            content = "".join(json.dumps(line) + "\n" for line in lines)
        path.write_text(content, encoding="utf-8")
        return str(path)

    def configure(self, **settings):
        self.write("reviewfleet.yml", settings)

    def start(self, *arguments, env=None, command=COMMAND, **options):
        options = {
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
            "stdin": subprocess.DEVNULL,
        } | options
        process = self._popen(
            [*command, *arguments], cwd=self.folder, env=self.env | (env or {}), text=True, **options
        )
        self._processes.append(process)
        return process

    def run(self, *arguments, stdin=None, **options):
        process = self.start(*arguments, stdin=subprocess.PIPE, **options)
        return self.finish(process, stdin)

    def finish(self, process, stdin=None):
        out, err = process.communicate(stdin, timeout=120)
        assert "Traceback" not in err, err
        return Ran(process.returncode, out, err)

    def worker(self, *arguments, wait=True, env=None):
        """A fleet worker, ready for jobs."""
        name = f"test{len(self._processes)}@here"
        with (self.folder / f"{name}.log").open("w") as log:
            process = self.start("worker", "--name", name, *arguments, env=env, stdout=log, stderr=log)
        process.name, process.log = name, self.folder / f"{name}.log"
        if wait:
            self.wait_for(process)
        return process

    def wait_for(self, *workers):
        store = Store(self.env["REVIEWFLEET_REDIS_URL"])
        for worker in workers:
            until(lambda w=worker: w.poll() is not None or w.name in store.registry.workers(FLEET_QUEUE))
            assert worker.poll() is None, worker.log.read_text()
        store.close()

    def offspring(self):
        """Live processes started from this rig, however indirectly. Redis hides its environment."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                inside = Path(process.cwd()).is_relative_to(self.folder)
                if inside and process.pid != os.getpid() and process.status() != psutil.STATUS_ZOMBIE:
                    found.append(process)
        return found

    def close(self):
        if not (self._processes or self.home.exists()):  # Nothing was started, not even a local Redis.
            return
        for process in self._processes:
            process.kill()
        for process in self.offspring():
            with suppress(psutil.Error):
                process.kill()
        for process in self._processes:
            process.wait()
            for pipe in (process.stdout, process.stderr):
                if pipe:
                    pipe.close()


class Ran:
    def __init__(self, code, out, err):
        self.code, self.out, self.err = code, out, err

    @property
    def lines(self):
        return [json.loads(line) for line in self.out.splitlines()]

    def __repr__(self):
        return f"exit {self.code}\n{self.out}\n{self.err}"
