"""All that a draft may be made from. It holds no withheld field, and no text that gives orders."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from reviewfleet.agents.withheld import Withheld
from reviewfleet.checks.instructions import addresses_reviewer
from reviewfleet.checks.rule import Context
from reviewfleet.records.concepts import Described
from reviewfleet.records.concepts.values import as_read, says_nothing
from reviewfleet.records.paths import Steps, format_path, leaves

RECORD = "record"
MAX_RECORD, MAX_TEXT = 12_000, 3_000  # Characters.
MAX_PAGES = 2
_FIRST = ("title", "description", "keywords", "themes", "place", "period", "publisher")
_DETAILS = re.compile(r"[\w.+'-]{1,80}@[\w-]+(?:\.[\w-]+)+|\+\d{1,3}(?:[ ()-]+\d{1,8}){2,6}")
_STAMP = re.compile(r"created|modified|updated|issued|published|date_?stamp|last_?update", re.I)
_SHORTEST_SECRET, _MOST_SECRETS = 5, 200
_CONTEXT = Context()

Kind = Literal["record", "sibling", "page"]


class Passage(NamedTuple):
    text: str
    where: str  # A field's path, a sibling's title, or a page's address.
    is_housekeeping: bool = False  # It says when the record was made or changed, and not what it covers.


@dataclass
class Source:
    kind: Kind
    shown: Any  # JSON, as the model reads it.
    passages: list[Passage] = field(default_factory=list)


def gives_orders(text: str) -> bool:
    return any(addresses_reviewer.find({"text": text}, _CONTEXT))


def record_source(described: Described) -> Source:
    """`described` is as models may see it. Of a large record, its concepts and its outermost fields are kept."""
    first = {each.steps for concept in _FIRST for each in described.values(concept)[:50]}
    dates = {each.steps for concept in ("issued", "modified") for each in described.values(concept)}
    every = [
        (steps, str(value)) for steps, value in leaves(described.record) if type(value) in (str, int, float)
    ]

    def rank(steps: Steps) -> tuple[bool, int, int]:
        return (
            steps not in first,
            max((step for step in steps if isinstance(step, int)), default=0),
            len(steps),
        )

    kept: dict[Steps, str] = {}
    room = MAX_RECORD
    for steps, whole in sorted(every, key=lambda each: rank(each[0])):
        if room <= 0:
            break
        text = as_read(whole)
        if not says_nothing(text) and not any(gives_orders(str(each)) for each in (whole, *steps)):
            kept[steps] = text if len(text) <= MAX_TEXT else f"{text[:MAX_TEXT]}…"
            room -= len(kept[steps]) + len(str(steps[-1])) + 8
    ordered = [(steps, kept[steps]) for steps, _ in every if steps in kept]
    passages = [
        Passage(text, format_path(steps), steps in dates or _is_stamp(steps)) for steps, text in ordered
    ]
    return Source("record", _nested(ordered), passages)


def _is_stamp(steps: Steps) -> bool:
    return any(_STAMP.search(step) for step in steps if isinstance(step, str))


def _nested(fields: list[tuple[Steps, str]]) -> dict[str, Any]:
    root: dict[Any, Any] = {}
    for steps, text in fields:
        node = root
        for step in steps[:-1]:
            node = node.setdefault(step, {})
        node[steps[-1]] = text

    def closed_up(node: Any) -> Any:
        if not isinstance(node, dict):
            return node
        inner = {key: closed_up(value) for key, value in node.items()}
        return list(inner.values()) if isinstance(next(iter(node), ""), int) else inner

    return dict(closed_up(root))


def sibling_source(sibling: dict[str, list[str]], concepts: Iterable[str]) -> Source:
    own = {name: sibling[name] for name in dict.fromkeys(("title", *concepts)) if name in sibling}
    texts = {name: "; ".join(each) for name, each in own.items()}
    return Source("sibling", texts, [Passage(text, texts["title"]) for text in texts.values()])


class Screen:
    """A record's page often shows what was withheld from the record, such as its maintainer."""

    def __init__(self, record: dict[str, Any], shown: dict[str, Any], withheld: Withheld) -> None:
        said = {value for _, value in leaves(shown) if isinstance(value, str)}
        secrets = {
            value.strip() for _, value in leaves(record) if isinstance(value, str) and value not in said
        }
        longest = sorted(
            (each for each in secrets if len(each) >= _SHORTEST_SECRET), key=lambda each: (-len(each), each)
        )
        patterns = [r"\s+".join(map(re.escape, each[:200].split())) for each in longest[:_MOST_SECRETS]]
        patterns += [_DETAILS.pattern] * withheld.covers(("contacts",))
        self._hidden = re.compile("|".join(patterns) or "(?!)", re.I)

    def page_source(self, address: str, **texts: str) -> Iterator[Source]:
        """A page that gives orders anywhere is left out whole."""
        if not any(map(gives_orders, texts.values())):
            own = {name: self._hidden.sub("…", text) for name, text in texts.items() if text}
            if own:
                yield Source(
                    "page", {"url": address} | own, [Passage(text, address) for text in own.values()]
                )
