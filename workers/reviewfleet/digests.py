"""Stable names for content."""

import hashlib
import json
from functools import cache
from importlib.metadata import version
from pathlib import Path

_PIPELINE = (
    "review/**/*.py",
    "checks/**/*.py",
    "findings/**/*.py",
    "records/parts.py",
    "records/paths.py",
    "records/text.py",
    "fleet/runner/parts.py",
)
_WORD_LISTS = ("symspellpy", "pyspellchecker", "ftfy", "iso3166", "iso4217", "python-iso639")


def digest(*parts: object, length: int = 32) -> str:
    """Hash JSON values. Key order counts, since a model sees it."""
    text = json.dumps(parts, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()[:length]


def content_mark(record_json: str) -> str:
    """A short name for a record, from its compact JSON."""
    return digest(record_json, length=12)


@cache
def pipeline_version() -> str:
    """Names the code and the word lists that turn a record and a model's answers into findings."""
    files = sorted(path for pattern in _PIPELINE for path in Path(__file__).parent.glob(pattern))
    return digest([path.read_text("utf-8") for path in files], [*map(version, _WORD_LISTS)], length=12)
