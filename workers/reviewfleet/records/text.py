"""Small operations on text that formats, findings and checks share."""

import re

from rapidfuzz.distance import Postfix, Prefix

# Sound text that ftfy would change: a word in capitals before a closing quote, as in «IRMÃ».
_CAPITAL_ENDING = re.compile(r"((?<=[A-ZÀ-Þ]{2})[Â-Å][»”’\xa0])")


def shared_ends(old: str, new: str) -> tuple[int, int]:
    """How many characters the two have in common at the start, and then at the end."""
    head = Prefix.similarity(old, new)
    return head, Postfix.similarity(old[head:], new[head:])


def ungarbled(text: str) -> str:
    """`text` with what was decoded in the wrong encoding repaired."""
    if text.isascii():
        return text
    from ftfy import fix_encoding  # Slow to load.

    pieces = _CAPITAL_ENDING.split(text)
    # Guessing at lost bytes would turn "IRMÃ E" into "IRMàE".
    pieces[::2] = [
        fix_encoding(piece, restore_byte_a0=False, replace_lossy_sequences=False) for piece in pieces[::2]
    ]
    return "".join(pieces)


def one_line_end(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
