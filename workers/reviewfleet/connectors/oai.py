"""OAI-PMH 2.0."""

import logging
from dataclasses import replace

from httpx2 import URL

from reviewfleet.connectors.connector import Cursor, Listed, ListingExpired, Page, Selection
from reviewfleet.connectors.session import Rejected
from reviewfleet.connectors.xml_connector import DECLARATION, Document, XmlConnector, count_in, text_at
from reviewfleet.errors import PortalError
from reviewfleet.records.formats.xml.tree import Element

log = logging.getLogger(__name__)


class Oai(XmlConnector):
    kind = "oai"
    filters = frozenset({"set", "schema"})
    pages_by_position = False
    own_params = frozenset(
        {"verb", "resumptiontoken", "identifier", "metadataprefix", "set", "from", "until"}
    )

    def __init__(self, url: URL, selection: Selection) -> None:
        schema = selection.schema or url.params.get("metadataPrefix") or "oai_dc"
        super().__init__(url, replace(selection, set=selection.set or url.params.get("set"), schema=schema))
        # pycsw's token is only a position. It wants the first request's arguments again, and ends with token 0.
        self._repeats_arguments = False
        self._lists_identifiers = True

    def page(self, cursor: Cursor, *, brief: bool) -> Page:
        brief = brief and self._lists_identifiers
        verb, chosen = "ListIdentifiers" if brief else "ListRecords", self.selection
        first = {"metadataPrefix": chosen.schema, "set": chosen.set, "from": str(chosen.since or "") or None}
        arguments = first if self._repeats_arguments or not cursor else {}
        if cursor == "0" and self._repeats_arguments:
            return Page([], None, None)
        document = self.get({"verb": verb, "resumptionToken": cursor} | arguments, "OAI-PMH")
        for error in document.root.find("error"):
            code = error.attributes.get("code", "error")
            if code == "noRecordsMatch":
                return Page([], None if cursor else 0, None)
            if code == "badArgument" and not arguments:
                self._repeats_arguments = True
                return self.page(cursor, brief=brief)
            refusal = self.refusal(document, code, error)
            raise ListingExpired(str(refusal)) if code == "badResumptionToken" else refusal
        if not (lists := document.root.find(verb)):
            raise PortalError(f"{self.address} answered {verb} with neither a list nor an error")
        listing, tokens = lists[0], lists[0].find("resumptionToken")
        if tokens and tokens[0].faults:
            raise PortalError(f"{self.address} gives a resumption token that is not valid XML")
        members = [each.built() for each in listing.children if each.local in ("record", "header")]
        # pycsw lists records instead, and repeats one identifier for a whole page.
        if brief and listing.find("record"):
            self._lists_identifiers = False
            return self.page(cursor, brief=False)
        if chosen.set and members and not cursor and not _is_in(chosen.set, members[0]):
            log.warning(
                "The server's records are not marked as in the set %r, so it may be ignoring --set.",
                chosen.set,
            )
        total = count_in(tokens[0], "completeListSize") if tokens else None if cursor else len(members)
        return Page(
            [_listed(document, each, listing) for each in members], total, text_at(listing, "resumptionToken")
        )

    def fetch(self, record_id: str) -> str:
        request = {"verb": "GetRecord", "identifier": record_id, "metadataPrefix": self.selection.schema}
        document = self.get(request, "OAI-PMH")
        for error in document.root.find("error"):
            raise self.refusal(document, error.attributes.get("code", "error"), error)
        for holder in document.root.find("GetRecord"):
            for record in holder.find("record"):
                return _listed(document, record, holder).text or ""
        raise Rejected("the server has no such record")

    def frame(self, count: int) -> tuple[str, str]:
        opening = '<OAI-PMH xmlns="http://www.openarchives.org/OAI/2.0/">\n<ListRecords>\n'
        return DECLARATION + opening, "</ListRecords>\n</OAI-PMH>\n"


def _header(member: Element) -> Element:
    return next(iter(member.find("header")), member)


def _is_in(wanted: str, member: Element) -> bool:
    return any(f"{each.text().strip()}:".startswith(f"{wanted}:") for each in _header(member).find("setSpec"))


def _listed(document: Document, member: Element, parent: Element) -> Listed:
    header = _header(member)
    if not (identifier := text_at(header, "identifier")):
        raise PortalError("the server lists a record that has no identifier")
    stamp = text_at(header, "datestamp", "dateStamp")  # The second is pycsw's spelling.
    if header.attributes.get("status") == "deleted":
        return Listed(identifier, stamp, "")
    return Listed(identifier, stamp, document.cut(member, parent) if member.local == "record" else None)
