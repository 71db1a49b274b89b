"""The local Redis server lives exactly as long as anyone uses it."""

import subprocess
import sys

import redis

from rig import until

USER = "from reviewfleet.store.local.server import local_url; print(local_url(), flush=True); input()"


def test_the_server_outlives_a_killed_user_and_ends_with_the_last(local):
    first, second = (local.start(command=(sys.executable, "-c", USER), stdin=subprocess.PIPE) for _ in "12")
    (url,) = {user.stdout.readline().strip() for user in (first, second)}
    users = local.home / "redis/users"
    with redis.Redis.from_url(url) as client:
        run_id = client.info()["run_id"]
        first.kill()
        until(lambda: len(list(users.iterdir())) == 1)
        assert client.info()["run_id"] == run_id
    local.finish(second, "\n")
    until(lambda: not local.offspring())
    assert not list(users.iterdir())
