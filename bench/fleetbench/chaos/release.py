"""The release that the fleet is upgraded from."""

import os
import subprocess

from fleetbench import ROOT
from fleetbench.stage import Failed

COMMIT = "b78bc7c"


def export(commit, folder):
    """Returns the environment in which this Python runs that commit's code."""
    command = ["git", "-C", ROOT, "archive", commit, "workers", "gate", "manifests"]
    try:
        archive = subprocess.run(command, capture_output=True, check=True).stdout
    except FileNotFoundError:
        raise Failed("the upgrade needs git. Install it, or add --no-upgrade") from None
    except subprocess.CalledProcessError as error:
        raise Failed(
            f"commit {commit} is not in this clone ({error.stderr.decode().strip()}). "
            "If the clone is shallow, run git fetch --unshallow; or add --no-upgrade"
        ) from None
    folder.mkdir()
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    return {"PYTHONPATH": os.pathsep.join(str(folder / name) for name in ("workers", "gate"))}
