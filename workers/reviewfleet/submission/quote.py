"""The estimate for some records, with its price."""

from collections.abc import Sequence
from dataclasses import dataclass

from reviewfleet.agents.spec import Spec
from reviewfleet.catalogue.index import Index
from reviewfleet.models.pricing import cost_of
from reviewfleet.records.record import Record
from reviewfleet.store.profile import Profile
from reviewfleet.store.views import Usage
from reviewfleet.submission.estimate import estimate


@dataclass(frozen=True)
class Quote:
    usage: Usage  # No call has a price unless every model has one.
    seconds: float


def quote(
    spec: Spec,
    records: Sequence[Record],
    profile: Profile,
    slots: int = 1,
    *,
    findings: bool,
    index: Index | None = None,
) -> Quote:
    expected = estimate(spec, records, profile, slots, findings=findings, index=index)
    used = expected.by_model.values()
    costs = [
        cost_of(tokens, price, batched=spec.batch_api)
        for name, tokens in expected.by_model.items()
        if (price := profile.price(name))
    ]
    is_priced = len(costs) == len(used)
    usage = Usage(
        calls=expected.calls,
        prompt_tokens=sum(each.prompt_tokens for each in used),
        completion_tokens=sum(each.completion_tokens for each in used),
        cached_tokens=sum(each.cached_tokens for each in used),
        priced_calls=expected.calls if is_priced else 0,
        nanodollars=sum(costs) if is_priced else 0,
    )
    return Quote(usage, expected.seconds)
