"""Small operations on text that formats, findings and checks share."""

from rapidfuzz.distance import Postfix, Prefix


def shared_ends(old: str, new: str) -> tuple[int, int]:
    """How many characters the two have in common at the start, and then at the end."""
    head = Prefix.similarity(old, new)
    return head, Postfix.similarity(old[head:], new[head:])


def one_line_end(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
