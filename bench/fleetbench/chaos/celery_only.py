"""A program that knows only Celery, as a process. It takes orders and tells its news as submitter.py does."""

import json
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from celery import Celery, group
from celery.exceptions import OperationalError, TaskRevokedError
from redis import RedisError

from . import records
from .news import tell

PATIENCE = 30  # Seconds for a worker's reply.


def _new_app():
    """One for each thread, since a result backend is not to be shared."""
    redis = os.environ["REVIEWFLEET_REDIS_URL"]
    app = Celery(broker=os.environ.get("REVIEWFLEET_BROKER_URL", redis), backend=redis, set_as_current=False)
    app.conf.broker_transport_options = {"confirm_publish": True}  # Or a killed RabbitMQ could lose a task.
    return app


def _patiently(action):
    while True:
        try:
            return action()
        except (OperationalError, RedisError, OSError):
            time.sleep(0.5)
        except RuntimeError as error:
            if not isinstance(error.__cause__, RedisError):  # Celery's backend has given up reconnecting.
                raise


def _review(app, number):
    return app.signature("reviewfleet.review", [records.record(number)], queue="reviewfleet")


def _collect(app, numbers, task_ids):
    for number, task_id in zip(numbers, task_ids, strict=True):
        try:
            if not records.is_right(number, result := _patiently(app.AsyncResult(task_id).get)):
                tell(problem=f"a Celery task gave the wrong result for REC-{number}: {result}")
        except Exception as error:
            tell(problem=f"a Celery task gave no result for REC-{number}: {error!r}")
    tell(collected=len(task_ids))


def _revoke(app, task_id):
    app.control.revoke(task_id)
    try:
        return repr(app.AsyncResult(task_id).get(PATIENCE))
    except TaskRevokedError:
        return "revoked"
    except Exception as error:
        return repr(error)


def main():
    app, collecting = _new_app(), _new_app()
    tell(connected=1)
    with ThreadPoolExecutor(1) as collector:
        for line in sys.stdin:
            assert "reviewfleet" not in sys.modules
            match json.loads(line):
                case ["celery", numbers]:
                    tasks = group([_review(app, number) for number in numbers], app=app)
                    task_ids = [each.id for each in tasks.freeze().results]  # A second try keeps them.
                    _patiently(tasks.apply_async)
                    tell(numbers=numbers, tasks=task_ids)
                    collector.submit(_collect, collecting, numbers, task_ids)
                case ["send", number]:
                    tell(answer=_patiently(_review(app, number).delay).id)
                case ["revoke", task_id]:
                    tell(answer=_revoke(app, task_id))
                case ["inspect", names]:
                    tell(answer=app.control.inspect(names, timeout=PATIENCE).stats() or {})


if __name__ == "__main__":
    main()
