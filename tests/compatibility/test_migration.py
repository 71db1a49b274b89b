"""The migration of Redis waits for older workers, can be interrupted, and takes only what is its own."""

import json
import re
import threading

import pytest
from celery import Celery

from release import RELEASES, as_if_recorded_now, load
from reviewfleet.errors import StoreError
from reviewfleet.store import Store
from reviewfleet.store.connection import Connection
from reviewfleet.store.constants import FLEET_QUEUE
from reviewfleet.store.migrations.fleet import migrate

WORKERS = f"rf:workers:{FLEET_QUEUE}"
RECORDINGS = {str(path.parent.relative_to(RELEASES)): path for path in sorted(RELEASES.rglob("stored.json"))}
# Each takes one request, since it is done for each step of a migration.
SAVE = """
redis.call('SELECT', ARGV[1]) redis.call('FLUSHDB') redis.call('SELECT', 0)
for _, key in ipairs(redis.call('KEYS', '*')) do redis.call('COPY', key, key, 'DB', ARGV[1]) end
"""
READ = """
local all = {}
for _, key in ipairs(redis.call('KEYS', '*')) do
  local read = ({hash = {'HGETALL', key}, zset = {'ZRANGE', key, 0, -1, 'WITHSCORES'}, string = {'GET', key},
                 list = {'LRANGE', key, 0, -1}, set = {'SMEMBERS', key}})[redis.call('TYPE', key).ok]
  all[key] = {read[1], redis.call(unpack(read)), redis.call('TTL', key) >= 0}
end
return cjson.encode(all)
"""


@pytest.fixture(params=RECORDINGS)
def old(request, redis_server):
    """Redis as a release left it, once its workers are gone."""
    keys = as_if_recorded_now(RECORDINGS[request.param])["keys"]
    # What would expire within the test must not make two migrations differ.
    lasting = {key: each for key, each in keys.items() if each.get("ttl", 600) >= 600 and key != WORKERS}
    load(pipeline := redis_server.client.pipeline(), lasting)
    pipeline.execute()
    yield redis_server.client
    redis_server.client.flushall()


def contents(client):
    """Every key, and whether it expires. Times are left out, since a later migration writes later ones."""
    keys = json.loads(re.sub(r'(?<=")[12]\d{9}(\.\d+)?(?=")', "a time", client.eval(READ, 0)))
    for key, (how, value, expires) in keys.items():
        if how in ("HGETALL", "ZRANGE"):
            value = dict(zip(value[::2], value[1::2], strict=True))
        keys[key] = sorted(value) if how == "SMEMBERS" else value, expires
    return keys


def test_it_refuses_while_an_older_worker_lives_and_not_once_that_is_dead(old, redis_server):
    def beat():
        old.zadd(WORKERS, {"old@there": float("{}.{:06}".format(*old.time())) + 1.5})

    def live():
        while not died.wait(0.05):
            beat()

    beat()
    before, died = contents(old), threading.Event()
    (worker := threading.Thread(target=live)).start()
    try:
        with pytest.raises(StoreError, match=r"earlier reviewfleet are running \(old@there\).*stop them"):
            Store(redis_server.url)
    finally:
        died.set()
        worker.join()
    assert contents(old) == before

    beat()  # A killed worker leaves its last heartbeat behind.
    Store(redis_server.url).close()
    assert {old.hget(key, "format") for key in old.scan_iter("rf:batch:*")} == {"3"}


def test_one_that_is_interrupted_after_any_request_and_begun_again_ends_the_same(old, redis_server):
    """What an interruption leaves is Redis as it was between two requests. Each such state is taken up in turn."""
    watched, other = Connection(redis_server.url), Connection(redis_server.url.removesuffix("0") + "1")
    pool, ends, seen = watched.redis.connection_pool, [], [contents(old)]
    release = pool.release

    def after_a_request(connection):
        release(connection)
        if changes() != after_a_request.changes and (state := contents(old)) != seen[-1]:
            seen.append(state)
            old.eval(SAVE, 0, 1)
            migrate(other)
            ends.append(contents(other.redis))
        after_a_request.changes = changes()

    def changes():
        return old.info("persistence")["rdb_changes_since_last_save"]

    pool.release, after_a_request.changes = after_a_request, changes()
    migrate(watched)
    whole = contents(old)
    assert len(ends) > 5 and whole != seen[0]
    for step, end in enumerate(ends):
        differing = {
            key: (end.get(key), whole.get(key)) for key in end | whole if end.get(key) != whole.get(key)
        }
        assert not differing, f"after change {step + 1} of {len(ends)}"


def test_another_programs_messages_stay_in_the_queue(old, redis_server):
    with Celery(broker=redis_server.url, set_as_current=False) as app:
        sent = [
            app.send_task("theirs.add", [1, 2], queue=FLEET_QUEUE, **options).id
            for options in ({}, {"priority": 3}, {"priority": 6}, {"headers": {"sequence": 1}})
        ]
        Store(redis_server.url).close()
        with app.connection() as broker:
            queue = broker.SimpleQueue(FLEET_QUEUE, no_ack=True)
            left = [queue.get_nowait().headers["id"] for _ in range(queue.qsize())]
    assert sorted(left) == sorted(sent) and not old.exists("rf:sequence")
