"""Stable names for content."""

import hashlib
import json

_COMPACT = json.JSONEncoder(separators=(",", ":"))


def digest(*parts: object, length: int = 32) -> str:
    """Hash JSON values. Key order counts, since a model sees it."""
    return hashlib.sha256(_COMPACT.encode(parts).encode()).hexdigest()[:length]


def record_mark(record: object) -> str:
    return content_mark(json.dumps(record, ensure_ascii=False, separators=(",", ":")))


def content_mark(record_json: str) -> str:
    """A short name for a record, from its compact JSON."""
    return digest(record_json, length=12)
