"""JSON that is stored for long and seldom read, such as a trail. It is compressed unless it is short."""

import json
import zlib
from base64 import b64decode, b64encode
from typing import Any

SHORT = 400  # Characters.


def ascii_json(value: object) -> str:
    """Escapes keep whatever a model wrote, lone surrogates included, storable."""
    return json.dumps(value, separators=(",", ":"))


def squeeze(value: object) -> str:
    """`value` is a list or an object. The result is JSON either way, and a string if it is compressed."""
    text = ascii_json(value)
    return text if len(text) <= SHORT else f'"{b64encode(zlib.compress(text.encode())).decode()}"'


def expand(stored: str) -> Any:
    value = json.loads(stored)
    return json.loads(zlib.decompress(b64decode(value))) if isinstance(value, str) else value
