"""The fleet's figures, after Flower's own in `/metrics`."""

from collections.abc import Iterator
from typing import get_args

from flower.views.monitor import Metrics
from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from reviewfleet.errors import StoreError
from reviewfleet.fleet.dashboard.snapshot import Snapshot
from reviewfleet.models.pricing import DOLLAR
from reviewfleet.store.census import STANDINGS
from reviewfleet.store.views import PauseCause
from teamgate.circuit import State


class FleetMetrics(Metrics):  # type: ignore[misc]
    """Not a collector in Prometheus's registry: that would read Redis on Flower's event loop."""

    async def get(self) -> None:
        try:
            snapshot = await self.settings["reader"].read()
        except StoreError:
            snapshot = None
        else:
            self._mark_dead_workers(snapshot)
        await super().get()
        self.write(generate_latest(_Figures(snapshot)))

    def _mark_dead_workers(self, fleet: Snapshot) -> None:
        """A killed worker sends no event, so Flower's own series would keep it online and busy."""
        state = self.application.events.state
        for name in set(state.workers).difference(fleet.alive):
            state.metrics.worker_online.labels(name).set(0)
            state.metrics.worker_number_of_currently_executing_tasks.labels(name).set(0)


class _Figures(Collector):
    def __init__(self, snapshot: Snapshot | None) -> None:
        self._snapshot = snapshot

    def collect(self) -> Iterator[Metric]:
        yield GaugeMetricFamily("reviewfleet_up", "Whether Redis answered.", int(self._snapshot is not None))
        if self._snapshot is not None:
            yield from _of_breakers(self._snapshot)
            yield from _of_work(self._snapshot)
            yield from _of_records(self._snapshot)


def _of_breakers(fleet: Snapshot) -> Iterator[Metric]:
    labels = ["name", "kind"]
    states = GaugeMetricFamily(
        "reviewfleet_breaker_state", "1 for a breaker's current state.", labels=[*labels, "state"]
    )
    failures = GaugeMetricFamily("reviewfleet_breaker_failures", "A breaker's failure count.", labels=labels)
    parked = GaugeMetricFamily(
        "reviewfleet_breaker_parked_jobs", "Records that wait for a breaker.", labels=labels
    )
    refused = GaugeMetricFamily(
        "reviewfleet_model_refused",
        "1 while a model's rejected key or settings hold up a batch.",
        labels=["name"],
    )
    available = GaugeMetricFamily(
        "reviewfleet_agent_available",
        "1 if an agent's breaker is closed and it has a model.",
        labels=["name", "manifest"],
    )
    for view in (each for each in fleet.breakers if not each.is_unused):
        if view.kind == "model":
            refused.add_metric([view.name], int(bool(view.blocked_by)))
        else:
            available.add_metric([view.name, view.manifest or ""], int(view.condition == "closed"))
        for state in get_args(State):
            states.add_metric([view.name, view.kind, state], int(view.state == state))
        failures.add_metric([view.name, view.kind], view.failures)
        parked.add_metric([view.name, view.kind], view.parked)
    yield from (states, failures, parked, refused, available)


def _of_work(fleet: Snapshot) -> Iterator[Metric]:
    depths = GaugeMetricFamily(
        "reviewfleet_queue_depth", "Units queued for a worker.", labels=["queue", "lane"]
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
    yield GaugeMetricFamily("reviewfleet_workers", "Workers alive.", len(fleet.alive))
    spent = fleet.count("nanodollars") / DOLLAR
    yield CounterMetricFamily(
        "reviewfleet_cost_dollars", "What the calls with a known price have cost.", spent
    )


def _of_records(fleet: Snapshot) -> Iterator[Metric]:
    records = GaugeMetricFamily(
        "reviewfleet_records", "Stored records, as they stand now.", labels=["status"]
    )
    for standing in STANDINGS:
        records.add_metric([standing], fleet.census.records[standing])
    paused = GaugeMetricFamily("reviewfleet_batches_paused", "Batches that are paused.", labels=["cause"])
    causes = [batch.pause_cause for batch in fleet.census.open_batches if batch.paused]
    for cause in get_args(PauseCause):
        paused.add_metric([cause], causes.count(cause))
    yield from (records, paused)
