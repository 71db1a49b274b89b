"""The fleet's figures, after Flower's own in `/metrics`."""

from collections.abc import Iterator
from typing import get_args

from flower.views.monitor import Metrics
from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from reviewfleet.errors import StoreError
from reviewfleet.fleet.dashboard.snapshot import Snapshot
from teamgate.circuit import State


class FleetMetrics(Metrics):  # type: ignore[misc]
    """Not a collector in Prometheus's registry: that would read Redis on Flower's event loop."""

    async def get(self) -> None:
        try:
            snapshot = await self.settings["reader"].read()
        except StoreError:
            snapshot = None
        await super().get()
        self.write(generate_latest(_Figures(snapshot)))


class _Figures(Collector):
    def __init__(self, snapshot: Snapshot | None) -> None:
        self._snapshot = snapshot

    def collect(self) -> Iterator[Metric]:
        yield GaugeMetricFamily("reviewfleet_up", "Whether Redis answered.", int(self._snapshot is not None))
        if self._snapshot is not None:
            yield from _of_breakers(self._snapshot)
            yield from _of_work(self._snapshot)


def _of_breakers(fleet: Snapshot) -> Iterator[Metric]:
    labels = ["name", "kind"]
    states = GaugeMetricFamily(
        "reviewfleet_breaker_state", "1 for a breaker's current state.", labels=[*labels, "state"]
    )
    failures = GaugeMetricFamily("reviewfleet_breaker_failures", "A breaker's failure count.", labels=labels)
    parked = GaugeMetricFamily(
        "reviewfleet_breaker_parked_jobs", "Jobs that wait for a breaker.", labels=labels
    )
    for view in fleet.breakers:
        for state in get_args(State):
            states.add_metric([view.name, view.kind, state], int(view.state == state))
        failures.add_metric([view.name, view.kind], view.failures)
        parked.add_metric([view.name, view.kind], view.parked)
    yield from (states, failures, parked)


def _of_work(fleet: Snapshot) -> Iterator[Metric]:
    depths = GaugeMetricFamily(
        "reviewfleet_queue_depth", "Jobs queued for a worker.", labels=["queue", "lane"]
    )
    for place, depth in fleet.depths.items():
        depths.add_metric(place, depth)
    jobs = GaugeMetricFamily(
        "reviewfleet_jobs", "Unfinished jobs. Parked ones are pending too.", labels=["status"]
    )
    for status in ("pending", "running", "parked"):
        jobs.add_metric([status], fleet.count(status))
    finished = CounterMetricFamily("reviewfleet_jobs_finished", "Jobs that have ended.", labels=["status"])
    for status in ("done", "failed", "cancelled"):
        finished.add_metric([status], fleet.count(status))
    tokens = CounterMetricFamily("reviewfleet_tokens", "Tokens used.", labels=["kind"])
    for kind in ("prompt", "completion"):
        tokens.add_metric([kind], fleet.count(f"{kind}_tokens"))
    yield from (depths, jobs, finished, tokens)
    yield CounterMetricFamily("reviewfleet_model_calls", "Model calls that finished.", fleet.count("calls"))
    yield GaugeMetricFamily("reviewfleet_workers", "Workers alive.", fleet.workers)
