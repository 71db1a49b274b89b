"""Runs the local Redis server for as long as anyone uses it.

Run as a script, with the standard library only, so that it starts at once and stays small.
Users hold a shared lock on `users.lock`; the kernel drops it however they exit.
"""

import fcntl
import subprocess
import sys
import time
from pathlib import Path

MAX_QUICK_DEATHS = 3
QUICK = 2.0


def keep(folder: Path, command: list[str]) -> int:
    # Closed in reverse order, so a user who gets in after a shutdown never meets the old keeper.
    with (folder / "users.lock").open("a") as users, (folder / "keeper.lock").open("a") as keeper:
        if not _lock(keeper.fileno()):
            return 0
        quick_deaths = 0
        while quick_deaths < MAX_QUICK_DEATHS:
            started = time.monotonic()
            server = subprocess.Popen(command, cwd=folder)
            while server.poll() is None:
                if _lock(users.fileno()):
                    return _stop(server)
                time.sleep(0.1)
            quick_deaths = quick_deaths + 1 if time.monotonic() - started < QUICK else 0
        return 1


def _stop(server: "subprocess.Popen[bytes]") -> int:
    server.terminate()
    try:
        return server.wait(30)
    except subprocess.TimeoutExpired:
        server.kill()
        return server.wait()


def _lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


if __name__ == "__main__":
    sys.exit(keep(Path(sys.argv[1]), sys.argv[2:]))
