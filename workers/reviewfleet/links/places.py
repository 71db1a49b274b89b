"""Where a record has links: as a field's whole value, or in its plain text, Markdown or HTML."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from reviewfleet.links.addresses import is_persistent, normal
from reviewfleet.records.paths import Steps, leaves, value_at

_START = re.compile(r"(?:https?|\bs?ftps?)://", re.I)
_BARE = re.compile(
    r"(?:(?!\]\(|&(?:quot|lt|gt|nbsp|#3[49]);|[,;|](?:https?)://)"
    r"(?:\\[_*()~#]|[^\s<>\"`\\“”‘’«»—…、。，（）\u200b-\u200f\ufeff]))+"
)
_IN_PARENTHESES = re.compile(r"""((?:[^()\n]|\([^()\n]*+\))+?)(?:\s++(?:"[^"\n]*+"|'[^'\n]*+'))?\s*+\)""")
_ATTRIBUTE = re.compile(r"""([\w:-]++)\s*+=\s*+(["'])\s*+\Z""")
_CODE = re.compile(r"```.*?```|`[^`\n]++`|<(code|pre)\b[^<>]*+>.*?(?:</\1>|\Z)", re.S)
_GOES_ON = re.compile(
    r"(?: [^\s/:]{1,60}){1,6}\.(?:csv|xlsx?|pdf|zip|docx?|json|html?)\b|(?<=[-_/=?&])\r?\n[\w%]", re.I
)
_ENDS_AS_FILE = re.compile(r"\.\w{2,7}(?:\?.*)?\Z|\?\w+=")
_REACH = 8_200  # Characters that are looked at after a link's start.

_TEMPLATE = re.compile(
    r"(?:\{|%7B)(?![0-9A-F]{8}-)[{%+#?/& ]{0,8}+[\w.,:*-]{0,80}+[ %]{0,8}+(?:\}|%7D)|\$[A-Z_]{3}"
    r"|%[sd](?![0-9a-fA-F])|/:[a-z_]{2,}+(?![:.])"
    r"|(?<!/web)/\*|\*\.|[/=]\[[A-Za-z_ -]++\]|[/=]&lt;|[/=_.-](?:YYYY|X{3,}+|YOUR[_-])|/\.\.\.|\.\.\.\Z|\{\Z|\{%"
)
_VOCABULARY = re.compile(
    r"://(?:www\.)?(?:w3\.org/(?:\d{4}/|ns/|XML/|TR/.*\.dtd)|schema\.org|xmlns\.com|purl\.org/(?:dc|linked-data|vocab|pav|coar|eprint)/"
    r"|purl\.obolibrary\.org/|rdfs\.org/|publications\.europa\.eu/resource/authority/|eurovoc\.europa\.eu/|data\.europa\.eu/(?:r5r|bna|nuts)/"
    r"|iana\.org/assignments/|(?:schemas\.)?opengis\.net/|isotc211\.org/|standards\.iso\.org/|id\.loc\.gov/|lexvo\.org/|sws\.geonames\.org/"
    r"|inspire\.ec\.europa\.eu/(?:metadata-codelist|codelist|theme|schemas)/|dcat-ap\.\w+/def/|wikidata\.org/entity/|json-schema\.org/draft"
    r"|spdx\.org/rdf/|creativecommons\.org/ns|datacite\.org/schema/|openarchives\.org/OAI/2)"
)
# Alone in a field, these name a thing. In a text, they are meant to be followed.
_IS_TERM = re.compile(
    r"[^?]*#|\w+://(?:spdx\.org/licenses|creativecommons\.org/(?:licenses|publicdomain))/.*"
)
_FOLDER_OF_OBJECTS = re.compile(
    r"\.zarr/?$|^[^?]{0,200}?(?:\.amazonaws\.com|storage\.googleapis\.com|\.windows\.net)/[^?]++(?<=/)$"
)
# Keys, in lower case and without their prefix or any sign.
_WRAPPERS = frozenset(["id", "resource", "text", "value", "characterstring", "anchor", "about"])
_LINK_KEY = re.compile(r"url|link|href|page|site|download|licen[cs]e|document")
_TERM_KEY = re.compile(
    r"context|schema|type|datatype|rel|roles?|predicate|profile|stacextensions|conformsto|themes?|themetaxonomy|spatial|language"
    r"|format|mediatype|accrualperiodicity|accessrights|status|availability|additionaltype|propertyid|propertyurl|vocab\w*"
    r"|\w*(?:namespace|schemalocation|codelist|codespace|scheme|schemeuri|valueuri|conceptur[il]|termur[il])s?"
)
_IDENTIFIER_KEY = re.compile(r"id|about|guid|uri|iri|\w*identifiers?|sameas|idno")


@dataclass(frozen=True)
class Link:
    steps: Steps
    start: int  # In its field's text.
    end: int
    address: str
    is_whole: bool = False  # The field holds nothing else.
    is_doubtful: bool = False  # It may go on after a space or a line's end, or be only the base of addresses.


def links_in(record: dict[str, Any]) -> list[Link]:
    return [
        link
        for steps, value in leaves(record)
        if isinstance(value, str) and "://" in value
        for link in _links_of(steps, value, own_key(record, steps))
    ]


@lru_cache(maxsize=4096)
def plain_key(key: str) -> str:
    return re.sub(r"[\W_]", "", re.split(r"[:/#](?=\w)", key[-100:])[-1]).lower()


