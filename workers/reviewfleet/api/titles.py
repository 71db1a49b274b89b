"""Titles for the Metadata Editor, which knows an issue by its title alone.

A title is made of the field and the change. A model words its reason anew in each review, and that would bring a
closed issue back as a new one.
"""

import json
import re
from typing import Any

from reviewfleet.records.digests import digest

MAX_TITLE = 254
_MAX_PATH = 90
_MAX_VALUE = 70
# Older MySQL columns refuse characters beyond the basic plane.
_UNSTORABLE = re.compile("[\x00-\x1f\ud800-\udfff\U00010000-\U0010ffff]")


def title(path: str, words: str, identity: Any) -> str:
    """It ends in a digest, since MySQL ignores case and accents, and since long titles are cut."""
    mark = f" [{digest(path, identity, length=10)}]"
    place = path if len(path) <= _MAX_PATH else f"…{path[-_MAX_PATH:]}"
    text = _UNSTORABLE.sub("\ufffd", f"{place}: {words}".strip())
    return _cut(text, MAX_TITLE - len(mark)) + mark


def change_in_words(wrong: Any, right: Any) -> str:
    if right is None or right == "":
        return f"remove {shown(wrong)}"
    if wrong is None or wrong == "":
        return f"add {shown(right)}"
    return f"change {shown(wrong)} to {shown(right)}"


def shown(value: Any) -> str:
    if isinstance(value, str):
        return f"“{_cut(value, _MAX_VALUE)}”".replace("\n", "↵").replace("\r", "").replace("\t", "→")
    return _cut(json.dumps(value, ensure_ascii=False, sort_keys=True), _MAX_VALUE)


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"
