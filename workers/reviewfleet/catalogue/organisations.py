"""The publishers of a catalogue, and which of their names stand for one organisation."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, Self

from pydantic import BaseModel

from reviewfleet.records.concepts import Described
from reviewfleet.records.concepts.routes import items
from reviewfleet.records.concepts.values import as_read, texts_at

LONGEST_NAME = 200
_ACRONYM = re.compile(r"(?P<name>.+?) ?\((?P<short>[A-Z][\w&.-]*[A-Z]\w?)\)")
_WORD = re.compile(r"\w+")
_SPACE = re.compile(r"(?<!\d) | (?!\d)")
_LEGAL_FORMS = frozenset(["inc", "ltd", "llc", "gmbh", "plc"])
_LINKING = frozenset(["of", "for"])
_IDLE = {"the", "and", *_LINKING, *_LEGAL_FORMS}
_SLIP_IN = 6  # Letters. Shorter words that are a letter apart are too often two names.


class Usual(NamedTuple):
    name: str
    is_certain: bool  # If not, the two are only a slip or a preposition apart, or one is the other's acronym.


class Organisations(BaseModel):
    counts: dict[str, int] = {}  # Records, by the name as it reads. The commonest come first.
    named: dict[str, str] = {}  # By IRI, since a graph spells a name out only once.

    @classmethod
    def of(cls, records: Sequence[Described]) -> Self:
        counts = Counter(
            name
            for each in records
            for name in dict.fromkeys(as_read(value.text) for value in each.values("publisher"))
            if len(name) <= LONGEST_NAME
        )
        nodes = (
            node
            for each in records
            for _, node in (items(each.places("publisher")) if each.knows("title") else [((), each.record)])
        )
        named = {
            node["@id"]: as_read(texts[0].text)
            for node in nodes
            if isinstance(node, dict) and isinstance(node.get("@id"), str) and (texts := texts_at((), node))
        }
        ranked = sorted(counts.items(), key=lambda each: (-each[1], -len(each[0]), each[0]))
        return cls(counts=dict(ranked), named={iri: name for iri, name in named.items() if name != iri})

    def publisher_of(self, record: Described) -> str:
        """Under its usual name, or "" if the record names none."""
        name = record.text("publisher")
        name = self.named.get(name, name)
        return usual.name if (usual := self.usual.get(name)) and usual.is_certain else name

    @cached_property
    def usual(self) -> dict[str, Usual]:
        """For each name that is another way to write a commoner one."""
        first: dict[tuple[str, ...], str] = {}
        by_letters: dict[str, str] = {}
        found: dict[str, Usual] = {}
        for name in self.counts:
            if (" " in name or "/" not in name) and (words := _words(name)):
                usual = first[words] = by_letters.setdefault(_SPACE.sub("", " ".join(words)), name)
                if usual != name and not (
                    _acronyms_differ(name, usual) or _differ_in(_LEGAL_FORMS, name, usual)
                ):
                    # One country has a Department of Transport, and its neighbour a Department for Transport.
                    found[name] = Usual(usual, not _differ_in(_LINKING, name, usual))
        guesses = {name: Usual(other, False) for name, other in (*self._slips(first), *self._acronyms(first))}
        return guesses | found

    def _slips(self, first: dict[tuple[str, ...], str]) -> Iterator[tuple[str, str]]:
        """Names with a lost letter, or two letters swapped. A changed one may make Iceland of Ireland."""
        for words, name in first.items():
            for at, word in enumerate(words):
                for slip in _slips_of(word) if _SLIP_IN <= len(word) < 30 else ():
                    if other := first.get((*words[:at], slip, *words[at + 1 :])):
                        rare, common = sorted((name, other), key=self.counts.__getitem__)
                        if self.counts[common] > self.counts[rare]:
                            yield rare, common

    def _acronyms(self, first: dict[tuple[str, ...], str]) -> Iterator[tuple[str, str]]:
        """Only where some record spells the acronym out, and in one way."""
        spelt = defaultdict(set)
        for name in self.counts:
            if both := _ACRONYM.fullmatch(name):
                spelt[both["short"]].add(first.get(_words(name), name))
        for short, (name, *others) in spelt.items():
            if short in self.counts and not others and _abbreviates(short, name):
                yield (short, name) if self.counts[name] >= self.counts[short] else (name, short)


def _words(name: str) -> tuple[str, ...]:
    if (both := _ACRONYM.fullmatch(name)) and _abbreviates(both["short"], both["name"]):
        name = both["name"]
    letters = (each for each in unicodedata.normalize("NFKD", name) if not unicodedata.combining(each))
    words = _WORD.findall(re.sub(r"['’]|(?<=\b\w)\.", "", "".join(letters)).casefold())
    return tuple(word for word in words if word not in _IDLE)


def _abbreviates(short: str, name: str) -> bool:
    """In "Health Board (UK)", the brackets say which board it is."""
    letters = iter(name.lower())
    return short[0].lower() == name.removeprefix("The ")[0].lower() and all(
        each in letters for each in short.lower() if each.isalpha()
    )


def _acronyms_differ(one: str, other: str) -> bool:
    return len({both["short"].lower() for name in (one, other) if (both := _ACRONYM.fullmatch(name))}) > 1


def _differ_in(words: frozenset[str], one: str, other: str) -> bool:
    """Whether each name has some of the words, and not the same ones."""
    mine, theirs = (
        words.intersection(_WORD.findall(name.casefold().replace(".", ""))) for name in (one, other)
    )
    return bool(mine - theirs and theirs - mine)


def _slips_of(word: str) -> set[str]:
    lost = {word[:at] + word[at + 1 :] for at in range(1, len(word) - 1) if word[at].isalpha()}
    swapped = {word[:at] + word[at + 1] + word[at] + word[at + 2 :] for at in range(1, len(word) - 1)}
    return (lost | swapped) - {word} if word[:3].isalpha() else set()
