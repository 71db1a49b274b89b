"""The Celery app: how workers and Flower reach the backlog."""

from typing import Any
from urllib.parse import quote

from celery import Celery
from kombu import Connection, Queue
from kombu.transport import redis as transport

from reviewfleet.store.address import RedisAddress
from reviewfleet.store.constants import LANE_SEPARATOR, NEW, STARTED, URGENT


class _EagerConnection(Connection):  # type: ignore[misc]
    def ensure_connection(self, *arguments: Any, **options: Any) -> Any:
        """Kombu's waits grow to 30 seconds, for which a worker would idle after Redis is back."""
        waits = {"interval_start": 0.5, "interval_step": 0.5, "interval_max": 2}
        return super().ensure_connection(*arguments, **waits | options)


def build_app(address: RedisAddress, queue: str) -> Any:
    app = Celery("reviewfleet", set_as_current=False)
    options: dict[str, Any] = {
        "sep": LANE_SEPARATOR,
        "priority_steps": [URGENT, STARTED, NEW],
        # Leases recover lost work. Kombu's visibility timeout would either strand it or run it twice.
        "ack_emulation": False,
        "socket_keepalive": True,
        "socket_connect_timeout": 3,
        "socket_timeout": 10,
    }
    if address.scheme == "sentinel":
        options["master_name"] = address.options["master"]
        options["sentinel_kwargs"] = {
            "password": address.options.get("sentinel_password"),
            "socket_timeout": 3,
        }
    app.conf.update(
        broker_url=broker_url(address),
        broker_transport_options=options,
        broker_use_ssl=address.tls if address.scheme == "rediss" else None,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_channel_error_retry=True,
        accept_content=["json"],
        task_queues=[Queue(queue)],
        task_default_queue=queue,
        task_ignore_result=True,
        # Together: a worker takes a message only when it has a free slot, so an urgent job is never
        # stuck behind ones that were fetched ahead.
        task_acks_late=True,
        worker_prefetch_multiplier=1,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        worker_hijack_root_logger=False,
        worker_redirect_stdouts=False,
    )
    app.amqp.Connection = _EagerConnection
    return app


def broker_url(address: RedisAddress) -> str:
    login = ""
    if address.username or address.password:
        login = f"{quote(address.username or '', safe='')}:{quote(address.password or '', safe='')}@"
    if address.scheme == "unix":
        return f"redis+socket://{login}{quote(address.socket)}?virtual_host={address.db}"
    hosts = ((f"[{host}]" if ":" in host else host, port) for host, port in address.hosts)
    return ";".join(f"{address.scheme}://{login}{host}:{port}/{address.db}" for host, port in hosts)


def _remember_connection_parameters() -> None:
    """Kombu 5.7 reads them from a transport that a Redis restart has cleared, and the worker exits."""
    read = transport.Channel._connparams

    def _connparams(self: Any, asynchronous: bool = False) -> Any:
        known = self.__dict__.setdefault("_known_parameters", {})
        if getattr(self.connection, "client", None) is not None:
            known[asynchronous] = read(self, asynchronous)
        if not known:
            raise ConnectionError("the channel is closed")
        return dict(known.get(asynchronous) or known[not asynchronous])

    transport.Channel._connparams = _connparams


_remember_connection_parameters()
# The reaper sends again what was fetched and not run. Kombu would also put back every running job's message
# when a connection ends, or dump them all into a temporary file if Redis is down.
transport.Channel.do_restore = False
