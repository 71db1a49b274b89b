"""Which records are reviewed together: siblings, as many as fit one call."""

import re
from collections.abc import Iterable, Iterator, Mapping

from reviewfleet.catalogue.shared_text import SHORTEST_SHARED, sentences
from reviewfleet.records.paths import leaves
from reviewfleet.records.record import Record

_NUMBER = re.compile(r"\d+")
_SYNTAX = 6  # Quotes, a colon and a comma; or a shared text's name.


def plan_packs(
    records: Mapping[int, Record], chosen: Iterable[int], *, most: int, size: int
) -> Iterator[list[int]]:
    """The `chosen` positions in packs of at most `most` records, and of about `size` characters as shown."""
    pack: list[int] = []
    seen, used = set[str](), 0
    # Codes and titles that start alike are a catalogue's own way to say that records are related.
    for at in sorted(chosen, key=lambda at: in_order(records[at].label)):
        fixed, own = _contents(records[at])
        if pack and (len(pack) == most or used + fixed + sum(map(len, own - seen)) > size):
            yield pack
            pack, seen, used = [], set(), 0
        pack.append(at)
        used += fixed + sum(map(len, own - seen))
        seen |= own
    if pack:
        yield pack


def in_order(label: str) -> str:
    return _NUMBER.sub(lambda number: number[0].zfill(12), label.casefold())


def _contents(record: Record) -> tuple[int, set[str]]:
    """The characters that a record always takes, and the sentences that it may share."""
    fixed, own = 0, set()
    for steps, value in leaves(record.data):
        fixed += len(str(steps[-1])) + _SYNTAX
        for sentence in sentences(value) if isinstance(value, str) else [str(value)]:
            if len(sentence) < SHORTEST_SHARED:
                fixed += len(sentence)
            else:
                own.add(sentence.rstrip())
    return fixed, own
