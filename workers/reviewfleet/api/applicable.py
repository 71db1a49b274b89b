"""The paths and values that the Metadata Editor writes correctly, both from its dialog and on its server."""

import json
import re
from typing import Any

from reviewfleet.records.paths import Steps

_MAX_PATH = 255
# Both split at dots. The server reads `[0]` in a key as an index, and JavaScript finds the rest in every object.
_MISREAD_KEY = re.compile(r"\A\Z|\.|\[\d+\]|\A(__proto__|constructor)\Z")
_TRIMMED = re.compile(r"[\s\ufeff]")


def editor_path(steps: Steps) -> str | None:
    """As `a.0`: the dialog takes `a[0]` for a key, and the server overwrites the whole list."""
    if any(isinstance(step, str) and _MISREAD_KEY.search(step) for step in steps):
        return None
    path = ".".join(map(str, steps))
    # PHP turns an object whose one key is "0" into a list.
    return path if path not in ("", "0") and len(path) <= _MAX_PATH and not _is_padded(path) else None


def arrives_whole(value: Any) -> bool:
    """The dialog trims a value's text, refuses it if nothing is left, and parses it as JSON if it can."""
    if isinstance(value, str):
        return bool(value) and not _is_padded(value) and not _is_json(value)
    return value is not None and _survives_decoding(value)


def _is_padded(text: str) -> bool:
    return bool(_TRIMMED.search(text[0] + text[-1]))


def _is_json(text: str) -> bool:
    try:
        json.loads(text, parse_int=str)
    except ValueError:
        return False
    except RecursionError:
        pass
    return True


def _survives_decoding(value: Any) -> bool:
    """PHP can't tell an empty or numbered object from a list, and JavaScript rounds large integers."""
    if isinstance(value, dict):
        return bool(value) and "0" not in value and all(map(_survives_decoding, value.values()))
    if isinstance(value, list):
        return all(map(_survives_decoding, value))
    return not isinstance(value, int) or abs(value) < 2**53
