"""Text from records and models, made safe to print."""

import json
import re
import sys

from rich.text import Text

# Control characters (escape codes among them), lone surrogates, and marks that reorder a line.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def plain(value: object, style: str = "") -> Text:
    """As rich Text, so that brackets are never read as markup."""
    return Text(printable(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)), style)


def json_text(value: object, indent: int | None = None) -> str:
    """JSON that a terminal can't mistake for commands. The escapes read back as the same characters."""
    narrow = (getattr(sys.stdout, "encoding", None) or "utf-8").lower() not in ("utf-8", "utf8")
    return printable(json.dumps(value, ensure_ascii=narrow, indent=indent))  # ASCII is valid JSON anywhere.


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
