"""New statements in Turtle, laid out like those beside them."""

import re
from collections import Counter
from functools import cached_property
from typing import Any

from reviewfleet.records.formats.new_statements import Conventions, Said, Text, Thing
from reviewfleet.records.formats.properties import PREFIXES, split
from reviewfleet.records.formats.splicing import Original, escaped, indent_at
from reviewfleet.records.formats.triples import Description, NodeFields
from reviewfleet.records.formats.turtle.parser import Term, tokens
from reviewfleet.records.text import Splice

_DIRECTIVE = re.compile(r"(?<![^\r\n])[ \t]*(@?prefix)\s+([^\s:]*):\s*<([^<>]*)>([ \t]*\.)?", re.IGNORECASE)
_LOCAL = re.compile(r"[A-Za-z][\w-]*", re.ASCII)
_REST_OF_LINE = re.compile(r"[ \t]*(?:#[^\r\n]*)?(?=[\r\n])|")
_COMMENT = re.compile(r"[ \t.,;\]]*#")


class TurtleAdder:
    def __init__(self, file: Original, records: list[Description]) -> None:
        self._file, self._text, self._records = file, file.text, records
        self._added: dict[int, list[Said]] = {}  # By where their subject starts.
        self._splices: list[Splice] = []
        self._declared: dict[str, str] = {}  # New prefixes, by namespace.

    def add(self, subject: NodeFields, key: str, value: Any) -> None:
        said = self._conventions.said(subject.nodes, key, value)
        added = self._added.setdefault(subject.nodes[-1].place, [])
        if same := next((each for each in added if each.predicate == said.predicate), None):
            same.values.extend(said.values)
        else:
            added.append(said)

    def fill(self, subject: NodeFields, key: str, text: Term, value: Any) -> None:
        """In place of a text."""
        values = self._conventions.said(subject.nodes, key, value).values
        self._splices.append((text.start, text.end, ", ".join(map(self._value, values))))

    def becomes_link(self, subject: NodeFields, key: str, text: Term, value: Any) -> bool:
        return self._conventions.becomes_link(subject.nodes, key, text.value, value)

    def splices(self) -> list[Splice]:
        made = [self._statements(start, said) for start, said in self._added.items()]
        made += self._splices  # Writing those can add to these.
        if not self._declared:
            return made
        last = self._directives[-1]
        at = self._line_end(last.end())
        lines = (
            f"{self._file.newline}{last[1]} {prefix}: <{namespace}>{last[4] or ''}"
            for namespace, prefix in self._declared.items()
        )
        return [*made, (at, at, "".join(lines))]

    def _statements(self, start: int, added: list[Said]) -> Splice:
        own, newline = self._tokens_of(start), self._file.newline
        ends = [at for at, token in enumerate(own[:-1]) if token.value == ";"]
        # The first property comes after the subject, which is one token or a pair of brackets.
        last = own[min(ends[-1] + 1 if ends else 1 + (own[1].value == "]"), len(own) - 1)]
        indent = indent_at(self._text, last.start)
        gap = " " if indent is None else newline + indent
        semicolon = ";" if ends and self._text[own[ends[-1]].start - 1] not in " \t" else " ;"
        written = [self._said(each) for each in added]
        if own[-1].value == ";":
            at = self._line_end(own[-1].end) if indent is not None else own[-1].end
            return at, at, "".join(gap + each + semicolon for each in written)
        known = {self._text[own[at + 1].start : own[at + 1].end] for at in ends}
        if (
            ends
            and _COMMENT.match(self._text, own[-1].end)
            and not any(each.partition(" ")[0] in known for each in written)
        ):  # The comment stays with the statement that it is about.
            return last.start, last.start, "".join(each + semicolon + gap for each in written)
        return own[-1].end, own[-1].end, "".join(semicolon + gap + each for each in written)

    def _tokens_of(self, start: int) -> list[Term]:
        """A subject and its statements, without what closes them, or the inside of their own brackets."""
        own: list[Term] = []
        depth = 0
        for token in tokens(self._text, start):
            mark = token.value if token.kind == "mark" else ""
            is_bare = len(own) == 1 and own[0].value == "[" and mark == "]"
            depth -= mark in ("]", ")") and not is_bare
            if depth < 0 or (mark == "." and not depth):
                break
            if not depth:
                own.append(token)
            depth += mark in ("[", "(") and len(own) > 1
        return own

    def _said(self, said: Said) -> str:
        return f"{self._name(said.predicate)} {', '.join(map(self._value, said.values))}"

    def _value(self, value: Text | Thing) -> str:
        if isinstance(value, Text):
            quotes = self._quote * (3 if "\n" in value.text else 1)
            text = quotes + "".join(escaped(self._file, quotes, char) for char in value.text) + quotes
            tag = f"@{value.language}" if value.language else ""
            return text + (f"^^{self._name(value.datatype)}" if value.datatype else tag)
        said = " ; ".join(
            [*([f"a {self._name(value.kind)}"] if value.kind else []), *map(self._said, value.said)]
        )
        if not value.address:
            return f"[ {said} ]"
        if said:  # Only a blank node can be described in brackets.
            newline, end = self._file.newline, len(self._text)
            ended = self._text.endswith(("\n", "\r"))
            line = f"{self._address(value.address)} {said} ."
            self._splices.append((end, end, newline + line + newline * ended))
        return self._address(value.address)

    def _address(self, iri: str) -> str:
        return "<" + "".join(escaped(self._file, ">", char) for char in iri) + ">"

    def _name(self, iri: str) -> str:
        namespace, local = split(iri)
        prefix = self._prefixes.get(namespace, self._declared.get(namespace))
        usual = PREFIXES.get(namespace)
        if prefix is None and self._directives and usual and usual not in self._taken:
            prefix = self._declared[namespace] = usual
        return f"{prefix}:{local}" if prefix is not None and _LOCAL.fullmatch(local) else self._address(iri)

    def _line_end(self, at: int) -> int:
        rest = _REST_OF_LINE.match(self._text, at)
        return rest.end() if rest else at

    @cached_property
    def _conventions(self) -> Conventions:
        return Conventions(record.fields for record in self._records)

    @cached_property
    def _directives(self) -> list[re.Match[str]]:
        """Those above the first statement, which hold for all."""
        first = 0
        previous = ""
        for token in tokens(self._text, 0):
            word = token.value.lower().removeprefix("@")
            is_inside = previous in ("prefix", "base") or (previous.endswith(":") and token.kind == "iri")
            if not (is_inside or word in ("prefix", "base", ".")):
                break
            first, previous = token.end, word
        return list(_DIRECTIVE.finditer(self._text, 0, first))

    @cached_property
    def _taken(self) -> dict[str, set[str]]:
        """Each prefix, with all that it stands for anywhere in the file."""
        taken: dict[str, set[str]] = {}
        for each in _DIRECTIVE.finditer(self._text):
            taken.setdefault(each[2], set()).add(each[3])
        return taken

    @cached_property
    def _prefixes(self) -> dict[str, str]:
        return {each[3]: each[2] for each in self._directives if len(self._taken[each[2]]) == 1}

    @cached_property
    def _quote(self) -> str:
        quotes = Counter(token.value[0] for token in tokens(self._text[:20_000], 0) if token.kind == "string")
        return "'" if quotes["'"] > quotes['"'] else '"'
