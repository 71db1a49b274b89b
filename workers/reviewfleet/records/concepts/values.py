"""The texts at a place in a record, out of their wrappers, and whether they say anything."""

import html
import re
from typing import Any, NamedTuple

from reviewfleet.records.concepts.routes import keys_of, plain
from reviewfleet.records.concepts.wording import Phrase, phrases
from reviewfleet.records.languages import from_languages
from reviewfleet.records.paths import Steps
from reviewfleet.records.text import cached_by_text

# Of an object that stands for one thing, the first of these that is filled names it.
_NAMING = (
    *(
        "text",
        "value",
        "characterstring",
        "anchor",
        "title",
        "name",
        "fn",
        "displayname",
        "preflabel",
        "label",
    ),
    *("keyword", "topic", "subject", "url", "href", "uri", "path", "codelistvalue"),
)
_RANKS = {key: rank for rank, key in enumerate(_NAMING)}
_ABOUT_A_VALUE = re.compile(
    r"\w*type|typename|typeclass|multiple|lang(?:uage)?|roles?|rel|vocab\w*|\w*scheme(?:uri)?"
)
_TAG = re.compile(r"</?[a-zA-Z][^<>]*+>")
_MARKDOWN_LINK = re.compile(r"\[([^\[\]]++)\] ?\((?:[^()]|\([^()]*+\))*+\)")
_TEMPLATE = re.compile(
    r"\{\{ ?[\w .:-]{1,60}\}\}|\$\{[\w .:-]{1,60}\}|%\(\w{1,60}\)s|\[object Object\]|#(?:REF!|NAME\?|VALUE!|DIV/0!|N/A)"
)
_LONGEST_BLANK = 120


class Value(NamedTuple):
    steps: Steps
    value: Any
    text: str  # Without the space around it.


def texts_at(steps: Steps, node: Any) -> list[Value]:
    if isinstance(node, str) or type(node) in (int, float):
        text = str(node).strip()
        return [Value(steps, node, text)] if text and not text.startswith("_:") else []
    if isinstance(node, list):
        return [each for at, item in enumerate(node) for each in texts_at((*steps, at), item)]
    if not isinstance(node, dict):
        return []
    keys = keys_of(node)
    for name in sorted(keys.keys() & _RANKS.keys(), key=_RANKS.__getitem__):
        if found := texts_at((*steps, keys[name][0]), node[keys[name][0]]):
            return found
    if isinstance(iri := node.get("@id"), str) and "://" in iri:
        return texts_at((*steps, "@id"), iri)
    return [
        each
        for key, value in node.items()
        if not (key.startswith("@") or _ABOUT_A_VALUE.fullmatch(plain(key)))
        for each in texts_at((*steps, key), value)
    ]


@cached_by_text
def as_read(text: str) -> str:
    """As a reader sees it: on one line, and with no tags or links' addresses."""
    if "<" in text:
        text = _TAG.sub(" ", text)
    if "]" in text:
        text = _MARKDOWN_LINK.sub(r"\1", text)
    return " ".join(html.unescape(text).split())


@cached_by_text
def says_nothing(text: str) -> bool:
    """Whether the text only stands where a value should be, in any way."""
    if len(text) > _LONGEST_BLANK:
        return text.startswith("<") and text.endswith(">") and len(text) < 2_000 and not as_read(text)
    return is_unknown(text) or is_none(text) or is_placeholder(text)


def is_unknown(text: str) -> bool:
    """As "not specified" and "No licence" are. Such a value is a gap in any concept."""
    return len(text) <= _LONGEST_BLANK and bool(_pattern("unknown").fullmatch(_bare(text)))


def is_none(text: str) -> bool:
    """As "n/a" is. That can be the answer about a place or a frequency, but not about a title."""
    return len(text) <= _LONGEST_BLANK and (
        not (bare := _bare(text)) or bool(_pattern("none").fullmatch(bare))
    )


@cached_by_text
def is_placeholder(text: str) -> bool:
    """A template that was not filled, or a note to fill the field."""
    if len(text) > _LONGEST_BLANK or text in ("XXX", "Todo"):  # A currency, and Spanish.
        return False
    return bool(_TEMPLATE.fullmatch(as_read(text)) or _pattern("placeholder").fullmatch(_bare(text)))


def _bare(text: str) -> str:
    return (
        (as_read(text) or text.strip("<>") * (" " in text and "=" not in text)).strip(" .-–—_*[]()<>").lower()
    )


@from_languages
def _pattern(kind: Phrase) -> re.Pattern[str]:
    return re.compile("|".join(phrases(kind)))
