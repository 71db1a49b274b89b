"""Starts `python -m reviewfleet` by forking an interpreter that has already imported it.

A plain start costs seconds of CPU, and a fork a few hundredths. The result is still a real process, with its own
environment, folder, pipes, signals and exit status. It is forked twice, so that Linux hands the orphan to whoever
asked for it, who can then wait for it like any child.

It can't show what a command imports, what it reads while importing, or its arguments in `ps`. A test of those
takes the mark `plain_processes`.
"""

import atexit
import ctypes
import gc
import inspect
import io
import json
import os
import pkgutil
import runpy
import socket
import subprocess
import sys
import threading
from importlib import import_module

PR_SET_CHILD_SUBREAPER = 36
MAX_REQUEST = 1 << 18
# Libraries that the product imports only when it needs them, and that many tests need.
LIBRARIES = (
    "billiard.pool",
    "celery.app.control",
    "celery.app.events",
    "celery.app.log",
    "celery.apps.worker",
    "celery.backends.redis",
    "celery.worker.autoscale",
    "celery.worker.components",
    "celery.worker.consumer",
    "celery.worker.strategy",
    "ftfy",
    "genai_prices.data",
    "httpcore2",
    "langcodes",
    "openpyxl",
    "uvloop",
)
STARTING_A_WORKER = {"review", "retry", "eval", "serve", "watch"}
RARELY_USED = ("__main__", "mcp")
READ_AT_START = ("PYTHON", "LC_", "LANG", "TZ", "TERM", "COLUMNS", "FORCE_COLOR", "NO_COLOR")

PlainPopen = subprocess.Popen


class ForkServer:
    """The asking side. `Popen` is `subprocess.Popen`, except that it forks what can be forked."""

    def __init__(self, connection):
        self._connection = connection
        self._lock = threading.Lock()
        self._settings = _read_at_start(os.environ)
        assert ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0
        self.Popen = type("Popen", (_Popen,), {"server": self})

    @classmethod
    def start(cls):
        ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        server = cls(ours)
        with theirs:
            server.process = PlainPopen(
                [sys.executable, "-P", __file__, str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=os.environ,  # Without the COLUMNS that readline sets behind its back.
            )
        return server

    def close(self):
        self._connection.close()
        self.process.wait()

    def can_fork(self, command, env):
        start = [word for word in command[:4] if word != "-P"][:3]
        return start == [sys.executable, "-m", "reviewfleet"] and _read_at_start(env) == self._settings

    def fork(self, request, streams):
        with self._lock:
            socket.send_fds(self._connection, [json.dumps(request).encode()], streams)
            pid = self._connection.recv(32)
            assert self._connection.recv(32) == b"yours", "the fork server has died"
        return int(pid)


class _Popen(PlainPopen):
    def _execute_child(self, *arguments):
        given = inspect.signature(super()._execute_child).bind(*arguments).arguments
        command, env = given["args"], dict(given["env"] or os.environ)
        if not self.server.can_fork(command, env):
            return super()._execute_child(*arguments)
        request = {
            "arguments": list(map(str, command[command.index("reviewfleet") + 1 :])),
            "env": env,
            "cwd": os.path.realpath(given["cwd"] or "."),
            "new_session": given["start_new_session"],
        }
        streams = [given[name] for name in ("p2cread", "c2pwrite", "errwrite")]
        self.pid = self.server.fork(request, [own if fd == -1 else fd for own, fd in enumerate(streams)])
        self._child_created = True
        pipes = ("p2cread", "p2cwrite", "c2pread", "c2pwrite", "errread", "errwrite")
        self._close_pipe_fds(*map(given.get, pipes))


def _read_at_start(env):
    return {name: value for name, value in env.items() if name.startswith(READ_AT_START)}


def _preload():
    import chardet

    import reviewfleet
    from reviewfleet.checks import misspellings

    own = (module.name for module in pkgutil.walk_packages(reviewfleet.__path__, "reviewfleet."))
    for name in (*own, *LIBRARIES):
        if not name.endswith(RARELY_USED):
            import_module(name)
    chardet.detect("Loads its models, café".encode("cp1252"))
    misspellings("Loads the word lists, anual")
    _warm_up()
    assert threading.active_count() == 1, "an import started a thread, which a fork would lose"
    gc.freeze()  # Or each child's first collection would copy every page.


def _warm_up():
    """Builds the tables and patterns that nearly every command needs, and that no setting changes."""
    from rich.text import Text
    from typer.main import get_command

    from reviewfleet.catalogue.index import build_index
    from reviewfleet.checks import CHECKS, run_checks
    from reviewfleet.checks.rule import Context
    from reviewfleet.cli import build_app
    from reviewfleet.plugins import _load_installed
    from reviewfleet.records.record import as_record

    record = {
        "title": "Rain",
        "description": "Rain in the the town.",
        "licence": "CC BY 4.0",
        "format": "csv",
    }
    run_checks(list(CHECKS), record, Context(build_index([as_record(record)] * 3)))
    Text.from_markup("[b]Loads :sun:")
    get_command(build_app())
    _load_installed()  # A test installs a plug-in by PYTHONPATH, and then nothing is forked.


def _serve(connection):
    """Returns only in a new process, with what it is to be."""
    while True:
        request, streams, _, _ = socket.recv_fds(connection, MAX_REQUEST, 3)
        if not request:
            os._exit(0)
        if not (middle := os.fork()):
            if pid := os.fork():
                connection.send(str(pid).encode())
                os._exit(0)
            connection.close()
            return json.loads(request), streams
        os.waitpid(middle, 0)
        connection.send(b"yours")
        for stream in streams:
            os.close(stream)


def _next_command(connection):
    request, streams = _serve(connection)
    if STARTING_A_WORKER.isdisjoint(request["arguments"][:1]):
        return request, streams
    # A command may start a worker, which must be its own child. So it leaves an unused copy of itself to fork.
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    if os.fork():
        theirs.close()
        subprocess.Popen = ForkServer(ours).Popen
        return request, streams
    ours.close()
    for stream in streams:
        os.close(stream)
    return _next_command(theirs)


def _run(request, streams):
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    for name in ("stdin", "stdout", "stderr"):
        _reopen(name)
    if request["new_session"]:
        os.setsid()
    os.chdir(request["cwd"])
    os.environ.clear()
    os.environ.update(request["env"])
    sys.argv[1:] = request["arguments"]
    runpy.run_module("reviewfleet", run_name="__main__", alter_sys=True)


def _reopen(name):
    """A stream remembers what kind of file it was opened on."""
    old = getattr(sys, name)
    file = open(old.fileno(), f"{old.mode}b", closefd=False)  # noqa: SIM115
    new = io.TextIOWrapper(file, old.encoding, old.errors, line_buffering=name == "stderr" or file.isatty())
    setattr(sys, name, new)
    setattr(sys, f"__{name}__", new)


def _exit_without_unloading():
    """Taking the modules apart would cost more than most commands do."""
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)


if __name__ == "__main__":
    status = 1
    atexit.register(_exit_without_unloading)  # First, so that it runs last.
    _preload()
    try:
        _run(*_next_command(socket.socket(fileno=int(sys.argv[1]))))
    except SystemExit as stop:
        status = stop.code if isinstance(stop.code, int) else int(stop.code is not None)
        raise
    status = 0
