"""A server's error that was saved in place of the records that were asked for."""

import html
import re
from collections.abc import Iterator
from typing import Any

_LONGEST = 300
_SAID = ("error", "message", "errors", "details")
# A record that has a status of its own has other fields too.
_KEYS = {*_SAID, "success", "status", "help", "code", "requestUrl", "requestMethod", "incidentId"}
_FAILED = ("failed", "error", "false", "access-denied")
_PAGE = re.compile(r"\ufeff?\s*+(?:(?><\?xml.*?\?>|<!--.*?-->)\s*+)*+<(?:!doctype\s+)?html[\s>]", re.I | re.S)
_HEADING = re.compile(r"<(?:title|h1)\b[^<>]*+>([^<]++)", re.I)


def server_error(message: str, server: str = "server") -> str:
    said = _brief(message)
    return f"the {server} answered with an error{f': {said!r}' if said else ', and gave no reason'}"


def error_in(top: Any) -> str | None:
    """The problem, if this JSON value is an error and nothing else."""
    if not isinstance(top, dict) or not top.keys() <= _KEYS:
        return None
    status = top.get("status")
    failed = isinstance(status, str | bool) and str(status).lower() in _FAILED
    if not (failed or top.get("success") is False or top.get("error")):
        return None
    return server_error("; ".join(text for key in _SAID for text in _texts(top.get(key), key)))


def web_page(head: str) -> str | None:
    """The problem, if a file that starts like this is HTML."""
    if not _PAGE.match(head):
        return None
    heading = _HEADING.search(head)
    title = f" ({_brief(html.unescape(heading[1]))!r})" if heading else ""
    return f"this is a web page{title}, not a metadata record; download the file again"


def _texts(value: Any, key: str, depth: int = 4) -> Iterator[str]:
    if isinstance(value, str) and value:
        yield value if key in (*_SAID, "__type") else f"{key}: {value}"
    elif depth and isinstance(value, dict):
        for name, item in value.items():
            yield from _texts(item, name, depth - 1)
    elif depth and isinstance(value, list):
        for item in value:
            yield from _texts(item, key, depth - 1)


def _brief(text: str) -> str:
    return " ".join(text.split())[:_LONGEST]
