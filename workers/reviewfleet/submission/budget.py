"""A batch's limits on tokens and money."""

from reviewfleet.errors import ConfigError
from reviewfleet.pricing import Tokens, cost_of
from reviewfleet.review.spec import Spec
from reviewfleet.store.profile import Profile
from reviewfleet.store.views import Budget

MIN_JOB_TOKENS = 1000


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
