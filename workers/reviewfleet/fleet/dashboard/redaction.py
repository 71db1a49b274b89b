"""Keeps Redis's passwords off a worker's page."""

import re
from typing import Any

_LOGIN = re.compile(r"(://[^:/@\s]*:)[^/@\s]+@")
_MASK = "********"


def redact(reply: Any) -> Any:
    """Celery masks the broker's main URL, but reports transport options as they are, a Sentinel's login too."""
    if isinstance(reply, dict):
        return {
            key: _MASK if "password" in str(key) and part else redact(part) for key, part in reply.items()
        }
    if isinstance(reply, list):
        return [redact(part) for part in reply]
    return _LOGIN.sub(rf"\1{_MASK}@", reply) if isinstance(reply, str) else reply
