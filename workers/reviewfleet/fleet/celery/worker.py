"""A Celery worker: its threads pool hands each job to the runner."""

import logging
import os
import signal
import threading
import warnings
from contextlib import suppress

from celery import signals
from celery.exceptions import SecurityWarning
from celery.utils.nodenames import default_nodename, host_format

from reviewfleet.checks import CHECKS, warm_up
from reviewfleet.config import Config
from reviewfleet.errors import ConfigError, JobError, SetupError, StoreError, StoreUnreachable
from reviewfleet.fleet import tracing
from reviewfleet.fleet.celery import memory
from reviewfleet.fleet.celery.app import build_app
from reviewfleet.fleet.celery.spawned import SPAWNED_GRACE, has_work
from reviewfleet.fleet.queues import open_store, worker_queue
from reviewfleet.fleet.runner.heartbeat import Identity
from reviewfleet.fleet.runner.periodic import Periodic
from reviewfleet.fleet.runner.runner import Runner
from reviewfleet.models.pool import ModelPool
from reviewfleet.store import Store
from reviewfleet.store.constants import TASK
from reviewfleet.store.fitness import fitness_of
from reviewfleet.store.profile import Profile

log = logging.getLogger(__name__)

START_PATIENCE = 10.0


def run_worker(
    config: Config, *, concurrency: int, name: str | None = None, spawned_by: int | None = None
) -> int:
    """Serve jobs until told to stop; or if `spawned_by` a command, until it has gone and no work is left."""
    memory.use_one_heap()
    pool = ModelPool(config)
    try:
        built = pool.build_all()
    except SetupError as error:
        raise ConfigError(str(error)) from None
    store, queue = _open_store_patiently(), worker_queue(config)
    for problem in fitness_of(store.connection).problems if spawned_by is None else ():
        log.warning("%s", problem)
    for model in built:
        store.breakers.shared.register(model.breaker)
    name = host_format(default_nodename(name or f"worker-{os.getpid()}@%h"))  # As Celery and Flower know it.
    runner = Runner(store, config, pool, Identity(name, queue, Profile.of(config), concurrency))
    app = build_app(store.connection.address, queue)
    app.conf.worker_send_task_events = spawned_by is None

    def review(job_id: str) -> str:
        return runner.run(job_id)

    def on_ready(**_: object) -> None:
        memory.start_collecting()
        runner.start()
        models = ", ".join(f"{name} = {model.label}" for name, model in config.models.items()) or "none"
        log.info("%s is ready for %d reviews at once on %s; models: %s", name, concurrency, queue, models)
        if spawned_by is not None:
            Periodic("idle", 0.3, lambda: _exit_if_unneeded(store, queue, spawned_by)).start()

    def on_shutdown(**_: object) -> None:
        runner.drain(config.grace if spawned_by is None else SPAWNED_GRACE)
        if spawned_by is not None:
            threading.Thread(target=_exit_when_idle, args=(runner,), daemon=True).start()

    app.task(name=TASK, throws=(JobError, StoreError), shared=False)(review)
    # Any receiver makes Celery leave logging alone.
    signals.setup_logging.connect(lambda **_: None, weak=False)
    signals.worker_ready.connect(on_ready, weak=False)
    signals.worker_shutting_down.connect(on_shutdown, weak=False)
    # Celery's objection to root is about pickle, which this worker never accepts.
    os.environ.setdefault("C_FORCE_ROOT", "1")
    warnings.filterwarnings("ignore", category=SecurityWarning)
    warnings.filterwarnings(
        "ignore", r"\s*In Celery 5.1"
    )  # Its advice is about a setting that is chosen already.
    _allow_open_files(4 * concurrency + 256)
    warm_up(list(CHECKS))
    worker = app.Worker(
        hostname=name,
        pool_cls="threads",
        concurrency=concurrency,
        quiet=True,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=spawned_by is not None,
    )
    try:
        worker.start()
    finally:
        runner.close()
    return int(worker.exitcode or 0)


def _open_store_patiently() -> Store:
    """A worker may well be started while Redis is restarting."""
    try:
        return open_store()
    except StoreUnreachable:
        log.warning("Redis doesn't answer; trying for %g s", START_PATIENCE)
    return open_store(patience=START_PATIENCE)


def _allow_open_files(wanted: int) -> None:
    """Each call in flight is a socket, and the usual limit is 1,024 or, on macOS, 256."""
    with suppress(ImportError, ValueError, OSError):
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < wanted:
            resource.setrlimit(resource.RLIMIT_NOFILE, (min(wanted, hard) if hard >= 0 else wanted, hard))


def _exit_when_idle(runner: Runner) -> None:
    """Someone is waiting at a terminal, and Celery's own shutdown takes another second."""
    runner.wait_until_idle(SPAWNED_GRACE)
    runner.close()
    tracing.flush()
    os._exit(0)


def _exit_if_unneeded(store: Store, queue: str, parent: int) -> None:
    if os.getppid() != parent and not has_work(store, queue):
        os.kill(os.getpid(), signal.SIGTERM)
