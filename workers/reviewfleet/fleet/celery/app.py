"""Celery's settings: how workers and Flower reach the broker, and where a task's result goes."""

import os
from collections.abc import Callable
from typing import Any
from urllib.parse import quote, urlsplit

from celery import Celery
from kombu import Connection, Queue
from kombu.transport import redis as transport

from reviewfleet.errors import ConfigError
from reviewfleet.fleet.queues import CONCURRENCY, routine_queue, urgent_queue
from reviewfleet.store.address import RedisAddress

REDIS_SCHEMES = ("redis", "rediss", "unix", "redis+socket", "sentinel")
AMQP_SCHEMES = ("amqp", "amqps", "pyamqp")
# Seconds after which a Redis broker delivers again what a dead worker held. Units don't wait for that, and a
# second message for one that is still running finds nothing to claim.
VISIBILITY = 60


class _EagerConnection(Connection):  # type: ignore[misc]
    def ensure_connection(self, *arguments: Any, **options: Any) -> Any:
        """Kombu's waits grow to 30 seconds, for which a worker would idle after the broker is back."""
        waits = {"interval_start": 0.5, "interval_step": 0.5, "interval_max": 2}
        return super().ensure_connection(*arguments, **waits | options)


def new_app() -> Any:
    app = Celery("reviewfleet", set_as_current=False)
    app.amqp.Connection = _EagerConnection
    return app


def settings(redis: RedisAddress, queue: str) -> dict[str, Any]:
    return _broker(redis) | {
        "broker_connection_retry_on_startup": True,
        "broker_connection_max_retries": None,
        "broker_channel_error_retry": True,
        "result_backend": celery_url(redis),
        "result_backend_transport_options": _sentinel(redis),
        "result_backend_always_retry": True,
        "result_backend_thread_safe": True,  # Or each thread would have its own connections.
        "redis_backend_use_ssl": redis.tls if redis.scheme == "rediss" else None,
        "accept_content": ["json"],
        "task_queues": [
            Queue(name, routing_key=name) for name in (queue, routine_queue(queue), urgent_queue(queue))
        ],
        "task_default_queue": queue,
        # Together: a worker takes a message only when it has a free slot, so none waits behind a busy one.
        "task_acks_late": True,
        "worker_prefetch_multiplier": 1,
        "worker_pool": "threads",  # They only wait for the event loop.
        "worker_concurrency": CONCURRENCY,
        "worker_send_task_events": True,
        "worker_cancel_long_running_tasks_on_connection_loss": False,
        "worker_redirect_stdouts": False,
    }


def celery_url(address: RedisAddress) -> str:
    login = ""
    if address.username or address.password:
        login = f"{quote(address.username or '', safe='')}:{quote(address.password or '', safe='')}@"
    if address.scheme == "unix":
        return f"redis+socket://{login}{quote(address.socket)}?virtual_host={address.db}"
    hosts = ((f"[{host}]" if ":" in host else host, port) for host, port in address.hosts)
    return ";".join(f"{address.scheme}://{login}{host}:{port}/{address.db}" for host, port in hosts)


def _broker(redis: RedisAddress) -> dict[str, Any]:
    url = os.environ.get("REVIEWFLEET_BROKER_URL", "").strip()
    if (scheme := url.partition("://")[0]) in AMQP_SCHEMES:
        # Unless it is told to, Kombu verifies no certificate.
        tls = {"cert_reqs": 2, "server_hostname": urlsplit(url).hostname} if scheme == "amqps" else None
        return {"broker_url": url, "broker_use_ssl": tls}
    if url and scheme not in REDIS_SCHEMES:  # The URL may hold a password, so it is not repeated.
        raise ConfigError(
            "REVIEWFLEET_BROKER_URL must name RabbitMQ (amqp://host/ or amqps://host/) or a Redis"
        )
    redis = RedisAddress.parse(url, "REVIEWFLEET_BROKER_URL") if url else redis
    timeouts = {"socket_keepalive": True, "socket_connect_timeout": 3, "socket_timeout": 10}
    redelivery = {"visibility_timeout": VISIBILITY, "unacked_restore_throttle": 1}
    return {
        "broker_url": celery_url(redis),
        "broker_transport_options": timeouts | redelivery | _sentinel(redis),
        "broker_use_ssl": redis.tls if redis.scheme == "rediss" else None,
    }


def _sentinel(address: RedisAddress) -> dict[str, Any]:
    if address.scheme != "sentinel":
        return {}
    login = {"password": address.options.get("sentinel_password"), "socket_timeout": 3}
    return {"master_name": address.options["master"], "sentinel_kwargs": login}


def _is_open(channel: Any) -> bool:
    return getattr(channel.connection, "client", None) is not None


def _if_open(settle: Callable[..., None]) -> Callable[..., None]:
    return lambda channel, *given, **options: (
        settle(channel, *given, **options) if _is_open(channel) else None
    )


# Kombu 5.7 settles its messages through a transport that a Redis restart has cleared, and the worker exits.
# Those that it leaves unsettled come back after VISIBILITY.
transport.Channel.basic_ack = _if_open(transport.Channel.basic_ack)
transport.Channel.basic_reject = _if_open(transport.Channel.basic_reject)
transport.Channel.do_restore = property(_is_open)
