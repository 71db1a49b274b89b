"""Finds a URL whose scheme is mistyped or pasted twice, since such a link leads nowhere.

Example: "htps://example.org" for "https://example.org".
"""

import re
from collections.abc import Iterator

from reviewfleet.checks.common.replacement import Replacement

_SCHEME = re.compile(r"(?<![\w/=+.-])(?:(?:https?://)+(https?://)|([htps]{3,7})://)")
_LIKE_HTTP = re.compile(r"(?:h+t+|tt|th?t)(?:p+s*|sp|pts?)")


def find(text: str) -> Iterator[Replacement]:
    if "://" not in text:
        return
    for match in _SCHEME.finditer(text):
        if match[1]:
            yield Replacement(match.start(), match[0], match[1], fault="repeats")
        elif match[2] not in ("http", "https", "shttp") and _LIKE_HTTP.fullmatch(match[2]):
            yield Replacement(match.start(), match[0], "https://" if "s" in match[2] else "http://")
