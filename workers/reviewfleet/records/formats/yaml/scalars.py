"""Where a YAML value's own text stands, inside its quotes or under its block sign."""

import re
from functools import lru_cache

import yaml

from reviewfleet.records.formats.written import Escapes, Written
from reviewfleet.records.formats.yaml.nodes import Node
from reviewfleet.records.paths import Steps

_BLOCK_HEADER = re.compile(r"[^\r\n]*\s*")


@lru_cache(maxsize=256)
def _unescaped(escape: str) -> str:
    return str(yaml.safe_load(f'"{escape}"'))


_QUOTES = {
    '"': Escapes(re.compile(r"\\(?:x\w{2}|u\w{4}|U\w{8}|.)", re.DOTALL), _unescaped),
    "'": Escapes(re.compile("''"), lambda _: "'"),
}


def written(text: str, node: Node, steps: Steps) -> Written:
    """The value at `steps`, or the last on the way to it. A collection is only its opening."""
    for step in steps:
        if step not in node.children:
            break
        node = node.children[step]
    if node.style in _QUOTES:
        return Written(node.start + 1, node.end - 1, _QUOTES[node.style])
    if node.style in ("|", ">") and (header := _BLOCK_HEADER.match(text, node.start, node.end)):
        return Written(header.end(), header.end() + len(text[header.end() : node.end].rstrip()))
    return Written(node.start, node.start + 1 if node.style else node.end)
