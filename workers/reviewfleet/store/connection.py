"""A Redis connection that rides out restarts, and turns driver errors into ours."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from hashlib import sha1
from importlib.resources import files
from typing import Any, TypeVar

import redis
import stamina
from redis.backoff import NoBackoff
from redis.exceptions import AuthenticationError, NoScriptError, OutOfMemoryError, ReadOnlyError
from redis.retry import Retry
from redis.sentinel import Sentinel

from reviewfleet.errors import StoreError, StoreUnreachable
from reviewfleet.store.address import RedisAddress
from reviewfleet.store.constants import LUA_HEADER, PAGE

stamina.instrumentation.set_on_retry_hooks(())  # They would log each try.

Result = TypeVar("Result")
Item = TypeVar("Item")

PATIENCE = 60.0  # Seconds that a request waits for a Redis that has answered before.
_SHARED = ("keys", "batches", "budgets", "jobs", "queues", "units")  # Each uses those before it.
_DEFINED = re.compile(r"^local (?:function )?(\w+)", re.M)
_PASSING = (redis.ConnectionError, redis.TimeoutError, ReadOnlyError)
# It reads keys of two slots without declaring them, as every script does.
_PROBE = """
redis.call('EXISTS', 'rf:totals') redis.call('EXISTS', 'rf:leases')
local cluster = redis.pcall('INFO', 'cluster')
return type(cluster) == 'string' and string.find(cluster, 'cluster_enabled:1')
"""


to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def pages_of(items: Sequence[Item]) -> Iterator[Sequence[Item]]:
    return (items[start : start + PAGE] for start in range(0, len(items), PAGE))


class Connection:
    def __init__(self, url: str) -> None:
        self.address = RedisAddress.parse(url)
        self.redis = _build_client(self.address)

    def check(self, patience: float = 0) -> None:
        """Raise unless Redis answers."""
        self.request(lambda client: client.ping(), patience=patience)

    def check_scripts(self) -> None:
        def problem(client: Any) -> str | None:
            try:
                if client.eval(_PROBE, 0):
                    return "it is a Redis Cluster"
                client.evalsha(sha1(_PROBE.encode(), usedforsecurity=False).hexdigest(), 0)
            except redis.ResponseError as error:
                if not (isinstance(error, NoScriptError) or str(error).startswith("BUSY")):
                    return f"it answers: {str(error).partition(', with args')[0]}"
            return None

        if why := self.request(problem):
            raise StoreError(
                f"Redis at {self.address} can't run reviewfleet's scripts, which use many keys at once ({why}). "
                "Use a single Redis or Sentinel that allows EVAL and EVALSHA, and not Cluster or ElastiCache Serverless"
            )

    def request(self, action: Callable[[Any], Result], *, patience: float = PATIENCE) -> Result:
        """Run `action` on the client, again if need be: it must be safe to repeat."""
        try:
            with suppress(*(_PASSING if patience else ())):
                return action(self.redis)  # Nearly always this is all, and stamina would double its cost.
            retrying = stamina.RetryingCaller(
                None, patience, wait_initial=0.02, wait_max=0.5, wait_jitter=0.02
            )
            return retrying(_is_passing, action, self.redis)
        except AuthenticationError:
            raise StoreError(
                f"Redis at {self.address} refused the login; check the password in REVIEWFLEET_REDIS_URL"
            ) from None
        except _PASSING as error:
            raise StoreUnreachable(
                f"can't reach Redis at {self.address} ({str(error).rstrip('.')}); check that it is "
                "running and that REVIEWFLEET_REDIS_URL is right, or unset it to use a local server"
            ) from None
        except OutOfMemoryError:
            raise StoreError(
                f"Redis at {self.address} is full, and takes no new jobs; those already accepted go on. "
                "Raise its maxmemory, or lower retention_days"
            ) from None
        except redis.RedisError as error:
            raise StoreError(f"Redis at {self.address} refused a request: {error}") from None

    def script(self, name: str, *arguments: str | float, patience: float = PATIENCE) -> Any:
        source, sha = _load_script(name)

        def run(client: Any) -> Any:
            try:
                return client.evalsha(sha, 0, *arguments)
            except NoScriptError:
                return client.eval(source, 0, *arguments)

        return self.request(run, patience=patience)

    def now(self, *, patience: float = PATIENCE) -> float:
        seconds, microseconds = self.request(lambda client: client.time(), patience=patience)
        return float(seconds + microseconds / 1e6)

    def close(self) -> None:
        self.redis.connection_pool.disconnect()


def _is_passing(error: BaseException) -> bool:
    return isinstance(error, _PASSING) and not isinstance(error, AuthenticationError)


@cache
def _load_script(name: str) -> tuple[str, str]:
    source = (files(__package__) / "lua" / f"{name}.lua").read_text("utf-8")
    used = _names_in(source)
    # Redis runs a script's definitions at every call, so each gets only those that it uses.
    for block, defined, needed in reversed(_shared_blocks()):
        if defined & used:
            source, used = f"{block}\n{source}", used | needed
    return source, sha1(source.encode(), usedforsecurity=False).hexdigest()


@cache
def _shared_blocks() -> list[tuple[str, set[str], set[str]]]:
    folder = files(__package__) / "lua" / "shared"
    shared = "\n".join((folder / f"{part}.lua").read_text("utf-8") for part in _SHARED)
    blocks = re.split(r"\n\n(?=\S)", f"{LUA_HEADER}\n{shared}")
    return [(block, set(_DEFINED.findall(block)), _names_in(block)) for block in blocks]


def _names_in(source: str) -> set[str]:
    return set(re.findall(r"\w+", re.sub("--.*", "", source)))


def _build_client(address: RedisAddress) -> redis.Redis:
    timeouts: dict[str, Any] = {
        "socket_timeout": 10,
        "socket_connect_timeout": 3,
        "retry": Retry(NoBackoff(), 0),
    }
    options: dict[str, Any] = timeouts | {
        "db": address.db,
        "username": address.username,
        "password": address.password,
        "decode_responses": True,
        "protocol": 2,
        "max_connections": 2048,
    }
    if address.scheme == "unix":
        return redis.Redis(unix_socket_path=address.socket, **options)
    if address.scheme == "sentinel":
        login = timeouts | {"password": address.options.get("sentinel_password")}
        sentinel: Any = Sentinel(address.hosts, sentinel_kwargs=login)
        client: redis.Redis = sentinel.master_for(address.options["master"], **options)
        return client
    if address.scheme == "rediss":
        options |= {"ssl": True, **address.tls}
    host, port = address.hosts[0]
    return redis.Redis(host=host, port=port, **options)
