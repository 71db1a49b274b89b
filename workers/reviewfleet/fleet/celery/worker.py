"""What makes a Celery worker a reviewfleet worker. Its threads pool hands each unit to the runner."""

import logging
import os
import secrets
import signal
import sys
import threading
import warnings
from contextlib import suppress
from typing import Any

from celery import bootsteps, signals
from celery.concurrency.thread import TaskPool
from celery.exceptions import CPendingDeprecationWarning, OperationalError, SecurityWarning
from redis import RedisError

from reviewfleet.checks import CHECKS, warm_up
from reviewfleet.config import load_config
from reviewfleet.errors import ERROR_PREFIX, ConfigError, ReviewfleetError, SetupError, StoreUnreachable
from reviewfleet.fleet import tracing
from reviewfleet.fleet.celery import memory
from reviewfleet.fleet.celery.spawned import SPAWNED_GRACE, has_work
from reviewfleet.fleet.queues import open_store, routine_queue, urgent_queue, worker_queue
from reviewfleet.fleet.runner.heartbeat import Identity
from reviewfleet.fleet.runner.periodic import Periodic
from reviewfleet.fleet.runner.runner import Runner
from reviewfleet.links.web import FILES, allow_open_files
from reviewfleet.models.pool import ModelPool
from reviewfleet.store import Store
from reviewfleet.store.constants import FORMAT
from reviewfleet.store.fitness import fitness_of
from reviewfleet.store.migrations.fleet import refuse_older_workers
from reviewfleet.store.profile import Profile
from reviewfleet.store.queues import Due

log = logging.getLogger(__name__)

UNIT_TASK, VISIT_TASK = "reviewfleet.unit", "reviewfleet.visit"
START_PATIENCE = 10.0
REPLIES = 0.1  # Seconds between looks for jobs that a task waits for.
BAD_SETUP = 2  # The exit code.

# Celery's objection to root is about pickle, which these workers never accept.
os.environ.setdefault("C_FORCE_ROOT", "1")
warnings.filterwarnings("ignore", category=SecurityWarning)


class Fleet(bootsteps.StartStopStep):  # type: ignore[misc]
    """A bootstep, so that it is the same worker whichever command starts it. Tasks find it as `app.fleet`."""

    def __init__(self, worker: Any, spawned_by: int | None = None, **options: Any) -> None:
        """If it is `spawned_by` a command, the worker leaves when that has gone and no work is left."""
        super().__init__(worker, **options)
        self.app, worker.app.fleet = worker.app, self
        self.is_ready = threading.Event()
        self._spawned_by = spawned_by
        self._is_sending = True
        self._replies = Periodic("replies", REPLIES, self._send_replies)
        try:
            self._set_up(worker)
        except ReviewfleetError as error:
            print(f"{ERROR_PREFIX}{error}", file=sys.stderr)
            raise SystemExit(BAD_SETUP) from None
        signals.worker_ready.connect(self._on_ready, weak=False)
        signals.worker_shutting_down.connect(self._on_shutdown, weak=False)
        signals.worker_shutdown.connect(self._on_end, weak=False)

    def _set_up(self, worker: Any) -> None:
        if not issubclass(worker.pool_cls, TaskPool):
            raise ConfigError("reviewfleet's workers need Celery's threads pool; leave out --pool")
        if worker.options.get("autoscale"):
            raise ConfigError("Celery's threads pool can't autoscale; give --concurrency instead")
        worker.app.amqp.queues.select(
            [each.name for each in worker.app.conf.task_queues]
        )  # Whatever -Q says.
        for name in ("autogen_core", "autogen_agentchat"):  # Below that, they log every record and reply.
            logging.getLogger(name).setLevel(logging.WARNING)
        memory.use_one_heap()
        self.config = config = load_config()
        pool = ModelPool(config)
        try:
            built = pool.build_all()
        except SetupError as error:
            raise ConfigError(str(error)) from None
        self.store = store = _open_store_patiently()
        refuse_older_workers(store.connection)
        for problem in fitness_of(store.connection).problems if self._spawned_by is None else ():
            log.warning("%s", problem)
        for model in built:
            store.breakers.shared.register(model.breaker)
        self.identity = Identity(
            worker.hostname, worker_queue(config), Profile.of(config), worker.concurrency
        )
        self.runner = Runner(store, config, pool, self.identity, self._send, self._send_visit)
        allow_open_files(4 * worker.concurrency + FILES)
        warm_up(list(CHECKS))

    def _send(self, due: list[Due]) -> list[Due]:
        for at, (unit_id, label, is_urgent) in enumerate(due):
            try:
                self.app.send_task(
                    UNIT_TASK,
                    [unit_id],
                    task_id=f"{unit_id}~{secrets.token_hex(4)}",
                    argsrepr=label,
                    queue=(urgent_queue if is_urgent else routine_queue)(self.identity.queue),
                    headers={"format": FORMAT},
                    ignore_result=True,
                )
            except (OperationalError, RedisError) as error:
                if self._is_sending:
                    log.warning("the broker takes no messages, so units run where they are chosen: %s", error)
                self._is_sending = False
                return due[at:]
        self._is_sending = True
        return []

    def _send_visit(self, visit: str) -> bool:
        queue = urgent_queue(self.identity.queue)  # It is over at once.
        with suppress(OperationalError, RedisError):
            self.app.send_task(
                VISIT_TASK, [visit], queue=queue, headers={"format": FORMAT}, ignore_result=True
            )
            return True
        return False

    def _send_replies(self) -> None:
        for reply in self.store.awaited.replies():
            self.app.signature(reply).apply_async()

    def _on_ready(self, **_: object) -> None:
        me = self.identity
        # At each lost connection Celery advises cancelling the running tasks. Its logging undoes an earlier filter.
        warnings.filterwarnings("ignore", r"\s*In Celery 5.1 we introduced", CPendingDeprecationWarning)
        memory.start_collecting()
        self.runner.start()
        self.is_ready.set()
        models = ", ".join(f"{name} = {model.label}" for name, model in self.config.models.items()) or "none"
        log.info("%s is ready for %d reviews at once on %s; models: %s", me.name, me.slots, me.queue, models)
        if self._spawned_by is None:
            self._replies.start()
        else:
            Periodic("idle", 0.3, self._exit_if_unneeded).start()

    def _on_shutdown(self, **_: object) -> None:
        self.runner.drain(self.config.grace if self._spawned_by is None else SPAWNED_GRACE)
        if self._spawned_by is not None:
            threading.Thread(target=self._exit_when_idle, daemon=True).start()

    def _on_end(self, **_: object) -> None:
        self._replies.stop()
        self.runner.close()

    def _exit_when_idle(self) -> None:
        """Someone is waiting at a terminal, and Celery's own shutdown takes another second."""
        self.runner.wait_until_idle(SPAWNED_GRACE)
        self.runner.close()
        tracing.flush()
        os._exit(0)

    def _exit_if_unneeded(self) -> None:
        if os.getppid() != self._spawned_by and not has_work(self.store, self.identity.queue):
            os.kill(os.getpid(), signal.SIGTERM)


def _open_store_patiently() -> Store:
    """A worker may well be started while Redis is restarting."""
    try:
        return open_store()
    except StoreUnreachable:
        log.warning("Redis doesn't answer; trying for %g s", START_PATIENCE)
    return open_store(patience=START_PATIENCE)
