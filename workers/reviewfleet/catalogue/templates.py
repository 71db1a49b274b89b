"""How a catalogue writes a concept: the objects around its text, learnt from the records that fill it."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from operator import not_
from typing import Any, NamedTuple

from pydantic import BaseModel, Field

from reviewfleet.catalogue.periods import Period, pattern_of, written
from reviewfleet.records.concepts import Described, Value
from reviewfleet.records.concepts.routes import plain
from reviewfleet.records.paths import Steps, leaves, value_at
from reviewfleet.records.vocabularies.languages import languages

SLOT = "{text}"
LISTS = ("keywords", "themes")
_SAMPLE = 200
_SEPARATED = 0.2  # The share of the texts that must hold a sign, for it to be what joins their values.
# Beside a text, only these keys are copied. They say what kind of thing it is, and never which one.
_KIND = re.compile(r"\w*type|typename|typeclass|multiple|key|lang(?:uage)?|codelist")
_VOCABULARY = re.compile(
    r"vocab\w*|\w*scheme(?:uri)?"
)  # True of a theme from the list, but not of a keyword.
_LANGUAGE = re.compile(r"lang(?:uage)?")
_NO_NAME = re.compile(r"[{\[]|[A-Z]+ ?\(|[\d\W]+$")  # A geometry, or coordinates.


class Template(BaseModel):
    """A record that has nothing but the concept, with a mark in place of each text."""

    skeleton: dict[str, Any]
    steps: list[str | int]  # To its first mark.
    repeats: int | None = None  # Which of the steps leads into the list that has an item for each value.
    separator: str = Field(default="", exclude_if=not_)  # Between the values, if they share a text.

    @property
    def takes_several(self) -> bool:
        return self.repeats is not None or bool(self.separator)

    def cast(self, values: Sequence[str], language: str, beside: dict[str, dict[str, str]]) -> dict[str, Any]:
        """`beside` has what else names a value, such as a group's `name` beside its `title`."""
        values = [self.separator.join(values)] if self.separator else values

        def build(node: Any, depth: int, value: str) -> Any:
            if node == SLOT:
                return value
            if isinstance(node, list):
                return [
                    build(node[0], depth + 1, each) for each in (values if depth == self.repeats else [value])
                ]
            if not isinstance(node, dict):
                return node
            built = {key: build(each, depth + 1, value) for key, each in node.items()}
            is_holder = depth == len(self.steps) - 1
            return _in_language(built, language) | (beside.get(value, {}) if is_holder and depth else {})

        return dict(build(self.skeleton, 0, values[0]))

    def cast_period(self, period: Period) -> dict[str, Any] | None:
        """None if the catalogue's way of writing can't say it."""

        def build(node: Any) -> Any:
            if isinstance(node, dict):
                return {key: built for key, each in node.items() if (built := build(each)) is not None}
            if isinstance(node, list):
                return list(map(build, node))
            return written(node, period) if isinstance(node, str) else node

        try:
            return dict(build(self.skeleton))
        except ValueError:
            return None


def plain_template(steps: Steps, *, is_list: bool = False, separator: str = "", mark: Any = SLOT) -> Template:
    """For a catalogue that has no example."""
    own = [0 if isinstance(step, int) else step for step in (*steps, *[0] * is_list)]
    skeleton: Any = mark
    for step in reversed(own):
        skeleton = [skeleton] if isinstance(step, int) else {step: skeleton}
    return Template(
        skeleton=skeleton, steps=own, repeats=len(steps) if is_list else None, separator=separator
    )


class _Example(NamedTuple):
    record: Described
    values: list[Value]
    marks: tuple[tuple[Steps, str], ...]


