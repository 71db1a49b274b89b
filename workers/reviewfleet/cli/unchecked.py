"""Telling the curator what the checks pass over."""

from collections.abc import Callable, Iterable

from reviewfleet.agents.spec import Spec
from reviewfleet.catalogue.index import Index
from reviewfleet.checks.house_rules import HouseRules
from reviewfleet.checks.unchecked import unchecked
from reviewfleet.cli.console import say
from reviewfleet.errors import StoreError
from reviewfleet.records.record import BadRecord, Record


def say_unchecked(spec: Spec, entries: Iterable[Record | BadRecord], index: Index) -> None:
    records = (each for each in entries if isinstance(each, Record))
    for message in unchecked(records, index, spec.house_rules or HouseRules(), spec.manifest.checks):
        say(message, "yellow")


def say_unchecked_in_batch(
    spec: Spec, entries: Iterable[Record | BadRecord], stored: Callable[[], str]
) -> None:
    """`stored` gives the batch's index. The module takes no store, because `check` must not import Redis."""
    try:
        index = Index.model_validate_json(stored())
    except StoreError:  # A lone record has none. If Redis lost it, the batch's jobs say so.
        index = Index()
    say_unchecked(spec, entries, index)
