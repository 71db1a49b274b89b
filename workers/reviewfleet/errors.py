"""Errors whose message a user can act on: the cause, then the next step."""

from enum import StrEnum

ERROR_PREFIX = "Error: "


class ReviewfleetError(Exception):
    """The base of every error that reviewfleet raises on purpose."""


class InputError(ReviewfleetError, ValueError):
    """A record, file, manifest or argument can't be used."""


class ConfigError(ReviewfleetError, ValueError):
    """A setting is wrong or missing."""


class StoreError(ReviewfleetError):
    """Redis refused a request."""


class StoreUnreachable(StoreError, ConnectionError):
    """Redis did not answer."""


class PortalError(ReviewfleetError):
    """A catalogue's server can't be reached, or did not do as it was asked."""


class JobError(ReviewfleetError, RuntimeError):
    """The job that was waited for failed or was cancelled."""


class ReviewError(ReviewfleetError):
    """A review can't be completed."""


class SetupError(ReviewError):
    """This worker can't review any job of the batch as it is set up. Another worker might."""


class Fault(StrEnum):
    """Whose fault a failed model call is, which decides what happens next."""

    OUTAGE = "outage"  # timeout, connection error, 5xx
    RATE_LIMIT = "rate_limit"  # a 429 that passes with time
    SETUP = "setup"  # rejected key, exhausted account, unknown model
    RECORD = "record"  # too long, filtered, any other 400


class ModelError(ReviewError):
    """A model call failed. The message never holds a credential."""

    def __init__(self, message: str, fault: Fault, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.fault = fault
        self.retry_after = retry_after


class CannotStart(ReviewfleetError):
    """The next step must wait, whatever the reason. The job is parked, and later resumes from its journal."""


class Deferred(CannotStart):
    """A call waits for its round at a provider's batch interface."""


class OverBudget(CannotStart):
    """What is left of the batch's budget can't pay for a call."""


class AskedElsewhere(CannotStart):
    """Another unit of the batch is asking about a possible finding that this one has too."""

    def __init__(self, unit_id: str) -> None:
        super().__init__(f"{unit_id} is asking")
        self.unit_id = unit_id


class Unavailable(CannotStart):
    """An agent can't take its turn until one of these breakers closes."""

    def __init__(self, waiting_for: str, breakers: list[str]) -> None:
        super().__init__(waiting_for)
        self.breakers = breakers
