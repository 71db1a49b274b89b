"""Review the metadata of whole data catalogues with teams of LLM agents."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from reviewfleet.errors import ConfigError, InputError, JobError, ReviewfleetError, StoreError

if TYPE_CHECKING:
    from reviewfleet.checks.own_rules import rule
    from reviewfleet.checks.profiles.registry import register_profile
    from reviewfleet.client import MetadataReviewerClient
    from reviewfleet.connectors import register_connector
    from reviewfleet.findings.finding import Finding
    from reviewfleet.job import Job
    from reviewfleet.library.function import check
    from reviewfleet.library.results import Results
    from reviewfleet.records.formats.own_formats import register_format
    from reviewfleet.records.languages import Language, Spelling
    from reviewfleet.records.languages.registering import register_language
    from reviewfleet.store.views import JobStatus

_HOMES = {
    "MetadataReviewerClient": "client",
    "Job": "job",
    "JobStatus": "store.views",
    "Finding": "findings.finding",
    "check": "library.function",
    "Results": "library.results",
    "rule": "checks.own_rules",
    "register_format": "records.formats.own_formats",
    "register_connector": "connectors",
    "register_profile": "checks.profiles.registry",
    "register_language": "records.languages.registering",
    "Language": "records.languages",
    "Spelling": "records.languages",
}

__all__ = [
    "ConfigError",
    "Finding",
    "InputError",
    "Job",
    "JobError",
    "JobStatus",
    "Language",
    "MetadataReviewerClient",
    "Results",
    "ReviewfleetError",
    "Spelling",
    "StoreError",
    "check",
    "register_connector",
    "register_format",
    "register_language",
    "register_profile",
    "rule",
]


def __getattr__(name: str) -> Any:
    # On demand, so that the command line starts at once.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
