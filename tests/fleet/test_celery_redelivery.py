"""A Celery task has one job, wherever the worker that took it died."""

from celery import Celery

from reviewfleet.agents.assets import Assets
from reviewfleet.records.record import as_record
from reviewfleet.store import Store
from reviewfleet.store.constants import FLEET_QUEUE
from reviewfleet.submission.submitter import Options, Submitter
from rig import until
from team import RESULT, record


def test_a_task_whose_worker_died_just_after_storing_its_job_takes_that_job_up(fleet, redis_server):
    fleet.worker()
    store = Store(redis_server.url)
    submitter = Submitter(store, FLEET_QUEUE, Assets())
    submitter.submit(submitter.plan(), [as_record(record())], Options("one", growing=True, task="again"))
    with Celery(broker=redis_server.url, backend=redis_server.url, set_as_current=False) as app:
        app.send_task("reviewfleet.review", [record()], task_id="again", queue=FLEET_QUEUE)
        assert until(lambda: app.backend.get_result("again")) == RESULT
        app.backend.result_consumer.cancel_for = lambda task_id: None  # Redis is gone when that is called.
    until(lambda: not redis_server.client.exists("rf:awaited"))
    assert [batch.total for batch in store.jobs.batches()] == [1]
