"""A second fleet, of the same size and under the same load, that meets no fault.

When the cores are full, a fleet's rate follows the machine, whose speed may halve from one minute to the next. A rate
says something only beside that of a fleet that has the same machine at the same time.
"""

from fleetbench.stage import Endpoint, Failed, fleet

from .submitters import Submitters


class CalmFleet:
    def __init__(self, options, stack):
        self._options = options
        endpoint = stack.enter_context(Endpoint("fleetbench.chaos.endpoint"))
        endpoint.control(delay=options.delay)
        self.fleet = stack.enter_context(fleet(endpoint, options.appendfsync, **options.settings))
        env = {"OPENAI_PROJECT_ID": "calm"}
        self.fleet.workers = [
            self.fleet.start_worker(options.concurrency, env) for _ in range(options.workers)
        ]
        self.submitters = Submitters(self.fleet.rig, options, stack)
        self.submitters.start_all()

    def tend(self, ended):
        """Keep it in work."""
        self.submitters.accepted()
        if any(worker.poll() is not None for worker in self.fleet.workers):
            raise Failed(f"a worker of the calm fleet exited: {self.fleet.logs()}")
        while self.submitters.is_backlog_short(ended):
            self.submitters.order_batch(self._options.batch)
