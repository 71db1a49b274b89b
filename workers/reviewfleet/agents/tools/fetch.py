"""The tool with which a filter reads a record's own pages. Its docstring is what the model reads."""

from collections.abc import Awaitable, Callable, Iterable
from typing import Any

from reviewfleet.links.places import address_in, links_in
from reviewfleet.records.paths import value_at
from teamgate.policy import Condition, Policy, Rule

FETCH = "fetch"
MAX_FETCHES = 6  # In one review, unless the operator's policy decides.
ReadPage = Callable[[str], Awaitable[dict[str, Any]]]


class OwnPages:
    def __init__(self, records: Iterable[dict[str, Any]], read: ReadPage) -> None:
        """`records` are as models are shown them."""
        self._read = read
        self._addresses = {
            spelling: link.address
            for record in records
            for link in links_in(record)
            for text in [value_at(record, link.steps)]
            for spelling in (link.address, address_in(text, link), text[link.start : link.end])
        }

    def __bool__(self) -> bool:
        return bool(self._addresses)

    async def fetch(self, url: str) -> dict[str, Any]:
        """Read the start of a page or file. The url must stand in the record, exactly so."""
        if url not in self._addresses:  # A policy that only shadows lets the call through.
            raise ValueError("that address does not stand in the record")
        return await self._read(self._addresses[url])

    def guarded(self, policy: Policy, *, is_bundled: bool) -> Policy:
        """An address that a model has made up could carry data out, so no rule of an operator's can allow one."""
        only_own = Rule(
            name="the record's own pages",
            effect="deny",
            tool=(FETCH,),
            when={"url": Condition.model_validate({"not_in": tuple(self._addresses)})},
            reason="that address does not stand in the record",
        )
        allowed = [
            Rule(name=only_own.name, effect="allow", tool=(FETCH,), max_calls=MAX_FETCHES)
        ] * is_bundled
        theirs = (
            rule.model_copy(update={"name": rule.name or f"rule {at}"})
            for at, rule in enumerate(policy.rules, 1)
        )
        return policy.model_copy(update={"rules": (only_own, *allowed, *theirs)})
