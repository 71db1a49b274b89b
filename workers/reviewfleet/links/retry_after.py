"""The header by which a server asks for a pause."""

import time
from contextlib import suppress
from email.utils import parsedate_to_datetime


def retry_after(value: str, *, least: float = 0, most: float = float("inf")) -> float | None:
    """The seconds to wait, whether it gives those or a date. None if it gives neither."""
    with suppress(ValueError, OverflowError):
        value = value.strip()
        seconds = (
            float(value) if value.isdecimal() else parsedate_to_datetime(value).timestamp() - time.time()
        )
        return min(max(least, seconds), most)
    return None
