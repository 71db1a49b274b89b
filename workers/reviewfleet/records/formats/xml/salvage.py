"""An XML document with its bad characters and broken records masked, so that the other records can be read."""

import re
from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import Any

from reviewfleet.records.formats.faults import Fault, blanked, masked, within
from reviewfleet.records.formats.splicing import Original
from reviewfleet.records.formats.written import Lines
from reviewfleet.records.formats.xml.records import RECORDS
from reviewfleet.records.formats.xml.tree import (
    FORBIDDEN,
    STRAY,
    UNDEFINED,
    Element,
    NotWellFormed,
    forbidden,
    parse,
)
from reviewfleet.records.text import Splice, replaced

_VERBATIM = r"<!--.*?(?:-->|\Z)|<\?.*?(?:\?>|\Z)|<!\[CDATA\[.*?(?:\]\]>|\Z)|<!DOCTYPE[^>]*"
_MARKUP = re.compile(
    rf"(?P<verbatim>{_VERBATIM})|&#(?P<decimal>[0-9]{{1,7}});|&#x(?P<hex>[0-9a-fA-F]{{1,6}});"
    r"|&(?!#[0-9]+;|#x[0-9a-fA-F]+;|(?:amp|lt|gt|quot|apos);)(?P<entity>\w+;)?|<(?![^\W\d]|[/!:])",
    re.DOTALL,
)
_MEMBERS = {"record", "Record", "SummaryRecord", "BriefRecord", "entry", "Dataset", "Description", *RECORDS}


def salvaged(file: Original) -> tuple[bytes, Element, list[Fault]]:
    """The document as UTF-8, its root and its faults. The masks go into `file.text`. Raises InputError."""
    try:
        utf8 = file.text.encode()
        return utf8, parse(utf8), []
    except (NotWellFormed, UnicodeEncodeError):
        pass
    text, characters = masked(file.text, FORBIDDEN.finditer(file.text), _problem, file.encoding)
    text, markup = masked(text, filter(_is_bad, _MARKUP.finditer(text)), _problem, file.encoding)
    faults = sorted(characters + markup)
    try:
        return _parsed(file, text, faults)
    except NotWellFormed as error:
        member = next((each for each in error.open[1:] if each.local in _MEMBERS), None)
        broken = list(_broken(text, member.name)) if member else []
        if not broken:
            raise
    replaced_faults = {fault for (start, end, _), _ in broken for fault in within(faults, start, end)}
    faults = sorted([*(set(faults) - replaced_faults), *(fault for _, fault in broken)])
    return _parsed(file, replaced(text, (mask for mask, _ in broken)), faults)


def faults_in(node: Any) -> Iterator[Fault]:
    """Those of an element, or of the places that a record is assembled from."""
    if isinstance(node, Element):
        yield from node.faults
        yield from faults_in(getattr(node, "fields", node.children))
    elif isinstance(node, tuple):  # A run of text, or an attribute.
        yield from node[0].faults
    elif isinstance(node, dict | list):
        for item in node.values() if isinstance(node, dict) else node:
            yield from faults_in(item)


def _parsed(file: Original, text: str, faults: list[Fault]) -> tuple[bytes, Element, list[Fault]]:
    """The parser counts its offsets in bytes."""
    sizes = (len(text[start:end].encode()) for start, end in pairwise([0, *(each.start for each in faults)]))
    faults = [fault._replace(start=at) for fault, at in zip(faults, accumulate(sizes), strict=True)]
    root = parse(utf8 := text.encode(), faults)
    file.text = text
    return utf8, root, faults


def _character(found: re.Match[str]) -> str | None:
    """What a match is or refers to, if that is a character."""
    if found.re is FORBIDDEN:
        return found[0]
    number = int(found["decimal"]) if found["decimal"] else int(found["hex"] or "110000", 16)
    return chr(number) if number < 0x110000 else None


def _is_bad(found: re.Match[str]) -> bool:
    char = _character(found)
    return not found["verbatim"] and (char is None or bool(FORBIDDEN.match(char)))


def _problem(found: re.Match[str]) -> str:
    if char := _character(found):
        cause = forbidden(char)
    else:
        cause = f"{found[0][:40]} is {UNDEFINED}" if found["entity"] else STRAY
    column = found.start() - found.string.rfind("\n", 0, found.start())
    return f"not valid XML at column {column}: {cause}"


def _broken(text: str, name: str) -> Iterator[tuple[Splice, Fault]]:
    """Each outermost element of this name that can't be parsed alone, with a mask for its content."""
    tags = re.compile(
        rf"(?P<verbatim>{_VERBATIM})|<(?P<end>/?){re.escape(name)}(?:\s[^<>]*)?(?<!/)>", re.DOTALL
    )
    lines, opened = Lines(text), []
    for tag in (each for each in tags.finditer(text) if not each["verbatim"]):
        if not tag["end"]:
            opened.append(tag)
        elif opened and (first := opened.pop()) and not opened:
            try:
                parse(text[first.start() : tag.end()].encode(), lines_above=lines.at(first.start()) - 1)
            except NotWellFormed as error:
                inside = first.end(), tag.start()
                yield (*inside, blanked(text[slice(*inside)])), Fault(first.end(), error.line, str(error))
