"""A short run of bench/chaos, and how it judges a repeated call."""

import sys
import tempfile
from functools import partial
from itertools import accumulate
from types import SimpleNamespace

import pytest

from rig import ROOT, Rig

SHORT = """--no-upgrade --jobs 120 --batch 20 --singles 2 --tasks 0 --submitters 2 --workers 2 --concurrency 6 --delay 0.1
    --faults kill freeze terminate restart_redis stall_redis outage
    --seconds 2 --pause 0.3 --lease 1.5 --settle 90"""


@pytest.fixture(autouse=True)
def bench(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "bench")


def test_every_job_has_one_result_after_mixed_faults(clean_environment, tmp_path, popen, monkeypatch, capsys):
    from fleetbench import stage
    from fleetbench.chaos import run

    monkeypatch.setattr(stage, "Rig", partial(Rig, popen=popen))
    monkeypatch.setattr(run, "prepare", lambda: None)  # It is for a process of its own.
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(sys, "argv", ["chaos", *SHORT.split()])
    assert run.main() == 0
    out = capsys.readouterr().out
    assert "120 of 120 jobs done" in out
    assert out.count("Passed: ") == 3
    assert not Rig(tmp_path).offspring()


@pytest.mark.parametrize(
    ("hits", "went_on", "cause"),
    [
        ([("new1", "killed", 10.5)], False, "in flight when its worker was killed"),
        (
            [("new1", "frozen", 11.2, 16)],
            False,
            "answered, and not yet journalled, when its worker was frozen",
        ),
        ([("new1", "killed", 11.2)], True, "with no cause"),
        ([("new1", "killed", 15)], False, "with no cause"),
        ([("new1", "frozen", 1, 5)], False, "with no cause"),
        ([("new3", "killed", 10.5)], False, "with no cause"),
        ([("redis", "stalled", 10.5, 16)], False, "around a stall of Redis"),
    ],
)
def test_only_a_fault_of_its_own_worker_excuses_a_repeat(hits, went_on, cause):
    from fleetbench.chaos.billing import Bill
    from fleetbench.chaos.faults import Hit

    def call(worker, agent, numbers, at):
        return {
            "worker": worker,
            "agent": agent,
            "numbers": numbers,
            "tokens": 1,
            "arrived": at,
            "answered": at + 1,
        }

    later = [call("new1", "critic", [3], 11.1)] if went_on else []
    calls = [call("new1", "primary", [3, 4], 10), *later, call("new2", "primary", [3], 20)]
    assert Bill(calls, [Hit(*hit) for hit in hits]).causes == {cause: 1}


@pytest.mark.parametrize(("share", "recovery"), [(1, 0), (0.6, None)])
def test_a_recovery_is_judged_by_the_calm_fleet_however_the_machine_slows(redis_server, share, recovery):
    from fleetbench.chaos.gauges import Gauges

    gauges, speeds = Gauges(SimpleNamespace(redis=redis_server)), [400] * 2 + [100] * 10 + [800] * 20
    gauges.times, gauges.calm_ended = list(range(len(speeds))), list(accumulate(speeds))
    gauges.ended = [share * ended for ended in gauges.calm_ended]
    assert gauges.recovery(0, 0.8) == recovery
