"""A short run of bench/chaos."""

import subprocess
import sys

from rig import ROOT, Rig

SHORT = "--seed 1 --jobs 80 --seconds 9 --pause 0.9 --settle 90 --workers 2 --concurrency 6 --delay 0.05 --lease 1.5"


def test_every_job_has_one_result_after_mixed_faults(tmp_path):
    rig = Rig(tmp_path, TMPDIR=str(tmp_path))
    try:
        chaos = rig.start(
            *SHORT.split(), command=(sys.executable, ROOT / "bench" / "chaos"), stderr=subprocess.STDOUT
        )
        try:
            output, _ = chaos.communicate(timeout=130)
        finally:
            chaos.terminate()  # Lets it stop its own children.
            chaos.wait(10)
        assert chaos.returncode == 0, output
        assert "80 of 80 jobs done" in output
        assert not rig.offspring()
    finally:
        rig.close()
