"""Review the metadata of whole data catalogues with teams of LLM agents."""

from reviewfleet.client import MetadataReviewerClient
from reviewfleet.errors import ConfigError, InputError, JobError, ReviewfleetError, StoreError
from reviewfleet.job import Job
from reviewfleet.store.views import JobStatus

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
