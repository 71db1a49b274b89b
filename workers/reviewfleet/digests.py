"""Stable names for content."""

import hashlib
import json


def digest(*parts: object, length: int = 32) -> str:
    """Hash JSON values. Key order counts, since a model sees it."""
    text = json.dumps(parts, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()[:length]
