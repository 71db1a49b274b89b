"""Finds a Markdown link that readers will see as brackets, or that leads nowhere.

Example: "[the guide] (https://example.org)", with a space in the middle.
"""

import re
from collections.abc import Iterator
from typing import Any

from reviewfleet.checks.common.texts import texts_of
from reviewfleet.checks.rule import Context
from reviewfleet.findings.edits import Edit, applied
from reviewfleet.findings.finding import Finding
from reviewfleet.findings.grades import FORMATTING

_TEXT = r"\[[^\[\]]{0,300}[^\W\d][^\[\]]{0,300}\]"  # With a letter: "[3] (https://…)" is a citation.
_ADDRESS = r"https?://[^\s()\[\]]{1,2000}+"
_BROKEN = {
    rf"(?P<text>{_TEXT})[ \t]++\((?P<address>{_ADDRESS})\)": r"\g<text>(\g<address>)",
    rf"(?P<text>{_TEXT})\((?P<address>www\.[^\s()]{{1,2000}}+)\)": r"\g<text>(https://\g<address>)",
    rf"(?<!\])\((?P<text>[^()\[\]\n]{{1,300}}+)\)\[(?P<address>{_ADDRESS})\]": r"[\g<text>](\g<address>)",
    rf"(?P<text>{_TEXT})\[(?P<address>{_ADDRESS})\]": r"\g<text>(\g<address>)",
    rf"(?P<text>{_TEXT})\((?P<address>{_ADDRESS})(?:\]|(?<![.,;])(?=\s*+\Z))": r"\g<text>(\g<address>)",
}
_SOUND = re.compile(r"\]\(https?://[^\s()\[\]]++\)")
_CODE = re.compile(r"(`++)[^`]++\1")
_REPAIRS = {re.compile(pattern): repair for pattern, repair in _BROKEN.items()}


def find(record: dict[str, Any], context: Context) -> Iterator[Finding]:
    for steps, text in context.once(texts_of, record):
        if "]" not in text or text.count("]") == len(_SOUND.findall(text)):
            continue
        changes: list[Edit] = []
        prose = _CODE.sub(lambda code: "`" * len(code[0]), text)
        for edit in sorted(
            Edit(*link.span(), link[0], link.expand(repair))
            for pattern, repair in _REPAIRS.items()
            for link in pattern.finditer(prose)
            if "`" not in link[0]
        ):
            if not changes or changes[-1].end <= edit.start:
                changes.append(edit)
        if changes:
            issue = "A Markdown link is broken. Its form is [text](https://address)."
            mended = applied(text, changes)
            yield Finding(
                steps,
                issue,
                current=text,
                suggestion=mended,
                guess=mended.count("[") != mended.count("]") or "]([" in mended,
                category=FORMATTING,
                cause=issue,
            )
