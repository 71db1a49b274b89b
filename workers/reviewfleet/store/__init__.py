"""Every Redis key and Lua script, behind typed functions. The storage reference lists the keys."""

from reviewfleet.store.accounts import Accounts
from reviewfleet.store.breakers import Breakers
from reviewfleet.store.connection import Connection
from reviewfleet.store.deferred import DeferredCalls
from reviewfleet.store.jobs import Jobs
from reviewfleet.store.leases import Leases
from reviewfleet.store.packs import Packs
from reviewfleet.store.parts import Parts
from reviewfleet.store.rates import Rates
from reviewfleet.store.registry import Registry
from reviewfleet.store.watcher import Watcher


class Store:
    def __init__(self, url: str, patience: float = 0, *, may_be_down: bool = False) -> None:
        self.connection = Connection(url, patience, may_be_down=may_be_down)
        self.breakers = Breakers(self.connection)
        self.deferred = DeferredCalls(self.connection)
        self.jobs = Jobs(self.connection)
        self.leases = Leases(self.connection)
        self.accounts = Accounts(self.connection)
        self.packs = Packs(self.connection)
        self.parts = Parts(self.connection, self.jobs)
        self.rates = Rates(self.connection)
        self.registry = Registry(self.connection)
        self.watcher = Watcher(self.jobs)

    def close(self) -> None:
        self.connection.close()
