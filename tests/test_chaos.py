"""A short run of bench/chaos."""

import sys
import tempfile
from functools import partial

from rig import ROOT, Rig

SHORT = "--seed 1 --jobs 60 --seconds 6 --pause 0.6 --settle 90 --workers 2 --concurrency 6 --delay 0.05 --lease 1.5"


def test_every_job_has_one_result_after_mixed_faults(clean_environment, tmp_path, popen, monkeypatch, capsys):
    monkeypatch.syspath_prepend(ROOT / "bench")
    from fleetbench import chaos, stage

    monkeypatch.setattr(stage, "Rig", partial(Rig, popen=popen))
    monkeypatch.setattr(chaos, "prepare", lambda: None)  # It is for a process of its own.
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(sys, "argv", ["chaos", *SHORT.split()])
    assert chaos.main() == 0
    assert "60 of 60 jobs done" in capsys.readouterr().out
    assert not Rig(tmp_path).offspring()
