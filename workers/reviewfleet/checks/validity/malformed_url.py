"""Finds a URL with a broken scheme or host, which no browser can open. Nothing is fetched.

Example: "https:/example.org" for "https://example.org".
"""

import re

from reviewfleet.checks.common.field_kinds import last_keys
from reviewfleet.checks.validity import Problem, in_each_text
from reviewfleet.records.paths import Steps

_SCHEME = re.compile(r"(?<![\w/.-])(?:h?ttp|htp|htt+p|hhttp)(s?)(?::/{0,3}|;//|//)(?=[\w-]{1,63}\.[A-Za-z])")
_WHOLE_URL = re.compile(r"https?://([^/?#\s,]*+)")
_HOST = re.compile(r"(?:[^@\s]*+@)?(?:(?:[\w-]++\.?)++|\[[\w:.]++\])(?::\d++)?")
_URL_WORDS = frozenset(["url", "uri", "link", "href", "website", "homepage"])


@in_each_text
def find(steps: Steps, text: str) -> Problem | None:
    if "tp" not in text:
        return None
    is_sound = (
        text.count("tp") == text.count("http://") + text.count("https://")
        and "hhttp" not in text
        and ":///" not in text
    )
    if not is_sound and (repaired := _SCHEME.sub(r"http\1://", text)) != text:
        return "A URL doesn't start with 'http://' or 'https://'.", repaired
    url = _WHOLE_URL.match(text.strip())
    if (
        url
        and not _HOST.fullmatch(url[1])
        and "{" not in text
        and _URL_WORDS.intersection(last_keys(steps)[-1])
    ):
        return "The URL has no valid host name.", None
    return None
