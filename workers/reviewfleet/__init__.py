"""Review the metadata of whole data catalogues with teams of LLM agents."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from reviewfleet.errors import ConfigError, InputError, JobError, ReviewfleetError, StoreError

if TYPE_CHECKING:
    from reviewfleet.client import MetadataReviewerClient
    from reviewfleet.job import Job
    from reviewfleet.store.views import JobStatus

_HOMES = {"MetadataReviewerClient": "client", "Job": "job", "JobStatus": "store.views"}

__all__ = [
    "ConfigError",
    "InputError",
    "Job",
    "JobError",
    "JobStatus",
    "MetadataReviewerClient",
    "ReviewfleetError",
    "StoreError",
]


def __getattr__(name: str) -> Any:
    # On demand, so that the command line starts at once.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
