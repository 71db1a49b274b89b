"""Finds a stand-in, a writer's note or an unfilled template that was published in place of content.

Example: "TODO: add a link", "Lorem ipsum", or "{{description}}".
"""

import re
from collections.abc import Iterator
from typing import Any

from reviewfleet.checks.common.field_kinds import CODE_WORDS, holds_code, last_keys
from reviewfleet.checks.common.texts import texts_of
from reviewfleet.checks.rule import Context
from reviewfleet.findings.finding import Finding
from reviewfleet.findings.grades import MISSING
from reviewfleet.records.concepts.values import as_read, is_placeholder
from reviewfleet.records.paths import Steps

_NOTE = re.compile(r" ?(?:(?:[Ll]orem [Ii]psum dolor|TODO:|FIXME:)[^.\n]*\.?|\[(?:TODO|TBD)\])")
_CUES = ("psum", "TODO", "FIXME", "TBD")  # Far quicker to look for.
_VARIABLE = re.compile(r"(?<![\w/=`{(\[:])\{\{[a-z]\w*(?::\w+)?\}\}(?![\w/`}])", re.I)
_TO_COME = re.compile(r"tb[acd]\.?", re.I)


def find(record: dict[str, Any], context: Context) -> Iterator[Finding]:
    for steps, text in context.once(texts_of, record):
        if is_placeholder(text.strip()):
            if not CODE_WORDS.intersection(last_keys(steps)[-1]) and not holds_code(steps, text):
                yield from _whole(record, steps, text, context)
        # Only the note goes: the rest of the value may be sound.
        elif any(map(text.__contains__, _CUES)) and (note := _NOTE.search(text)):
            rest = (text[: note.start()] + text[note.end() :]).strip()
            yield _finding(steps, text, note[0].strip(), suggestion=rest or None)
        elif "{{" in text and (variable := _VARIABLE.search(text)) and _is_read(record, steps, context):
            yield _finding(steps, text, variable[0], span=variable.span())


def _whole(record: dict[str, Any], steps: Steps, text: str, context: Context) -> Iterator[Finding]:
    if text.lower() not in context.words:
        # A date or a figure that is still to be announced is all that can be said. So is a site's own template.
        is_meant = _TO_COME.fullmatch(text.strip()) or "{{ " in text or "${" in text
        yield _finding(
            steps, text, as_read(text) or text, sure=not is_meant or _is_read(record, steps, context)
        )


def _is_read(record: dict[str, Any], steps: Steps, context: Context) -> bool:
    described = context.described(record)
    concepts = (
        "title",
        "description",
        "licence",
        "publisher",
        "contact",
        "keywords",
        "themes",
        "access_url",
        "download_url",
    )
    return any(each.steps == steps for concept in concepts for each in described.texts(concept))


def _finding(steps: Steps, text: str, placeholder: str, **details: Any) -> Finding:
    issue = f"'{placeholder:.40}' is a placeholder."
    return Finding(steps, issue, current=text, category=MISSING, severity=3, cause=issue, **details)
