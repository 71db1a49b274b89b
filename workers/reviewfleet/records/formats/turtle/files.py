"""Records from Turtle, and the smallest edit that gives one of their values new text."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from reviewfleet.errors import InputError
from reviewfleet.records.additions import is_empty
from reviewfleet.records.formats.new_statements import LANGUAGE
from reviewfleet.records.formats.placing import graphs_of
from reviewfleet.records.formats.record_file import EMPTY, Change, RecordFile
from reviewfleet.records.formats.splicing import Original, escaped, growth, quotes_of, respelled
from reviewfleet.records.formats.triples import SHARED, Graph, Literal, NodeFields, label
from reviewfleet.records.formats.turtle.adding import TurtleAdder
from reviewfleet.records.formats.turtle.parser import ESCAPES, Parser, Term
from reviewfleet.records.formats.written import Lines, Written
from reviewfleet.records.paths import Steps, nearest, value_at, value_or_none
from reviewfleet.records.record import Entries, Source, bad_record, record_at
from reviewfleet.records.text import Splice

_REMOVAL = "a statement can't be removed from Turtle, or given another kind of value; edit it by hand"
_NOT_IN_IRI = re.compile(r'[\x00-\x20<>"{}|^`\\]')
_SUFFIX = re.compile(r"\s*[@^]")


class TurtleFile(RecordFile):
    repeats = True

    def parse(self) -> None:
        self.refuse_large("Turtle")
        nodes, self._errors = Parser(self.text).nodes()
        self._graph = Graph(nodes, lambda term: term._replace(pinned=True))
        # A broken statement is left out if there are datasets to read without it.
        if self._errors and not self._graph.datasets:
            raise self._errors[0]
        self._records = self._graph.records()

    def entries(self) -> Entries:
        if not self._records:
            raise InputError(EMPTY)
        lines, graphs = Lines(self.text), graphs_of((each.fields for each in self._records), _to_json)
        for index, (start, fields) in enumerate(self._records):
            entry = record_at(Source(self.name, lines.at(start), (index,)), _to_json(fields), graphs[index])
            yield replace(entry, label=label(fields, _to_json) or entry.label)
        yield from (bad_record(Source(self.name, error.line), str(error)) for error in self._errors)
        if page := self._graph.page(Source(self.name), _to_json):
            yield page

    def find(self, source: Source, record: dict[str, Any], steps: Steps) -> Written:
        start, fields = value_at(self._records, source.steps)
        node = nearest(fields, steps)[0]
        while node and node is not fields and not isinstance(node, Term):  # Several values are at the first.
            node = node[0] if isinstance(node, list) else node.get("#text") or next(iter(node.values()))
        if not isinstance(node, Term):
            return Written(start, start + 1)
        if node.kind not in ("string", "iri"):
            return Written(node.start, node.end)
        size = len(quotes_of(self.text[node.start : node.end]))
        return Written(node.start + size, node.end - size, ESCAPES)

    def corrected(self, changes: Sequence[Change]) -> bytes:
        tree = [record.fields for record in self._records]
        splices, adder = set[Splice](), TurtleAdder(self.original, self._records)
        for change in changes:
            steps = (*change.source.steps, *change.steps)
            with change.attempt():
                old, found = nearest(tree, steps)
                new = change.plain_value()
                for below, value in growth(steps, _to_json(old), new) if found else [(steps, new)]:
                    splices.update(self._put(adder, tree, below, value))
        result = self.original.spliced([*splices, *adder.splices()])
        if len(self.read_back(result)._errors) > len(self._errors):
            raise InputError(f"{self.name}: these changes would break a statement; edit it by hand")
        return result

    def _put(self, adder: TurtleAdder, tree: list[Any], steps: Steps, value: Any) -> Iterator[Splice]:
        term, found = nearest(tree, steps)
        *above, key = steps[:-1] if isinstance(steps[-1], int) else steps
        subject = value_or_none(tree, tuple(above))
        is_property = isinstance(subject, NodeFields) and not str(key).startswith(("@", "#"))
        if not found:
            if not is_property:
                raise InputError("only a property can be added in Turtle, to a thing that the file describes")
            adder.add(subject, str(key), value)
            return
        if isinstance(term, dict) and isinstance(value, str) and "#text" in term and is_empty(_to_json(term)):
            term = term["#text"]
        is_plain = isinstance(term, Term) and term.kind == "string" and not _SUFFIX.match(self.text, term.end)
        if (
            is_plain
            and is_property
            and not is_empty(value)
            and (is_empty(term.value) or adder.becomes_link(subject, str(key), term, value))
        ):
            adder.fill(subject, str(key), term, value)
        elif isinstance(term, Term) and isinstance(value, str | int | float):
            text = value if isinstance(value, str) else json.dumps(value)
            yield term.start, term.end, _written(self.original, term, text)
        else:
            raise InputError(_REMOVAL)


def _to_json(node: Any) -> Any:
    if isinstance(node, dict):
        return {key: _to_json(item) for key, item in node.items()}
    if isinstance(node, list):
        return [_to_json(item) for item in node]
    return node.value if isinstance(node, Term) else node


def _written(file: Original, term: Term, value: str) -> str:
    raw = file.text[term.start : term.end]
    if term.pinned:
        raise InputError(SHARED)
    if term.kind == "tag":
        if not LANGUAGE.fullmatch(value):
            raise InputError("a language tag looks like en or pt-BR")
        return value
    if term.kind in ("iri", "name"):
        if bad := _NOT_IN_IRI.search(value):
            raise InputError(f"an address in Turtle can't hold {bad[0]!r}")
        old = raw[1:-1] if term.kind == "iri" else ""
        return f"<{respelled(old, ESCAPES, value, partial(escaped, file, '>'))}>"
    for spelling in _spellings(file, raw, value) if term.kind == "string" else [value]:
        with suppress(InputError):
            found = Parser(spelling).value(0)
            if isinstance(found, Literal) and found.text == Term(value, term.kind, 0, len(spelling)):
                return spelling
    raise InputError(f"the new value must be {'a number' if term.kind == 'number' else 'true or false'} too")


def _spellings(file: Original, raw: str, value: str) -> Iterator[str]:
    quotes = quotes_of(raw)
    spell = partial(escaped, file, quotes)
    yield quotes + respelled(raw[len(quotes) : -len(quotes)], ESCAPES, value, spell) + quotes
    # An edit can bring the quotes inside a long string together, or to its end.
    yield quotes + "".join(map(spell, value)) + quotes
