"""What a batch's requests to providers have cost, and what its budget has set aside for those that are out."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from reviewfleet.store.connection import Connection, pages_of
from reviewfleet.store.views import Usage


@dataclass(frozen=True)
class Balance:
    """A batch's budget, and what it has learnt of one model. A limit of 0 is none. Costs are nanodollars."""

    max_tokens: int = 0
    max_cost: int = 0
    tokens: int = 0  # Spent, or perhaps spent,
    cost: int = 0  # and so is this.
    longest_reply: int = 0
    density: float = 1  # How many times their estimate the model has counted prompts, at worst.


@dataclass(frozen=True)
class Read:
    """Its result is a Balance."""

    unit: str  # Or the batch.
    model: str  # Its fingerprint.


@dataclass(frozen=True)
class Reserve:
    """Its result is "reserved", "full" for now, or "stopped" if the lease is lost or the batch is paused."""

    unit: str
    token: str
    request: str
    tokens: int
    nanodollars: int


@dataclass(frozen=True)
class Charge:
    """Its result is whether the batch has a budget. It is counted once, if each source's numbers rise."""

    unit: str
    model: str
    usage: Usage
    request: str = ""  # The reservation that it takes the place of.
    reply_tokens: int = 0
    density: float = 0
    source: str = ""
    number: int = 0


Posting = Read | Reserve | Charge


class Accounts:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def post(self, entries: Sequence[Posting]) -> list[Any]:
        results = []
        for page in pages_of(entries):
            results += self._connection.script("accounts", *map(_to_json, page))
        return [
            _balance(*result) if isinstance(entry, Read) else result
            for entry, result in zip(entries, results, strict=True)
        ]

    def balance(self, batch_id: str, fingerprint: str) -> Balance:
        balance: Balance = self.post([Read(batch_id, fingerprint)])[0]
        return balance


def _balance(max_tokens: str, max_cost: str, tokens: int, cost: int, longest: str, density: str) -> Balance:
    return Balance(int(max_tokens), int(max_cost), tokens, cost, int(longest), float(density))


def _to_json(entry: Posting) -> str:
    return json.dumps(vars(entry) | {"action": type(entry).__name__.lower()}, default=vars)
