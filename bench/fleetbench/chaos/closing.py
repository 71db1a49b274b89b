"""What is tried once the faults are over: Celery's remote control, and what RabbitMQ carried and Flower shows of it."""

import http.client

from fleetbench.stage import Failed
from rig import free_port

from .upgrade import HANG

UNIT = "reviewfleet.unit"
OWN_UNITS = "the broker takes no messages"
RECONNECT = (
    3  # Seconds after the broker is back in which a worker may still run units that it could not send.
)


def inspect_and_revoke(driver):
    store, before = driver.fleet.store, _stats(driver)
    driver.fleet.endpoint.control(delay=HANG)
    task_id = driver.ask("send", driver.options.records + 1)
    driver.require(lambda: store.awaited.read(task_id).get("job"), "a task got no job")
    job = [store.awaited.read(task_id).get("job")]
    driver.require(lambda: store.jobs.statuses(job) == ["running"], "a task's job did not start")
    if _units(_stats(driver).values()) <= _units(before.values()):
        yield "a unit ran, and no worker says that it has received one"
    if (answer := driver.ask("revoke", task_id)) != "revoked":
        yield f"a revoked task gave {answer}"
    if (status := store.jobs.statuses(job)) != ["cancelled"]:
        yield f"a revoked task's job is {status[0]}"


def carried_by_rabbit(driver, bill):
    """A worker runs units itself when it can't send them, so that results alone would not show a useless broker."""
    worker, outages = driver.fleet.workers[0], [hit for hit in driver.faults.hits if hit.target == "broker"]
    stats = _stats(driver)
    for name, own in stats.items():
        if (own["broker"]["transport"], own["broker"]["port"]) != ("amqp", driver.rabbit.port):
            yield f"{name} has another broker: {own['broker']}"
    ran = sum(
        not any(hit.start <= call.arrived <= hit.end + RECONNECT for hit in outages)
        for call in bill.calls
        if (call.worker, call.agent) == (worker.tag, "primary")
    )
    if (received := _units([stats[worker.name]])) < max(ran, 1):
        yield f"{worker.name} ran {ran:,} units while RabbitMQ was up, and received {received:,}"
    for log in driver.fleet.rig.folder.glob("*@*.log"):
        if (warnings := log.read_text().count(OWN_UNITS)) > len(outages):
            yield f"{log.stem} failed to send {warnings} times, in {len(outages)} outages of RabbitMQ"


def shown_by_flower(driver):
    port, log = free_port(), driver.fleet.rig.folder / "flower.log"
    with log.open("w") as out:
        env = {"FLOWER_UNAUTHENTICATED_API": "1"}
        flower = driver.fleet.rig.start("flower", "--port", str(port), env=env, stdout=out, stderr=out)
    names = [worker.name for worker in driver.fleet.workers]

    def shows_workers():
        """A worker's page has its transport only once it has answered Flower through the broker."""
        if flower.poll() is not None:
            raise Failed(f"Flower exited: {log.read_text()[-1500:]}")
        listed = _page(port, "/workers")
        return all(name in listed and "amqp" in _page(port, f"/worker/{name}") for name in names)

    driver.require(shows_workers, "Flower did not show the workers")
    paths = ["/", "/workers", "/workers?json=1", "/broker", "/tasks", "/metrics", "/api/workers"]
    shown = {path: _page(port, path) for path in [*paths, "/api/queues/length", f"/worker/{names[0]}"]}
    yield from (f"{path} can't be shown" for path in shown if not shown[path])
    shown |= {each.name: each.read_text() for each in driver.fleet.rig.folder.glob("*.log")}
    yield from (f"{where} holds the password" for where in shown if driver.rabbit.password in shown[where])


def _stats(driver):
    names = [worker.name for worker in driver.fleet.workers]
    if silent := set(names) - (stats := driver.ask("inspect", names)).keys():
        raise Failed(f"celery inspect got no answer from {sorted(silent)}")
    return stats


def _units(stats):
    return sum(each["total"].get(UNIT, 0) for each in stats)


def _page(port, path):
    """Empty if Flower is not up, or fails."""
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=30)
    try:
        connection.request("GET", path)
        response = connection.getresponse()
        return response.read().decode() if response.status == 200 else ""
    except ConnectionRefusedError:
        return ""
    finally:
        connection.close()
