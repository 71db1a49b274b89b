"""Runs the local Redis server for as long as anyone uses it. It is run as a script, so that it starts at once.

Each user locks a file of its own in `users/`, and the kernel drops that lock however the user exits. Whoever
adds such a file, or looks through them, holds `entry.lock`.
"""

import subprocess
import sys
import time
from pathlib import Path
from typing import IO

from filelock import lock_descriptor, unlock_descriptor

MAX_QUICK_DEATHS = 3
QUICK = 2.0


def keep(folder: Path, command: list[str]) -> int:
    # Closed in reverse order, so a user who gets in after a shutdown never meets the old keeper.
    with (folder / "entry.lock").open("a") as entry, (folder / "keeper.lock").open("a") as keeper:
        if not _lock(keeper):
            return 0
        quick_deaths = 0
        while quick_deaths < MAX_QUICK_DEATHS:
            started = time.monotonic()
            server = subprocess.Popen(command, cwd=folder)
            while server.poll() is None:
                if _lock(entry):
                    if not _count_users(folder / "users"):
                        return _stop(server)
                    unlock_descriptor(entry.fileno())
                time.sleep(0.1)
            quick_deaths = quick_deaths + 1 if time.monotonic() - started < QUICK else 0
        return 1


def _count_users(users: Path) -> int:
    """The files of those that have exited are deleted."""
    for path in users.glob("*"):
        with path.open("a") as user:
            if _lock(user):
                path.unlink()
    return len(list(users.glob("*")))


def _stop(server: "subprocess.Popen[bytes]") -> int:
    server.terminate()
    try:
        return server.wait(30)
    except subprocess.TimeoutExpired:
        server.kill()
        return server.wait()


def _lock(file: IO[str]) -> bool:
    return lock_descriptor(file.fileno(), blocking=False)


if __name__ == "__main__":
    sys.exit(keep(Path(sys.argv[1]), sys.argv[2:]))
