"""Records from Turtle, and the smallest edit that gives one of their values new text."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, BinaryIO

from reviewfleet.errors import InputError
from reviewfleet.records.encoding import Encoding
from reviewfleet.records.formats import Change, LineError, whole
from reviewfleet.records.formats.envelopes import EMPTY
from reviewfleet.records.formats.splicing import Original, Splice, assignments, checked, respelled
from reviewfleet.records.formats.strings import escaped, quotes_of
from reviewfleet.records.formats.triples import SHARED, Description, Graph, Literal, label
from reviewfleet.records.formats.turtle.parser import ESCAPES, Parser, Term
from reviewfleet.records.formats.written import Lines, Written
from reviewfleet.records.limits import MAX_RECORD_BYTES
from reviewfleet.records.paths import Steps
from reviewfleet.records.record import Entries, Source, bad_record, record_at

_NEW_STRUCTURE = "only texts and addresses can be changed in Turtle, not statements added or removed"
_NOT_IN_IRI = re.compile(r'[\x00-\x20<>"{}|^`\\]')
_TAG = re.compile(r"[A-Za-z]+(?:-[A-Za-z0-9]+)*")


def read(stream: BinaryIO, name: str, encoding: Encoding) -> Entries:
    file = Original(whole(stream), encoding)
    graph, errors = _parsed(file)
    if not (records := graph.records()):
        raise InputError(EMPTY)
    lines = Lines(file.text)
    for index, (start, fields) in enumerate(records):
        entry = record_at(Source(name, lines.at(start), (index,)), _to_json(fields))
        yield replace(entry, label=label(fields, _to_json) or entry.label)
    yield from (bad_record(Source(name, error.line), str(error)) for error in errors)
    if page := graph.page(Source(name), _to_json):
        yield page


def rewrite(original: bytes, name: str, encoding: Encoding, changes: Sequence[Change]) -> bytes:
    file = Original(original, encoding)
    graph, errors = _parsed(file)
    tree = [record.fields for record in graph.records()]
    splices: set[Splice] = set()
    for change in changes:
        try:
            node, missing = _nearest(tree, (*change.source.steps, *change.steps))
            if missing:
                raise InputError(f"the record has no such field; {_NEW_STRUCTURE}")
            for below, value in assignments((), _to_json(node), checked(change.value)):
                term, missing = _nearest(node, below)
                if missing or not isinstance(term, Term) or not isinstance(value, str | int | float):
                    raise InputError(_NEW_STRUCTURE)
                text = value if isinstance(value, str) else json.dumps(value)
                splices.add((term.start, term.end, _written(file, term, text)))
        except InputError as error:
            raise change.refusal(error) from None
    result = file.spliced(splices)
    if len(_parsed(Original(result, encoding))[1]) > len(errors):
        raise InputError(f"{name}: these changes would break a statement; edit it by hand")
    return result


def _parsed(file: Original) -> tuple[Graph, list[LineError]]:
    """A broken statement is left out if there are datasets to read without it."""
    if len(file.text) > MAX_RECORD_BYTES:
        raise InputError(f"a Turtle file can't be larger than {MAX_RECORD_BYTES // 2**20} MB; split it")
    nodes, errors = Parser(file.text).nodes()
    graph = Graph(nodes, lambda term: term._replace(pinned=True))
    if errors and not graph.datasets:
        raise errors[0]
    return graph, errors


def _to_json(node: Any) -> Any:
    if isinstance(node, dict):
        return {key: _to_json(item) for key, item in node.items()}
    if isinstance(node, list):
        return [_to_json(item) for item in node]
    return node.value if isinstance(node, Term) else node


def _nearest(node: Any, steps: Steps) -> tuple[Any, bool]:
    """What is at `steps` or last on the way there, and whether it is only on the way."""
    for step in steps:
        if step not in (node if isinstance(node, dict) else range(len(node) * isinstance(node, list))):
            return node, True
        node = node[step]
    return node, False


def _written(file: Original, term: Term, value: str) -> str:
    raw = file.text[term.start : term.end]
    if term.pinned:
        raise InputError(SHARED)
    if term.kind == "tag":
        if not _TAG.fullmatch(value):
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


class Layout:
    def __init__(self, original: bytes, name: str, encoding: Encoding) -> None:
        file = Original(original, encoding)
        self.text = file.text
        self._records: dict[Steps, Description] = {
            (at,): each for at, each in enumerate(_parsed(file)[0].records())
        }

    def find(self, source: Source, record: dict[str, Any], steps: Steps) -> Written:
        start, fields = self._records[source.steps]
        node = _nearest(fields, steps)[0]
        if node is fields:
            return Written(start, start + 1)
        while node and not isinstance(node, Term):  # Several values are placed at the first.
            node = node[0] if isinstance(node, list) else node.get("#text") or next(iter(node.values()))
        if not node:
            return Written(start, start + 1)
        if node.kind not in ("string", "iri"):
            return Written(node.start, node.end)
        size = len(quotes_of(self.text[node.start : node.end]))
        return Written(node.start + size, node.end - size, ESCAPES)
