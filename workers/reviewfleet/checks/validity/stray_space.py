"""Finds white space around or inside a link or an identifier. People don't see it, and programs fail on it.

Example: " https://example.org/rain.csv".
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from reviewfleet.catalogue.cells import field_name
from reviewfleet.checks.common.field_kinds import is_tag, last_keys
from reviewfleet.checks.common.texts import texts_of
from reviewfleet.checks.rule import Context
from reviewfleet.findings.edits import Edit
from reviewfleet.findings.finding import Finding
from reviewfleet.findings.grades import FORMATTING
from reviewfleet.records.paths import Steps

_SPACE = " \t\xa0\u200b\u200e\u200f\u2060\ufeff"
_LINK = re.compile(
    r"(?:[a-z][a-z0-9+]{1,9}://|mailto:|doi:|urn:|10\.\d{4,9}/)\S++|[\w.+-]++@[\w-]++\.[\w.-]++", re.I
)
_SPLIT_LINK = re.compile(r"(https?: ?//|mailto:) ?((?:www\. ?)?[\w-]++[.@]\S++)")
_SPACED_PATH = re.compile(r"https?://[\w.-]++/[^\s?#]*+(?: [^\s:?#@]++){1,12}(?<=\w\w)")
_FILE = re.compile(r"\.[a-z]{2}[a-z0-9]{1,5}$", re.I)
_IDENTIFIERS = frozenset(
    ["id", "idno", "identifier", "uuid", "doi", "code", "slug", "orcid", "isbn", "issn", "arn"]
)
_IN_MARKUP = re.compile(r"""(href ?= ?["']|\]\()(https?://[^"'<>()]{1,2000}+)(?=["')])""")
_WRAPPED = re.compile(r"(?<=\S[-/_=?&])\s++(?=[a-z0-9][\w/.?=&%#-]*+\s*+\Z)")
_INSIDE = "A link has a space in it."
_LONGEST, _LONGEST_NAME = 4_000, 200


def find(record: dict[str, Any], context: Context) -> Iterator[Finding]:
    for steps, text in context.once(texts_of, record):
        if "href" in text or "](" in text:
            yield from _in_markup(steps, text)
        # Space that comes with a line's end is how YAML and XML files are laid out.
        if len(text) > _LONGEST or "\n" in text or "#content" in steps or not (bare := text.strip(_SPACE)):
            continue
        if bare != text and _LINK.fullmatch(bare):
            yield _finding(steps, text, bare, "A link starts or ends with white space.")
        elif bare != text and " " not in bare and _IDENTIFIERS.intersection(last_keys(steps)[1][-1:]):
            yield _finding(steps, text, bare, "An identifier starts or ends with white space.")
        elif bare != text and len(text) <= _LONGEST_NAME and _is_a_term(steps, text, bare, context):
            yield _finding(
                steps, text, bare, "A name starts or ends with white space, so it sorts and filters apart."
            )
        elif " " not in bare or not bare.startswith(("http", "mailto:")):
            continue
        elif _SPLIT_LINK.fullmatch(bare):
            yield _finding(steps, text, bare.replace(" ", ""), _INSIDE)
        elif (
            _SPACED_PATH.fullmatch(bare)
            and _FILE.search(bare)
            and not _FILE.search(bare.split()[0].split("/", 3)[3])
        ):
            # What follows the space may be words about the link.
            yield replace(_finding(steps, text, bare.replace(" ", "%20"), _INSIDE), guess=True)


def _is_a_term(steps: Steps, text: str, bare: str, context: Context) -> bool:
    """A plain space around free text does no harm."""
    field = context.index.fields.by_name.get(field_name(steps))
    return text[0] in _SPACE[2:] or bool(
        field
        and field.is_coded
        and bare in field.usual
        and any(map(str.isalpha, bare))
        and (text[0] in _SPACE or is_tag(steps))
    )


def _in_markup(steps: Steps, text: str) -> Iterator[Finding]:
    """A space after a hyphen or a slash came from a line that was wrapped there."""
    edits = tuple(
        Edit(link.start(2) + space.start(), link.start(2) + space.end(), space[0], "")
        for link in _IN_MARKUP.finditer(text)
        for space in _WRAPPED.finditer(link[2])
    )
    if edits:
        yield Finding(
            steps, _INSIDE, current=text, suggestion=edits, guess=True, category=FORMATTING, cause=_INSIDE
        )


def _finding(steps: Steps, text: str, right: str, issue: str) -> Finding:
    return Finding(steps, issue, current=text, suggestion=right, category=FORMATTING, cause=issue)
