"""Which of a batch's records need no review of their own: twins take another's, and packs share one."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from reviewfleet.agents.manifest import MAX_PACK
from reviewfleet.agents.spec import Spec
from reviewfleet.catalogue.packs import plan_packs
from reviewfleet.config import PART_SIZE
from reviewfleet.fleet.reuse import review_key, review_scope
from reviewfleet.pipeline.checking import orders_in
from reviewfleet.records.record import BadRecord, Record
from reviewfleet.store import Store
from reviewfleet.store.connection import to_json
from reviewfleet.store.constants import PAGE
from reviewfleet.store.profile import Profile

PACK_SIZE = 36_000  # Characters. In much longer prompts, models pass over more.
_RESERVED_TOKENS = 3_000  # For the instructions and the reply.
_CHARACTERS_PER_TOKEN = 3  # JSON and codes take more tokens than prose.


@dataclass
class Packing:
    """Each number is a record's position in the batch."""

    twins: dict[int, int] = field(default_factory=dict)
    unchanged: set[int] = field(default_factory=set)  # Their last review is still stored.
    doubtful: set[str] = field(default_factory=set)  # The review keys of those whose stored answers won't do.
    packs: list[list[int]] = field(default_factory=list)
    alone: list[int] = field(default_factory=list)


def plan_packing(
    spec: Spec,
    records: Sequence[Record | BadRecord],
    profile: Profile,
    *,
    twins: bool = True,
    store: Store | None = None,
) -> Packing:
    """With a `store`, unchanged records are packed apart, so that the others fill their calls."""
    packing, scope = Packing(), review_scope(profile, spec)
    firsts: dict[tuple[str, int], int] = {}
    repeats: dict[str, int] = {}
    keys: dict[int, str] = {}
    packed: dict[int, Record] = {}  # As models see them.
    for at, record in enumerate(records):
        if isinstance(record, Record):
            key = review_key(scope, text := to_json(record.data))
            repeats[key] = repeats.get(key, -1) + 1
            # One request to Redis ends a record and all its twins.
            if (first := firsts.setdefault((key, repeats[key] // PAGE), at)) != at and twins and spec.models:
                packing.twins[at] = first
            else:
                keys[at] = key
                fits = spec.is_packed and len(text) <= profile.part_size
                if fits and not orders_in(shown := spec.manifest.withheld.shown(record.data), spec):
                    packed[at] = replace(record, data=shown)
                else:
                    packing.alone.append(at)
    if store:
        packing.doubtful = store.packs.doubtful({keys[at] for at in packed}, partial(review_key, scope))
        stored = zip(keys, store.jobs.reusable(list(keys.values())), strict=True)
        packing.unchanged = {at for at, is_stored in stored if is_stored and keys[at] not in packing.doubtful}
    most = spec.manifest.pack or MAX_PACK
    packing.packs += plan_packs(
        packed, (at for at in packed if at not in packing.unchanged), most=most, size=pack_size(spec, profile)
    )
    unchanged = [at for at in packed if at in packing.unchanged]
    packing.packs += plan_packs(packed, unchanged, most=most, size=pack_size(spec, profile))
    return packing


def pack_size(spec: Spec, profile: Profile) -> int:
    """In characters, for the team's smallest model. A `part_size` that was lowered speaks of a small one too."""
    contexts = filter(None, (profile.model(name).get("context") for name in spec.models))
    sizes = [(tokens - _RESERVED_TOKENS) * _CHARACTERS_PER_TOKEN for tokens in contexts]
    return min(PACK_SIZE, profile.part_size if profile.part_size < PART_SIZE else PACK_SIZE, *sizes)
