"""Every Redis key and Lua script, behind typed functions. The architecture page lists the keys."""

from contextlib import suppress

from reviewfleet.errors import StoreUnreachable
from reviewfleet.store.accounts import Accounts
from reviewfleet.store.awaited import Awaited
from reviewfleet.store.breakers import Breakers
from reviewfleet.store.connection import Connection
from reviewfleet.store.deferred import DeferredCalls
from reviewfleet.store.jobs import Jobs
from reviewfleet.store.leases import Leases
from reviewfleet.store.links import Links
from reviewfleet.store.migrations.fleet import migrate
from reviewfleet.store.questions import Questions
from reviewfleet.store.queues import Queues
from reviewfleet.store.rates import Rates
from reviewfleet.store.registry import Registry
from reviewfleet.store.reviews import Reviews
from reviewfleet.store.watcher import Watcher
from reviewfleet.store.watches import Watches


class Store:
    def __init__(self, url: str, patience: float = 0, *, may_be_down: bool = False) -> None:
        self.connection = Connection(url)
        with suppress(*([StoreUnreachable] if may_be_down else [])):
            self.connection.check(patience)
            self.connection.check_scripts()
            migrate(self.connection)
        self.breakers = Breakers(self.connection)
        self.deferred = DeferredCalls(self.connection)
        self.jobs = Jobs(self.connection)
        self.leases = Leases(self.connection)
        self.links = Links(self.connection, self.breakers.of_hosts())
        self.accounts = Accounts(self.connection)
        self.questions = Questions(self.connection)
        self.queues = Queues(self.connection)
        self.reviews = Reviews(self.connection)
        self.awaited = Awaited(self.connection)
        self.rates = Rates(self.connection)
        self.registry = Registry(self.connection)
        self.watcher = Watcher(self.jobs)
        self.watches = Watches(self.connection)

    def close(self) -> None:
        self.connection.close()
