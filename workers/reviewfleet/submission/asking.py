"""The questions about possible findings that a batch would ask, for its estimate."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from reviewfleet.agents.doubts.questions import Question, doubts_in
from reviewfleet.agents.doubts.verdicts import MOST_OF_A_CAUSE
from reviewfleet.agents.spec import Spec
from reviewfleet.agents.unit import Slice
from reviewfleet.catalogue.index import Index
from reviewfleet.errors import ReviewError
from reviewfleet.pipeline.rules import check
from reviewfleet.records.record import Record
from reviewfleet.store import Store
from reviewfleet.store.profile import Profile
from reviewfleet.store.questions import Terms
from reviewfleet.submission.packing import plan_packing


class Asking(NamedTuple):
    """One unit's share."""

    questions: list[Question]
    may_join: bool  # Its filter's call, if it makes one.
    has_candidates: bool  # The rules alone give the filter a call to make.


def plan_asking(
    spec: Spec, records: Sequence[Record], index: Index, profile: Profile, store: Store | None
) -> list[Asking]:
    """As if the units ran in turn. With a `store`, known verdicts count. No sample would show how doubts repeat."""
    if not spec.manifest.confirmer:
        return []
    terms, packing = Terms(profile, spec, index.records), plan_packing(spec, records, profile, store=store)
    met, asked, shares = set[str](), Counter[str](), []
    for pack in packing.packs:
        slices = [Slice(records[at].data, spec) for at in pack]
        for each in slices:
            with suppress(ReviewError):  # Its review will fail, and say why.
                each.candidates.add_checked(check(each, index))
        found = (doubt.question for each in slices for doubt in doubts_in(each))
        new = {each.key: each for each in found if each.key not in met}
        known, own = store.questions.known(terms, list(new)) if store else (), []
        met.update(new)
        for key, question in new.items():
            if key not in known and asked.total() < terms.most and asked[question.cause] < MOST_OF_A_CAUSE:
                asked[question.cause] += 1
                own.append(question)
        if own:
            may_join = not (spec.links or pack[0] in packing.unchanged)
            shares.append(Asking(own, may_join, any(each.candidates.entries() for each in slices)))
        if asked.total() == terms.most:
            break
    return shares
