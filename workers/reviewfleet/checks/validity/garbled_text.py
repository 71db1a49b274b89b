"""Finds text that was once decoded in the wrong encoding, which spoils names for readers and search.

Example: "cafÃ©" for "café".
"""

from reviewfleet.checks.validity import Problem, in_each_text
from reviewfleet.records.paths import Steps
from reviewfleet.records.text import cached_by_text, ungarbled

_ungarbled = cached_by_text(ungarbled)


@in_each_text
def find(steps: Steps, text: str) -> Problem | None:
    if text.isascii():
        return None
    if (repaired := _ungarbled(text)) != text:
        return "The text was decoded with the wrong character encoding.", repaired
    if "\ufffd" in text:
        issue = "The text holds U+FFFD, which marks a character lost in decoding. Restore it from the source."
        return issue, None
    return None
