"""Finds a URL whose scheme is mistyped or pasted twice, since such a link leads nowhere.

Example: "htps://example.org" for "https://example.org".
"""

import re
from collections.abc import Iterator
from typing import Any

from reviewfleet.checks.common.replacement import Replacement, findings, quoted
from reviewfleet.checks.common.texts import Passage, texts_of
from reviewfleet.checks.rule import Context
from reviewfleet.findings.finding import Finding

_SCHEME = re.compile(
    r"(?<![\w/=+.-])(?:(?:https?://)+(https?://)|([htps]{3,7})://|(https?)(?:;?//|::+//|:/|:///)(?=[\w-]+\.\w))"
)
_SOUND = re.compile(r"http(?<![htps]http)s?://(?!/|https?:)")
_LIKE_HTTP = re.compile(r"(?:h+t+|tt|th?t)(?:p+s*|sp|pts?)")


def find(record: dict[str, Any], context: Context) -> Iterator[Finding]:
    # A link is the same in every language.
    fields = [(steps, text) for steps, text in context.once(texts_of, record) if _has_odd_slashes(text)]
    return findings(each for steps, text in fields for each in _mistyped(Passage(steps, text, text)))


def _has_odd_slashes(text: str) -> bool:
    """Few texts have, and this is far quicker than `_SCHEME`."""
    rest = _SOUND.sub("", text) if "//" in text else text
    return "//" in rest or ":/" in rest


def _mistyped(passage: Passage) -> Iterator[Replacement]:
    for match in _SCHEME.finditer(passage.text):
        if match[1]:
            fault, meant = "repeats", match[1]
        elif match[3]:
            fault, meant = "is a misspelling of", f"{match[3]}://"
        elif match[2] not in ("http", "https", "shttp") and _LIKE_HTTP.fullmatch(match[2]):
            fault, meant = "is a misspelling of", "https://" if "s" in match[2] else "http://"
        else:
            continue
        yield Replacement(
            passage, passage.edit(*match.span(), meant), f"{quoted(match[0])} {fault} '{meant}'."
        )