def learn(concept: str, records: Sequence[Described]) -> Template | None:
    """The commonest way. None if no record has the concept as text, as when each place is a box."""
    ways = defaultdict[object, list[_Example]](list)
    for record in records[:: len(records) // _SAMPLE + 1]:
        if (values := record.values(concept)) and (marks := _marks(concept, values)):
            ways[tuple((_erased(steps), mark) for steps, mark in marks)].append(
                _Example(record, values, marks)
            )
    if not ways:
        return None
    # In XML one keyword is no list, and a period may lack its end. Those say less about the form.
    examples = max(ways.values(), key=lambda own: len(own) * (4 if _is_full(concept, own) else 1))
    first = examples[0].marks
    repeats = _repeats(concept, examples) if concept in LISTS else None
    return Template(
        skeleton=_skeleton(concept, examples, list(first), 0),
        steps=list(_erased(first[0][0])),
        repeats=repeats,
        separator=_separator(concept, examples) if concept in LISTS and repeats is None else "",
    )


def _marks(concept: str, values: list[Value]) -> tuple[tuple[Steps, str], ...]:
    if concept == "period":
        return tuple(pattern_of([(each.steps, each.text) for each in values]))
    named = (each for each in values if concept != "place" or not _NO_NAME.match(each.text))
    return tuple((each.steps, SLOT) for each in named)[:1]


def _is_full(concept: str, examples: list[_Example]) -> bool:
    if concept == "period":
        return any("{end" in mark for _, mark in examples[0].marks)
    return concept in LISTS and any(len(each.values) > 1 for each in examples)


def _erased(steps: Steps) -> Steps:
    return tuple(0 if isinstance(step, int) else step for step in steps)


def _skeleton(concept: str, examples: list[_Example], marks: list[tuple[Steps, str]], depth: int) -> Any:
    if len(marks[0][0]) == depth:
        return marks[0][1]
    below = defaultdict(list)
    for steps, mark in marks:
        below[steps[depth]].append((steps, mark))
    built = {step: _skeleton(concept, examples, own, depth + 1) for step, own in below.items()}
    if isinstance(marks[0][0][depth], int):
        return list(built.values())
    at = examples[0].marks.index(marks[0])
    nodes = [value_at(each.record.record, each.marks[at][0][:depth]) for each in examples]
    return {
        key: built.get(key, value)
        for key, value in nodes[0].items()
        if key in built or (depth and _is_constant(concept, key, nodes))
    }


def _is_constant(concept: str, key: str, nodes: list[dict[str, Any]]) -> bool:
    name, value = plain(key), nodes[0][key]
    if not isinstance(value, str | bool) or not (
        _KIND.fullmatch(name) or (concept == "themes" and _VOCABULARY.fullmatch(name))
    ):
        return False
    return bool(_LANGUAGE.fullmatch(name)) or 2 * sum(each.get(key) == value for each in nodes) > len(nodes)


def _repeats(concept: str, examples: list[_Example]) -> int | None:
    """Where two values' paths part, or else the last list inside the concept's own key."""
    partings = Counter(
        next(
            at for at, (one, other) in enumerate(zip(first.steps, second.steps, strict=True)) if one != other
        )
        for first, second in (each.values[:2] for each in examples if len(each.values) > 1)
        if _erased(first.steps) == _erased(second.steps) and first.steps != second.steps
    )
    if partings:
        return partings.most_common(1)[0][0]
    record, steps = examples[0].record, examples[0].marks[0][0]
    inside = min(len(place) for place, _ in record.places(concept) if steps[: len(place)] == place)
    return max((at for at in range(inside, len(steps)) if isinstance(steps[at], int)), default=None)


def _separator(concept: str, examples: list[_Example]) -> str:
    texts = [each.values[0].text for each in examples]
    for sign in ";|,":
        joined = [each for each in texts if sign in each]
        pieces = {piece.strip() for each in texts for piece in each.split(sign)}
        # A theme may have a comma in its name. Then cutting it there makes no fewer themes.
        if len(joined) >= _SEPARATED * len(texts) and (
            concept == "keywords" or sign != "," or len(pieces) <= len(set(texts))
        ):
            return sign + " " * (2 * sum(f"{sign} " in each for each in joined) >= len(joined))
    is_wrapped = len(examples[0].marks[0][0]) > 1 and not isinstance(examples[0].marks[0][0][-2], int)
    return ", " if concept == "keywords" and not is_wrapped else ""


def _in_language(node: dict[str, Any], language: str) -> dict[str, Any]:
    """A tag, or the key of a map of languages, is the draft's own and not the sibling's."""

    def own(tag: str) -> str:
        is_same = not language or languages().term(tag.partition("-")[0]) is languages().term(language)
        return tag if is_same else language

    if len(node) == 1 and re.fullmatch(r"(?!id)[a-z]{2}", key := next(iter(node))) and languages().term(key):
        return {own(key): node[key]}
    return {
        key: own(value) if isinstance(value, str) and _LANGUAGE.fullmatch(plain(key)) else value
        for key, value in node.items()
    }


def wrapped_like(example: Any) -> Any:
    """The skeleton of a text that is wrapped as the `example` is, which holds just one."""
    texts = [steps for steps, _ in leaves([example]) if not _KIND.fullmatch(plain(str(steps[-1])))]
    if not isinstance(example, dict) or len(texts) != 1 or len(texts[0]) != 2:
        return SLOT
    return example | {str(texts[0][1]): SLOT}
