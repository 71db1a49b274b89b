"""A breaker's settings. They stand apart so that reading them loads neither pybreaker nor Redis."""

from pydantic import BaseModel, ConfigDict, PositiveFloat, PositiveInt


class BreakerSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    fail_max: PositiveInt = 5
    reset_timeout: PositiveFloat = 10
    max_reset_timeout: PositiveFloat = 120
    probe_lease: PositiveFloat = 10
