"""A batch's limits on tokens and money."""

import math
from collections.abc import Sequence

from reviewfleet.agents.spec import Spec
from reviewfleet.config import Price
from reviewfleet.errors import ConfigError, InputError
from reviewfleet.fleet.budget import CallCost, rounded_up
from reviewfleet.models.calls import Prompt
from reviewfleet.models.metering import ReplyLimit
from reviewfleet.models.pricing import Tokens, cost_of
from reviewfleet.records.record import BadRecord, Record
from reviewfleet.store.accounts import Balance
from reviewfleet.store.connection import to_json
from reviewfleet.store.profile import Profile
from reviewfleet.store.views import Budget
from reviewfleet.submission.estimate import opening_prompts
from reviewfleet.submission.packing import Packing

MIN_JOB_TOKENS = 1000
MARGIN = 1.1  # On what one call is said to need, so that a budget of that much does pay for it.


def make_budget(
    spec: Spec, profile: Profile | None, *, job_tokens: int, max_tokens: int | None, max_cost: int | None
) -> Budget:
    if not max_cost:
        return Budget(max_tokens or 0, job_tokens)
    check_prices(spec, profile)
    # This guess serves only until a job has finished. What it can miss is long replies, so all is priced as output.
    job = Tokens(completion_tokens=max(job_tokens, MIN_JOB_TOKENS))
    prices = filter(None, map((profile or Profile()).price, spec.models))
    job_cost = max((cost_of(job, price, batched=spec.batch_api) for price in prices), default=0)
    return Budget(max_tokens or 0, job_tokens, max_cost, job_cost)


def check_one_call(
    budget: Budget, spec: Spec, records: Sequence[Record | BadRecord], packing: Packing, profile: Profile
) -> None:
    """Refuse a budget that can't pay for an agent to read even the smallest unit that is to be paid for."""
    own = {
        at: each
        for at, each in enumerate(records)
        if isinstance(each, Record) and at not in packing.unchanged
    }
    if not (packs := [pack for pack in packing.packs if pack[0] in own]):
        return
    smallest = min(packs, key=lambda pack: sum(len(to_json(own[at].data)) for at in pack))
    needs = [
        _least_for(prompt, profile.price(model), batched=spec.batch_api)
        for model, prompt in opening_prompts(spec, [own[at] for at in smallest], profile.part_size)
    ]
    tokens, cost = map(max, zip((0, 0), *needs, strict=True))
    hint = (
        f" It reads a pack of {len(smallest)} records; a lower --pack needs less."
        if len(smallest) > 1
        else ""
    )
    if 0 < budget.max_tokens < tokens:
        raise InputError(
            f"--max-tokens {budget.max_tokens} is too small for one call, which needs up to "
            f"{math.ceil(MARGIN * tokens / 100) * 100:,} tokens.{hint}"
        )
    if 0 < budget.max_cost < cost:
        raise InputError(
            f"--max-cost is too small for one call, which needs up to {rounded_up(round(MARGIN * cost))}.{hint}"
        )


def _least_for(prompt: Prompt, price: Price | None, *, batched: bool) -> tuple[int, int]:
    quote = CallCost(prompt.most_tokens(), ReplyLimit(""), lambda _: price, batched)
    return quote.at_most(Balance(), quote.least_room(Balance()))


def check_prices(spec: Spec, profile: Profile | None) -> None:
    """Refuse a limit on money unless every model that may answer has a price."""
    for asked in spec.models:
        if profile is None:
            raise ConfigError(
                "--max-cost needs the workers' prices, and no worker has been seen yet; start one"
            )
        for name in (asked, *profile.model(asked).get("fallback", ())):
            if not profile.price(name):
                label = profile.model(name).get("label", name)
                raise ConfigError(
                    f"--max-cost can't be kept, because the price of {label} is unknown. "
                    "Give that model a `price` in the workers' configuration, or use --max-tokens"
                )
