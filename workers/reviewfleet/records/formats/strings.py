"""The quotes and backslash escapes that TOML and Turtle share."""

import re

from reviewfleet.records.formats.splicing import Original

_NAMED = {"b": "\b", "t": "\t", "n": "\n", "f": "\f", "r": "\r", '"': '"', "'": "'", "\\": "\\"}
_NAMES = {char: f"\\{name}" for name, char in _NAMED.items()}
_CONTROL = re.compile("[\x00-\x1f\x7f]")


def unescaped(escape: str) -> str:
    """What a line end or a backslash escape stands for, in TOML and Turtle. Raises ValueError."""
    if escape[0] != "\\":
        return "\n"
    if escape[1] in _NAMED:
        return _NAMED[escape[1]]
    if escape[1] not in "uU":
        raise ValueError(escape)
    # Some programs write a character as the two halves that it has in UTF-16.
    halves = "".join(chr(int(digits, 16)) for digits in re.split(r"\\[uU]", escape)[1:])
    return halves.encode("utf-16", "surrogatepass").decode("utf-16")


def escaped(file: Original, quotes: str, char: str) -> str:
    """A new character, as it is written between `quotes`."""
    if char == "\n" and len(quotes) == 3:
        return file.newline
    if char in ("\\", quotes[0]) or (char in _NAMES and char < " "):
        return _NAMES[char]
    if file.holds(char) and not _CONTROL.match(char):
        return char
    return f"\\u{ord(char):04X}" if char <= "\uffff" else f"\\U{ord(char):08X}"


def quotes_of(raw: str) -> str:
    return raw[:3] if raw[:3] in ('"""', "'''") else raw[0]
