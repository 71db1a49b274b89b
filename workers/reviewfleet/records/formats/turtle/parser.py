"""Turtle as statements whose values know where they are written. RDF libraries give no such places."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import urljoin

from reviewfleet.records.formats.faults import MAX_FAULTS, LineError
from reviewfleet.records.formats.splicing import quotes_of, unescaped
from reviewfleet.records.formats.triples import Literal, Node, Statement
from reviewfleet.records.formats.written import Escapes
from reviewfleet.records.statements import RDF, TYPE, XSD
from reviewfleet.records.text import one_line_end
from reviewfleet.records.values import LONG_NAMESPACE, MAX_DEPTH, MAX_NAMESPACE, TOO_DEEP

ESCAPES = Escapes(
    re.compile(r"(?ai:\\ud[89ab]\w\w\\ud[c-f]\w\w)|\\u[0-9A-Fa-f]{4}|\\U00[0-9A-Fa-f]{6}|\\[\s\S]|\r\n?"),
    unescaped,
)
_LETTER = r"[\w\-\u00b7\u0300-\u036f\u200c\u200d\u203f\u2040\u2070-\u218f\u3001-\ud7ff\U00010000-\U000effff]"
_IN_NAME = rf"(?:{_LETTER}|[:%]|\\[^\w\s])"
_KINDS = {
    "iri": r"<[^<>\r\n]*+>",  # Spaces and the like are let through, for the checks to report.
    "string": "|".join(
        rf"{q * 3}(?:[^{q}\\]++|\\[\s\S]|{q}(?!{q * 2}))*+{q * 3}|(?!{q * 3}){q}(?:[^{q}\\\r\n]++|\\.)*+{q}"
        for q in "\"'"
    ),
    "number": r"[+-]?(?:(?:[0-9]++\.?[0-9]*+|\.[0-9]++)[eE][+-]?[0-9]+|[0-9]*+\.[0-9]+|[0-9]+)",
    "blank": rf"_:{_LETTER}(?:\.*+{_LETTER})*+",
    # A prefix is bounded, or each word of a long run would be read to the run's end in search of a colon.
    "name": rf"(?:{_LETTER}(?:\.*+{_LETTER}){{0,255}}+)?:(?:{_IN_NAME}(?:\.*+{_IN_NAME})*+)?",
    "tag": r"@[A-Za-z]+(?:--?[A-Za-z0-9]+)*",
    "word": r"\w+",
    "mark": r"\^\^|[\s\S]",
    "end": r"\Z",
}
_TOKEN = re.compile(
    r"(?:[\s\ufeff]++|#[^\r\n]*+)*+(?:"
    + "|".join(f"(?P<{kind}>{form})" for kind, form in _KINDS.items())
    + ")"
)
_NEXT_STATEMENT = re.compile(r"[\s\"'>\]]\.[ \t]*[\r\n]\s*(?<=[\r\n])(?=[<\[#@]|[\w-]*:)")


class Term(NamedTuple):
    value: str
    kind: str  # One of the kinds of token.
    start: int  # With its quotes or brackets.
    end: int
    pinned: bool = False


def tokens(text: str, at: int) -> Iterator[Term]:
    while (match := _TOKEN.match(text, at)) and (kind := match.lastgroup) and kind != "end":
        yield Term(match[kind], kind, *match.span(kind))
        at = match.end()


def _datatype(bare: Term) -> str:
    if bare.kind != "number":
        return "boolean"
    return "double" if "e" in bare.value.lower() else "decimal" if "." in bare.value else "integer"


class Parser:
    """Raises LineError. Nothing that the file refers to is fetched."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._prefixes: dict[str, str] = {}
        self._base = ""
        self.next = Term("", "", 0, 0)
        self._take()

    def nodes(self) -> tuple[list[Node], list[LineError]]:
        """The subject of each sound statement, and what is wrong with the others."""
        nodes: list[Node] = []
        errors = []
        while self.next.kind != "end":
            start = self.next.start
            try:
                nodes += self._statement()
            except LineError as error:
                errors.append(error)
                following = _NEXT_STATEMENT.search(self._text, start)
                if not following or len(errors) > MAX_FAULTS:
                    if following:
                        errors[-1] = LineError(error.line, f"{error}; nothing after it could be read")
                    break
                self.next = Term("", "", following.end(), following.end())
                self._take()
        return nodes, errors

    def _statement(self) -> list[Node]:
        if self.next.value in ("@prefix", "@base") or self.next.value.lower() in ("prefix", "base"):
            self._directive()
            return []
        start, bracketed = self.next.start, self.next.value == "["
        if self.next.kind not in ("iri", "name", "blank") and self.next.value not in ("[", "("):
            raise self._unexpected("a subject")
        subject = self.value(0)
        if not isinstance(subject, Node):
            subject = Node(start, start, None, [Statement(f"{RDF}first", "rdf:first", subject)])
        if not (bracketed and self.next.value == "."):
            self._properties(subject, 0)
        self._expect(".", "a comma, a semicolon or a full stop")
        return [subject]

    def value(self, depth: int) -> Literal | Node | list[Any]:
        token = self.next
        if depth > MAX_DEPTH:
            raise self._error(token, TOO_DEEP)
        if token.kind == "string":
            return self._literal()
        if token.kind == "number" or token.value in ("true", "false"):
            return Literal(self._take(), None, XSD + _datatype(token))
        if token.kind == "blank":
            return Node(token.start, self._take().value)
        if self._accept("["):
            node = Node(token.start, token.start)
            if self.next.value != "]":
                self._properties(node, depth + 1)
            self._expect("]", "a comma, a semicolon or ]")
            return node
        if self._accept("("):
            items = []
            while not self._accept(")"):
                items.append(self.value(depth + 1))
            return items
        name = self._iri("a value")
        return Node(token.start, name.value, name)

    def _directive(self) -> None:
        word, prefix = self._take().value, None
        if word.lower().endswith("prefix"):
            if self.next.kind != "name" or not self.next.value.endswith(":"):
                raise self._unexpected("a prefix and its colon")
            prefix = self._take().value[:-1]
        if self.next.kind != "iri":
            raise self._unexpected("an address between < and >")
        address = self._iri("an address")
        if len(iri := address.value) > MAX_NAMESPACE:
            raise self._error(address, LONG_NAMESPACE)
        if prefix is None:
            self._base = iri
        else:
            self._prefixes[prefix] = iri
        if word[0] == "@":
            self._expect(".", "a full stop")

    def _properties(self, node: Node, depth: int) -> None:
        while True:
            written = self.next.value
            predicate = TYPE if self._accept("a") else self._iri("a property").value
            node.statements.append(Statement(predicate, written.strip("<>"), self.value(depth)))
            while self._accept(","):
                node.statements.append(Statement(predicate, written.strip("<>"), self.value(depth)))
            if self.next.value != ";":
                return
            while self._accept(";"):
                pass
            if self.next.value in (".", "]"):
                return

    def _literal(self) -> Literal:
        token = self._take()
        size = len(quotes_of(token.value))
        text = Term(self._decoded(token, token.value[size:-size]), *token[1:])
        if self.next.kind == "tag":
            tag = self._take()
            return Literal(text, Term(tag.value[1:], "tag", tag.start + 1, tag.end))
        return Literal(text, None, self._iri("a datatype").value if self._accept("^^") else "")

    def _iri(self, wanted: str) -> Term:
        token = self.next
        if token.kind == "iri":
            iri = self._decoded(token, token.value[1:-1])
            if self._base and ":" not in iri.partition("/")[0]:
                with suppress(ValueError):  # urljoin drops the # that ends a namespace.
                    iri = urljoin(self._base, iri).removesuffix("#") + "#" * iri.endswith("#")
        elif token.kind == "name":
            prefix, _, local = token.value.partition(":")
            if prefix not in self._prefixes:
                problem = f"the prefix {prefix[:40]}: is not declared; add an @prefix line for it"
                raise self._invalid(token, problem)
            iri = self._prefixes[prefix] + local.replace("\\", "")
        else:
            raise self._unexpected(wanted)
        return Term(iri, *self._take()[1:])

    def _decoded(self, token: Term, raw: str) -> str:
        try:
            return ESCAPES.pattern.sub(lambda escape: unescaped(escape[0]), raw)
        except ValueError:
            raise self._invalid(token, r"this text has an unknown escape (write \ as \\)") from None

    def _take(self) -> Term:
        taken, match = self.next, _TOKEN.match(self._text, self.next.end)
        assert match and match.lastgroup  # Any character is at least a mark.
        self.next = Term(match[match.lastgroup], match.lastgroup, *match.span(match.lastgroup))
        return taken

    def _accept(self, mark: str) -> bool:
        return self.next.value == mark and bool(self._take())

    def _expect(self, mark: str, wanted: str) -> None:
        if not self._accept(mark):
            raise self._unexpected(wanted)

    def _unexpected(self, wanted: str) -> LineError:
        token = self.next
        if token.kind == "end":
            return self._invalid(token, f"it ends where {wanted} should be; is the file cut off?")
        if token.value in ('"', "'"):
            return self._invalid(
                token, "this quote is never closed (text of several lines needs three quotes)"
            )
        if self._text.startswith("```", token.start):
            return self._invalid(token, "remove the Markdown code fence (```)")
        if token.value == "{" or self._text.startswith("<<", token.start):
            return self._error(token, "named graphs and statements about statements can't be read")
        return self._invalid(token, f"expected {wanted}, not {token.value[:40]!r}")

    def _invalid(self, token: Term, problem: str) -> LineError:
        column = token.start - max(self._text.rfind(end, 0, token.start) for end in "\r\n")
        return self._error(token, f"not valid Turtle at column {column}: {problem}")

    def _error(self, token: Term, problem: str) -> LineError:
        return LineError(one_line_end(self._text[: token.start]).count("\n") + 1, problem)
