"""What must work on Windows, run here without the modules and calls that only POSIX has."""

import json
import sys

import pytest

from portals import Ckan

pytestmark = pytest.mark.plain_processes

WITHOUT_POSIX = """
import os, signal, sys
import platformdirs  # It goes by sys.platform, and would take the POSIX way here.
sys.modules |= dict.fromkeys(["fcntl", "resource", "pwd", "grp", "termios", "tty", "uvloop"])
for module, names in {
    os: "getuid geteuid getgid getegid chown fchown fchmod fork register_at_fork killpg getpgid setsid uname"
    " listxattr getxattr setxattr removexattr O_NOFOLLOW O_DIRECTORY sched_getaffinity",
    signal: "SIGHUP SIGKILL SIGQUIT SIGPIPE SIGALRM SIGURG SIGUSR1 SIGUSR2 alarm setitimer pthread_sigmask",
}.items():
    for name in names.split():
        vars(module).pop(name, None)
"""
COMMAND = (sys.executable, "-c", f"{WITHOUT_POSIX}\nfrom reviewfleet.cli import main\nmain()")


def test_a_catalogue_is_pulled_checked_and_corrected(local):
    portal = Ckan([Ckan.record(0) | {"title": "Local goverment"}])
    try:
        assert local.run("pull", portal.address, "--output", "in.jsonl", command=COMMAND).code == 0
    finally:
        portal.close()
    assert "'goverment'" in local.run("check", "in.jsonl", command=COMMAND).out

    decision = {"record": Ckan.record(0)["id"], "source": {"file": "in.jsonl", "line": 1}, "path": "title"}
    decision |= {"decision": "accept", "current": "Local goverment", "suggested": "Local government"}
    local.write("d.json", {"format": "reviewfleet-decisions", "version": 1, "decisions": [decision]})
    for options, written in (([], "corrected/in.jsonl"), (["--in-place"], "in.jsonl")):
        ran = local.run("apply", "d.json", *options, command=COMMAND)
        assert ran.code == 0, ran
        assert json.loads((local.folder / written).read_text())["title"] == "Local government"


def test_the_client_imports_and_asks_for_a_redis(local):
    program = """
from reviewfleet import MetadataReviewerClient
from reviewfleet.store.local.server import local_url
sys.platform = "win32"
try:
    local_url()
except ValueError as error:
    print(error)
"""
    ran = local.run(command=(sys.executable, "-c", WITHOUT_POSIX + program))
    assert "Set REVIEWFLEET_REDIS_URL" in ran.out
