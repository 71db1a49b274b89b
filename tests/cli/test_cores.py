"""Work that is spread over the cores ends cleanly, and a terminal is told of long steps."""

import io
import os
import signal
import subprocess
import sys

import pytest
from rich.console import Console

from reviewfleet.catalogue.index import Index
from reviewfleet.checks.english.word_cache import cached
from reviewfleet.cli import meter
from reviewfleet.cli.notices import say_unchecked
from reviewfleet.errors import ReviewfleetError
from reviewfleet.records.record import as_record
from reviewfleet.report import cores
from reviewfleet.report.checking import spec_of_checks

KILLING_THE_PARENT = """
import os, signal, time
from reviewfleet.report import cores
cores._cores, parent = lambda: 2, os.getpid()
def work(some):
    signal.alarm(40)  # So that a failure leaves no process behind.
    os.kill(parent, signal.SIGKILL)
    time.sleep(40)
list(cores.on_all_cores(work, range(2), [10**6] * 2))
"""


def test_a_killed_process_is_named_as_the_cause(monkeypatch):
    monkeypatch.setattr(cores, "_cores", lambda: 2)
    with pytest.raises(ReviewfleetError, match="was killed"):
        list(cores.on_all_cores(lambda _: os._exit(1), range(2), [10**6] * 2))


@pytest.mark.plain_processes
def test_no_process_outlives_a_killed_command_and_holds_its_output():
    ran = subprocess.run(
        [sys.executable, "-c", KILLING_THE_PARENT], capture_output=True, timeout=30, check=False
    )
    assert ran.returncode == -signal.SIGKILL


@pytest.mark.parametrize("is_terminal", [True, False])
def test_only_a_terminal_is_told_of_the_steps_around_the_rules(monkeypatch, tmp_path, is_terminal):
    spec, shown = spec_of_checks(), io.StringIO()
    monkeypatch.setattr("platformdirs.user_cache_path", lambda _: tmp_path)
    monkeypatch.setattr(meter, "_SHOWN_FROM", 0)
    monkeypatch.setattr(meter, "messages", Console(file=shown, force_terminal=is_terminal))
    with meter.meter():
        for _ in range(2):
            cached([], lambda: {"words": b"Regen"}, name="German")
    say_unchecked(spec, [as_record({"id": "1"})], Index())
    assert shown.getvalue().count("Compiling the German word lists") == is_terminal
    assert ("Looking for text that was not checked" in shown.getvalue()) == is_terminal
