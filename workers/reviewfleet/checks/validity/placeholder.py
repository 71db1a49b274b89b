"""Finds a stand-in or a writer's note that was published in place of content.

Example: "TODO: add a link", or "Lorem ipsum".
"""

import re

from reviewfleet.checks.common.field_kinds import CODE_WORDS, last_keys
from reviewfleet.checks.validity import Problem, in_each_text
from reviewfleet.records.paths import Steps

_PLACEHOLDER = re.compile(
    r"todo|tbd|tbc|fixme|x{3,}|\?{3,}|placeholder|changeme|to be (?:added|completed)", re.I
)
_NOTE = re.compile(r" ?(?:(?:[Ll]orem [Ii]psum|TODO:|FIXME:)[^.\n]*\.?|\[(?:TODO|TBD)\])")
_CUES = ("psum", "TODO", "FIXME", "TBD")  # Far quicker to look for.


@in_each_text
def find(steps: Steps, text: str) -> Problem | None:
    whole = _PLACEHOLDER.fullmatch(text.strip(" .[]<>\n"))
    # XXX is a currency and a volume's number, and "Todo" is Spanish.
    if whole and text not in ("XXX", "Todo") and not CODE_WORDS.intersection(last_keys(steps)[-1]):
        return f"'{whole[0]:.40}' is a placeholder.", None
    # Only the note goes: the rest of the value may be sound.
    if any(map(text.__contains__, _CUES)) and (note := _NOTE.search(text)):
        rest = text[: note.start()] + text[note.end() :]
        return f"'{note[0]:.40}' is a placeholder.", rest.strip() or None
    return None
