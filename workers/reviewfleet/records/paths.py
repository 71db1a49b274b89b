"""Key paths: the name of one field of a record, such as `sources[0].name` or `extras["dc.title"]`."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

Steps = tuple[str | int, ...]

_PLAIN_KEY = r"""[^.\[\]"'\x00-\x1f]+"""
_QUOTED_KEY = r'"(?:[^"\\]|\\.)*+"'
_PLAIN = re.compile(_PLAIN_KEY)
_STEP = re.compile(
    rf"(?P<dot>\.?)(?P<key>{_PLAIN_KEY})|\[(?:(?P<index>[0-9]{{1,18}})|(?P<quoted>{_QUOTED_KEY}))\]"
)
_LOOSE_STEP = re.compile(r"""\["([^"]*)"\]|\['([^']*)'\]|\[([^\]]*)\]|"([^"]*)"|'([^']*)'""")
_KEY_END = re.compile(r"[.\[]|\Z")
_ROOT = re.compile(r"(?:\$|record|metadata)?(?:\.|(?=\[))")
_LONGEST_GUESS = 1000
_CONTAINERS = dict, list


def format_path(steps: Steps) -> str:
    parts: list[str] = []
    for step in steps:
        if isinstance(step, int):
            parts.append(f"[{step}]")
        elif _PLAIN.fullmatch(step):
            parts.append(f".{step}" if parts else step)
        else:
            parts.append(f"[{json.dumps(step, ensure_ascii=False)}]")
    return "".join(parts)


def parse_path(text: str) -> Steps:
    """The inverse of `format_path`. Raises ValueError for anything else."""
    steps: list[str | int] = []
    at = 0
    while at < len(text):
        match = _STEP.match(text, at)
        if not match or (match["key"] and bool(match["dot"]) != bool(steps)):
            raise ValueError(f"{text!r} is not a key path: see character {at + 1}")
        steps.append(match["key"] or json.loads(match["quoted"] or str(int(match["index"]))))
        at = match.end()
    return tuple(steps)


def json_pointer(steps: Steps) -> str:
    return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in steps)


def value_at(record: Any, steps: Steps) -> Any:
    value, found = nearest(record, steps)
    if not found:
        raise KeyError(format_path(steps))
    return value


def value_or_none(record: Any, steps: Steps) -> Any:
    value, found = nearest(record, steps)
    return value if found else None


def nearest(value: Any, steps: Steps) -> tuple[Any, bool]:
    """The value at `steps` or else the last on the way there, and whether it is the one asked for."""
    for step in steps:
        if not _has(value, step):
            return value, False
        value = value[step]
    return value, True


def is_under(steps: Steps, field: str) -> bool:
    """Whether the path passes through `field`: a key, or keys with dots between. Case and list numbers don't count."""
    return (
        f".{field}.".casefold() in f".{'.'.join(step for step in steps if isinstance(step, str))}.".casefold()
    )


def leaves(record: Any) -> Iterator[tuple[Steps, Any]]:
    """Every value that holds no other, in the record's order. Empty lists and objects count."""
    stack: list[tuple[Steps, Iterator[Any]]] = [((), members(record))]
    while stack:
        above, rest = stack[-1]
        for step, value in rest:
            if isinstance(value, _CONTAINERS) and value:
                stack.append(((*above, step), members(value)))
                break
            yield (*above, step), value
        else:
            stack.pop()


def objects(record: Any) -> Iterator[tuple[Steps, dict[str, Any]]]:
    """The record and every object in it, in the record's order."""
    stack: list[tuple[Steps, Any]] = [((), record)]
    while stack:
        steps, node = stack.pop()
        if isinstance(node, dict):
            yield steps, node
        stack += [((*steps, key), child) for key, child in members(node) if isinstance(child, _CONTAINERS)][
            ::-1
        ]


def members(value: Any) -> Iterator[tuple[Any, Any]]:
    """The keys or numbers of an object or a list, each with its value. Anything else has none."""
    return (
        iter(value.items())
        if isinstance(value, dict)
        else enumerate(value if isinstance(value, list) else ())
    )


def resolve(record: Any, text: str) -> Steps | None:
    """The existing field that a model means by `text`; None if there is none, or more than one."""
    try:
        steps = parse_path(text)
        value_at(record, steps)
    except (ValueError, KeyError):
        pass
    else:
        return steps or None
    text = text.strip().strip("`")
    if not text or len(text) > _LONGEST_GUESS:
        return None
    spellings = _spellings(text)
    for starts in ([((), record)], _wrappers(record)):
        found: set[Steps] = set()
        for above, node in starts:
            matches = next(filter(None, (_matches(node, spelling) for spelling in spellings)), [])
            found.update((*above, *match) for match in matches)
        if found:
            return found.pop() if len(found) == 1 else None
    return None


def _has(node: Any, step: str | int) -> bool:
    if isinstance(node, list):
        return isinstance(step, int) and 0 <= step < len(node)
    return isinstance(node, dict) and step in node


def _spellings(text: str) -> list[str]:
    """What `text` may stand for, the most literal first."""
    spellings = [text]
    if root := _ROOT.match(text):
        spellings.append(text[root.end() :])
    if "/" in text:
        pointer = text.removeprefix("#").removeprefix("/").split("/")
        spellings.append(format_path(tuple(key.replace("~1", "/").replace("~0", "~") for key in pointer)))
    return [spelling for spelling in spellings if spelling]


def _wrappers(record: Any) -> Iterator[tuple[Steps, Any]]:
    """Nested objects. Not those in lists: a path with no index can't say which item it means."""
    stack: list[tuple[Steps, Any]] = [((), record)] if isinstance(record, dict) else []
    while stack:
        steps, node = stack.pop()
        inner = [((*steps, key), value) for key, value in node.items() if isinstance(value, dict)]
        yield from inner
        stack.extend(inner)


def _matches(root: Any, text: str) -> list[Steps]:
    """Every way to walk `text` through `root`. The record's keys decide where a key ends."""
    found = []
    stack: list[tuple[Steps, Any, int]] = [((), root, 0)]
    while stack:
        steps, node, at = stack.pop()
        if at == len(text):
            found.append(steps)
            continue
        if steps and text[at] == ".":
            at += 1
        names = _names_at(text, at)
        for name in names.keys() & node.keys() if isinstance(node, dict) else names:
            step = int(name) if isinstance(node, list) and name.isdecimal() else name
            if _has(node, step):
                stack += (((*steps, step), node[step], end) for end in names[name])
    return found


@lru_cache(maxsize=16)  # One path is tried in each of a record's objects.
def _names_at(text: str, at: int) -> dict[str, list[int]]:
    """Each key that may start at `at`, and where it would end."""
    names = {text[at : end.start()]: [end.start()] for end in _KEY_END.finditer(text, at + 1)}
    if (enclosed := _LOOSE_STEP.match(text, at)) and _KEY_END.match(text, enclosed.end()):
        names.setdefault(enclosed[enclosed.lastindex or 0], []).append(enclosed.end())
    return names
