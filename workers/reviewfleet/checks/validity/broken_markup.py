"""Finds HTML that readers will see as signs, or that swallows the text after it.

Example: `<a href="https://example.org>the guide</a>`, with no closing quote, or "&amp;amp;".
"""

import html
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from reviewfleet.checks.common.field_kinds import holds_code
from reviewfleet.checks.common.texts import texts_of
from reviewfleet.checks.rule import Context
from reviewfleet.findings.edits import Edit
from reviewfleet.findings.finding import Finding
from reviewfleet.findings.grades import FORMATTING
from reviewfleet.records.text import cached_by_text

_CODE = re.compile(r"(`++)[^`]++\1|<(code|pre)\b.*?(?:</\2>|\Z)|<!--.*?(?:-->|\Z)", re.S)
_OPEN_QUOTE = re.compile(r"""<a\s+href ?= ?(["'])((?:https?:|mailto:|/)[^"'<>\s]++)>""", re.I)
_CUT_TAG = re.compile(
    r"""<(?:a|img|span|div|p|font)\s+[\w-]++=(?:"[^"<]*+"?|[^<>"])*+(?=<|\Z)|</(?:a|p|b|i|li|ul|div|span)(?![\w:-]|\s*+>)""",
    re.I,
)
_INLINE = re.compile(r"<(/?)(a|b|i|u|em|strong|sub|sup)(\s[^<>]*+|/)?>", re.I)
_ESCAPED_TWICE = re.compile(
    r"&(?:amp;){1,9}(amp|nbsp|quot|apos|[lg]t|[lr][sd]quo|[mn]dash|[a-z](?:acute|grave|uml)|#\d{2,5});"
)
_ESCAPED_TAG = re.compile(
    r"&lt;(p|div|span|a|ul|li|b|strong)(?: [^<>]{0,300}?)?&gt;(?=[^<>]{0,2000}?&lt;/\1&gt;)", re.I
)
_HTML_BLOCK = re.compile(r"\s*<(?:p|div)[\s>]", re.I)
_MARKDOWN_LINK = re.compile(r"\[([^\[\]<>\n]{1,300}+)\]\((https?://[^\s()<>\"]{1,2000}+)\)")


class Fault(NamedTuple):
    issue: str
    span: tuple[int, int] | None = None
    edits: tuple[Edit, ...] = ()


def find(record: dict[str, Any], context: Context) -> Iterator[Finding]:
    for steps, text in context.once(texts_of, record):
        if ("<" in text or "&" in text) and "#content" not in steps and not holds_code(steps, text):
            for issue, span, edits in _faults(text):
                yield Finding(
                    steps,
                    issue,
                    current=text,
                    suggestion=edits or None,
                    guess="<" not in text,  # Plain text wants the character itself, and not its code.
                    span=span,
                    category=FORMATTING,
                    cause=issue,
                )


@cached_by_text
def _faults(text: str) -> list[Fault]:
    text = _CODE.sub(lambda code: " " * len(code[0]), text)
    faults = [_broken_tag(text) or _unclosed(text), _markdown_in_html(text)]
    if twice := tuple(Edit(*each.span(), each[0], f"&{each[1]};") for each in _ESCAPED_TWICE.finditer(text)):
        faults.append(Fault("A character is escaped twice, so readers see its code.", edits=twice))
    if tag := _ESCAPED_TAG.search(text):
        faults.append(Fault("HTML is escaped, so readers see its tags.", tag.span()))
    return [each for each in faults if each]


def _broken_tag(text: str) -> Fault | None:
    if quotes := tuple(
        Edit(each.end() - 1, each.end(), ">", f"{each[1]}>") for each in _OPEN_QUOTE.finditer(text)
    ):
        return Fault("A link's address has no closing quote.", edits=quotes)
    cut = _CUT_TAG.search(text)
    return (
        Fault("An HTML tag is cut off before its '>'.", (cut.start(), min(cut.end(), cut.start() + 80)))
        if cut
        else None
    )


def _unclosed(text: str) -> Fault | None:
    """A paragraph or an item may be left open, but a link or an emphasis then runs on through the page."""
    opened: dict[str, list[re.Match[str]]] = {}
    for tag in _INLINE.finditer(text):
        own = opened.setdefault(tag[2].lower(), [])
        if tag[1]:
            del own[-1:]
        elif _opens(tag, text):
            own.append(tag)
    first = min((tags[0] for tags in opened.values() if tags), key=re.Match.start, default=None)
    return Fault(f"The HTML tag <{first[2].lower()}> is never closed.", first.span()) if first else None


def _opens(tag: re.Match[str], text: str) -> bool:
    """In a text with no other markup, <a> or <i> may stand for a name or a number."""
    return ("=" in tag[3] and not tag[3].endswith("/")) if tag[3] else len(tag[2]) > 1 or "</" in text


def _markdown_in_html(text: str) -> Fault | None:
    """Markdown is not read inside an HTML block, which ends at a blank line."""
    block = re.split(r"\n\s*\n", text, maxsplit=1)[0] if _HTML_BLOCK.match(text) else ""
    edits = tuple(
        Edit(*link.span(), link[0], f'<a href="{html.escape(html.unescape(link[2]))}">{link[1]}</a>')
        for link in _MARKDOWN_LINK.finditer(block)
    )
    return (
        Fault("A Markdown link stands inside HTML, where readers see its brackets.", edits=edits)
        if edits
        else None
    )
