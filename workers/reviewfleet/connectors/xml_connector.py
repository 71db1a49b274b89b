"""What OAI-PMH and CSW share: one address, XML replies, and records that are cut out of them."""

from dataclasses import dataclass
from typing import Any, ClassVar
from xml.sax.saxutils import quoteattr

from httpx2 import URL

from reviewfleet.connectors.connector import Connector
from reviewfleet.connectors.session import Rejected
from reviewfleet.errors import InputError
from reviewfleet.records.encoding import UNDECODED, Encoding, encoding_of
from reviewfleet.records.formats.splicing import Original
from reviewfleet.records.formats.xml.salvage import salvaged
from reviewfleet.records.formats.xml.tree import TAG, Element

DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'


@dataclass(frozen=True)
class Document:
    utf8: bytes
    root: Element
    status: int
    unmasked: str | None  # If `utf8` has masks over bad characters.

    def cut(self, element: Element, parent: Element) -> str:
        """The element as it is written, with the namespaces that the root and its parent declare for it."""
        declared = {"xmlns": ""} | self.root.attributes | parent.attributes
        namespaces = "".join(
            f" {name}={quoteattr(value)}"
            for name, value in declared.items()
            if name.partition(":")[0] == "xmlns" and value and name not in element.attributes
        )
        opening = TAG.match(self.utf8, element.start)
        last = opening if opening and opening[0].endswith(b"/>") else TAG.match(self.utf8, element.end)
        assert last
        text = self.utf8[element.start : last.end()].decode()
        if self.unmasked:  # The fault stays in its record, where a review names it.
            start = len(self.utf8[: element.start].decode())
            text = self.unmasked[start : start + len(text)]
        return f"<{element.name}{namespaces}{text[1 + len(element.name) :]}"


class XmlConnector(Connector):
    suffixes = (".xml",)
    own_params: ClassVar[frozenset[str]]  # A pasted address may hold a whole request.

    def root_of(self, url: URL) -> URL:
        kept = [
            (name, value) for name, value in url.params.multi_items() if name.lower() not in self.own_params
        ]
        return url.copy_with(params=kept) if kept else url.copy_with(query=None)

    def get(self, params: dict[str, Any], *roots: str) -> Document:
        reply = self.session.request("GET", self.url, params)
        try:
            decoded = encoding_of(reply.body).decode(reply.body).removeprefix("\ufeff")
            text = UNDECODED.sub("\ufffd", decoded)
            utf8, root, faults = salvaged(Original(text.encode(), Encoding()))
        except InputError as error:
            reply.raise_for_status()
            raise self.session.stranger(
                f"{self.address} does not answer as a {self.kind} server does: {error}"
            ) from None
        if root.local not in roots:
            reply.raise_for_status()
            raise self.session.stranger(
                f"{self.address} answers with <{root.local[:40]}>, not as a {self.kind} server"
            )
        return Document(utf8, root, reply.status, text if faults else None)

    def refusal(self, document: Document, code: str, error: Element) -> Rejected:
        return Rejected(self.session.complaint(document.status, f"{code}: {error.text()}"))


def text_at(element: Element, *paths: str) -> str | None:
    """The first text on any of `paths`, whose steps are local names with / between."""
    texts = (found.text().strip() for path in paths for found in element.find(*path.split("/")))
    return next(filter(None, texts), None)


def count_in(element: Element, attribute: str) -> int | None:
    value = element.attributes.get(attribute, "").strip()
    return int(value) if value.isdecimal() and len(value) < 19 else None