def own_key(record: dict[str, Any], steps: Steps) -> str:
    """The key that says what the value is. RDF and XML wrap values, and portals write keys as data."""
    keys = [step for step in steps if isinstance(step, str)]
    if any("xmlns" in key or key == "@context" for key in keys):
        return "namespace"
    if steps[-1] == "value" and isinstance(key := value_at(record, steps[:-1]).get("key"), str):
        return plain_key(key)
    last, above = plain_key(keys[-1]), plain_key(keys[-2]) if len(keys) > 1 else ""
    is_wrapped = last in _WRAPPERS and (
        _LINK_KEY.search(above) or _TERM_KEY.fullmatch(above) or last not in ("id", "about")
    )
    return above if is_wrapped and above else last


def address_in(text: str, link: Link) -> str:
    """As a reader's browser would get it, with its fragment."""
    return _unescaped(text[link.start : link.end], link.is_whole)


def _links_of(steps: Steps, text: str, key: str) -> Iterator[Link]:
    whole = text.strip()
    for start, end, is_doubtful in _spans(text, may_have_spaces=bool(_LINK_KEY.search(key))):
        is_whole, written = end - start == len(whole), text[start:end]
        if (
            _TEMPLATE.search(written.partition("#")[0])
            or _VOCABULARY.search(written[:200])
            or (is_whole and _IS_TERM.fullmatch(written))
        ):
            continue
        if not (address := normal(_unescaped(written, is_whole))):
            continue  # `malformed_url` reports it.
        is_name = _TERM_KEY.fullmatch(key) or (_IDENTIFIER_KEY.fullmatch(key) and not is_persistent(address))
        if not (is_name and (is_whole or "schemalocation" in key)):
            yield Link(steps, start, end, address, is_whole, is_doubtful or _is_base(key, address))


def _is_base(key: str, address: str) -> bool:
    """Programs add a path to it, and the address itself need not answer."""
    return bool(
        re.search(r"endpoint|base(?:url|uri)|api(?:url|root|base)", key) or _FOLDER_OF_OBJECTS.search(address)
    )


def _spans(text: str, *, may_have_spaces: bool) -> Iterator[tuple[int, int, bool]]:
    whole, end = text.strip(), 0
    if _START.match(whole) and not re.search(r"[\n<>\"]|[\s,;|](?:https?)://", whole):
        has_spaces = bool(re.search(r"\s", whole))
        if not has_spaces or (may_have_spaces and _ENDS_AS_FILE.search(whole[-_REACH:].partition(" ")[2])):
            start = text.index(whole[:8])
            yield start, start + len(whole if may_have_spaces else _trimmed(whole, "")), False
            return
    code = iter([each.span() for each in _CODE.finditer(text)] if "`" in text or "<" in text else [])
    skipped = next(code, None)
    for found in _starts(text):
        start = found.start()
        while skipped and skipped[1] <= start:
            skipped = next(code, None)
        if start < end or (skipped and skipped[0] <= start):  # Code shows how to build an address.
            continue
        before = text[max(start - 60, 0) : start]
        if attribute := before.rstrip()[-1:] in ("'", '"') and _ATTRIBUTE.search(before):
            if (close := text.find(attribute[2], start, start + _REACH)) > 0:
                end = start + len(text[start:close].rstrip())
                if not re.search("xmlns|item(?:type|prop)|vocab|schemaLocation", attribute[1]):
                    yield start, end, False
                continue
        elif before.rstrip().endswith("](") and (
            inside := _IN_PARENTHESES.match(text, start, start + _REACH)
        ):
            end = inside.end(1)
            yield start, end, " " in inside[1]
            continue
        bare = _BARE.match(text, start)
        assert bare
        end = start + len(_trimmed(bare[0], before))
        is_cut = re.match(r"[/=.]?(?:<[\w -]+>|…|\.\.\.)", text[end : end + 60]) and not re.match(
            r"[/=.]?<(?:br|p|li|a) ?/?>", text[end : end + 9]
        )
        if not is_cut:  # Or else it goes on with a placeholder.
            yield start, end, bool(_GOES_ON.match(text, end))


def _starts(text: str) -> Iterator[re.Match[str]]:
    at = -1
    while (at := text.find("://", at + 1)) >= 0:
        if found := _START.search(text, max(at - 5, 0), at + 3):
            yield found


def _trimmed(written: str, before: str) -> str:
    """Without the punctuation of the sentence around it."""
    if "|" in written.partition("?")[0] or before.rstrip().endswith("|"):  # It stands in a table.
        written = written.partition("|")[0]
    end, closing = len(written), ".,;:!?'" + "".join(mark for mark in "*_" if mark in before[-3:])
    surplus = {last: written.count(last) - written.count(first) for first, last in ("()", "[]", "{}")}
    while end and (written[end - 1] in closing or surplus.get(written[end - 1], 0) > 0):
        end -= 1
        surplus[written[end]] = surplus.get(written[end], 0) - 1
    return written[:end]


def _unescaped(written: str, is_whole: bool) -> str:
    """Not `html.unescape` on all of it, which would read "&copy=1" as a sign."""
    if is_whole:
        return written
    return re.sub(
        r"&(?:amp|#\d{1,6}|#x[0-9a-fA-F]{1,5});",
        lambda each: html.unescape(each[0]),
        re.sub(r"\\(\W|_)", r"\1", written),
    )
