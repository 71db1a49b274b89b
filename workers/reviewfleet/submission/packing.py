"""The plan that cuts a batch into units: which records are reviewed together, and which are equal."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from reviewfleet.agents.manifest import MAX_PACK
from reviewfleet.agents.spec import Spec
from reviewfleet.catalogue.packs import plan_packs
from reviewfleet.config import PART_SIZE
from reviewfleet.pipeline.rules import orders_in
from reviewfleet.records.record import BadRecord, Record
from reviewfleet.store import Store
from reviewfleet.store.connection import to_json
from reviewfleet.store.constants import PAGE
from reviewfleet.store.profile import Profile
from reviewfleet.store.reviews import review_key, review_scope

PACK_SIZE = 36_000  # Characters. In much longer prompts, models pass over more.
CHECKED_TOGETHER = 50  # Records in a unit that no model reads. A message costs more than checking one does.
_RESERVED_TOKENS = 3_000  # For the instructions and the reply.
_CHARACTERS_PER_TOKEN = 3  # JSON and codes take more tokens than prose.


@dataclass
class Packing:
    """Each number is a record's position in the batch."""

    packs: list[list[int]] = field(default_factory=list)  # Of distinct records. One may hold a single record.
    twins: dict[int, list[int]] = field(default_factory=dict)  # The later records that equal one of those.
    unchanged: set[int] = field(default_factory=set)  # Their last review is still stored.
    doubtful: set[str] = field(default_factory=set)  # The review keys of those whose stored answers won't do.

    def shared_units(self) -> Iterator[list[int]]:
        """Those that hold more than one job. One request to Redis ends a unit, so none has more than a page."""
        for pack in self.packs:
            jobs = [at for first in pack for at in (first, *self.twins.get(first, ()))]
            yield from (jobs[start : start + PAGE] for start in range(0, len(jobs) - 1, PAGE))


def plan_packing(
    spec: Spec,
    records: Sequence[Record | BadRecord],
    profile: Profile,
    *,
    twins: bool = True,
    store: Store | None = None,
) -> Packing:
    """With a `store`, unchanged records are packed apart, so that the others fill their calls."""
    readable = {at: record for at, record in enumerate(records) if isinstance(record, Record)}
    texts = {at: to_json(record.data) for at, record in readable.items()}
    if not spec.models:
        small = [at for at in texts if len(texts[at]) <= profile.part_size]
        return Packing(
            [small[start : start + CHECKED_TOGETHER] for start in range(0, len(small), CHECKED_TOGETHER)]
        )

    alike: defaultdict[object, list[int]] = defaultdict(list)
    for at, text in texts.items():
        alike[text if twins else at].append(at)
    scope = review_scope(profile, spec)
    keys = {first: review_key(scope, texts[first]) for first, *_ in alike.values()}
    packing = Packing(twins={first: later for first, *later in alike.values() if later})
    if store:
        stored, packing.doubtful = store.reviews.look_up(list(keys.values()))
        packing.unchanged = {at for at, key in keys.items() if key in stored}

    packed: dict[int, Record] = {}  # As models see them.
    for at in keys:
        fits = spec.is_packed and len(texts[at]) <= profile.part_size
        if fits and not orders_in(shown := spec.manifest.withheld.shown(readable[at].data), spec):
            packed[at] = replace(readable[at], data=shown)
        else:
            packing.packs.append([at])
    for is_unchanged in (False, True):
        chosen = (at for at in packed if (at in packing.unchanged) == is_unchanged)
        packing.packs += plan_packs(
            packed, chosen, most=spec.manifest.pack or MAX_PACK, size=pack_size(spec, profile)
        )
    return packing


def pack_size(spec: Spec, profile: Profile) -> int:
    """In characters, for the team's smallest model. A `part_size` that was lowered speaks of a small one too."""
    contexts = filter(None, (profile.model(name).get("context") for name in spec.models))
    sizes = [(tokens - _RESERVED_TOKENS) * _CHARACTERS_PER_TOKEN for tokens in contexts]
    return min(PACK_SIZE, profile.part_size if profile.part_size < PART_SIZE else PACK_SIZE, *sizes)
