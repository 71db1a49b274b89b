"""Over HTTP and in Python, a review that was lost or partial does not look whole."""

from reviewfleet import MetadataReviewerClient
from reviewfleet.store import Store
from reviewfleet.store.constants import FLEET_QUEUE
from reviewfleet.store.views import batch_of
from serving import Server
from team import record
from units import finish


def test_lost_and_partial_reviews_say_so(fleet, redis_server, caplog):
    server, store = Server(fleet), Store(redis_server.url)
    partial, lost, orphan = (server.submit(record(number)).removeprefix("/jobs/") for number in range(3))
    lease = store.leases.claim(partial, worker="w", queue=FLEET_QUEUE, lease=60)
    finish(store, lease, partial=True, notes=["no critic"])
    redis_server.client.delete(f"rf:job:{lost}", f"rf:batch:{batch_of(orphan)}")

    answer = server.ask("GET", f"/jobs/{partial}")[1]
    assert (answer["status"], answer["data"]) == ("done", []) and "no critic" in answer["error"]
    assert MetadataReviewerClient.connect().get_job(partial).wait_sync() == []
    assert "only partly reviewed: no critic" in caplog.text

    answer = server.ask("GET", f"/jobs/{lost}")[1]
    assert (answer["status"], answer["data"]) == ("error", None) and "gone from Redis" in answer["error"]
    code, answer = server.ask("GET", f"/jobs/{orphan}")
    assert code == 404 and "Redis may have lost it" in answer["detail"]

    code, answer = server.post('{"metadata": {"id": "a"}, "metadata": {"id": "b"}}')
    assert code == 422 and "'metadata' twice" in answer["detail"]
