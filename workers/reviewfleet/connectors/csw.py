"""OGC's Catalogue Service for the Web, version 2.0.2."""

import re
from xml.sax.saxutils import escape

from reviewfleet.connectors.connector import Cursor, Listed, Page
from reviewfleet.connectors.session import Rejected, Unanswered
from reviewfleet.connectors.xml_connector import DECLARATION, Document, XmlConnector, count_in, text_at
from reviewfleet.errors import PortalError
from reviewfleet.records.digests import digest
from reviewfleet.records.formats.xml.tree import Element

_CSW = "http://www.opengis.net/cat/csw/2.0.2"
_FILTER = (  # CQL is shorter, but has no quoting that servers agree on.
    '<Filter xmlns="http://www.opengis.net/ogc"><PropertyIsLike wildCard="%" singleChar="_" escapeChar="!">'
    "<PropertyName>csw:AnyText</PropertyName><Literal>%{}%</Literal></PropertyIsLike></Filter>"
)
_SCHEMAS = {"dc": _CSW, "iso": "http://www.isotc211.org/2005/gmd"}
_PAGE = 100
_WINDOW = 15_000  # GeoNetwork 4 lists no further, unless its site raised the limit.
_CAPPED_COUNT = 10_000  # Its early versions count no further.
_ADVICE = "pull it in parts with --query, or by OAI-PMH"


class Csw(XmlConnector):
    kind = "csw"
    filters = frozenset({"query", "schema"})
    own_params = frozenset(
        {
            "service",
            "version",
            "acceptversions",
            "request",
            "typenames",
            "elementsetname",
            "resulttype",
            "startposition",
            "maxrecords",
            "id",
        }
    )

    def page(self, cursor: Cursor, *, brief: bool) -> Page:
        start = int(cursor or 1)
        params = {
            "typeNames": "csw:Record",
            "resultType": "results",
            "startPosition": str(start),
            "maxRecords": str(_PAGE),
        }
        if self.selection.query:
            params |= {"constraintLanguage": "FILTER", "constraint_language_version": "1.1.0"}
            params["constraint"] = _FILTER.format(escape(re.sub(r"[%_!]", r"!\g<0>", self.selection.query)))
        try:
            document = self._ask("GetRecords", params | {"elementSetName": "summary" if brief else "full"})
        except (Rejected, Unanswered) as error:
            # A site may have another limit. Only at the usual one is a failure taken for a refusal.
            is_at_window = start - 1 <= _WINDOW < start - 1 + _PAGE
            if not cursor or not (is_at_window or isinstance(error, Rejected)):
                raise
            return Page([], None, None, f"it lists no further than record {start - 1:,} ({error}); {_ADVICE}")
        results = next(iter(document.root.find("SearchResults")), None)
        if results is None or (total := count_in(results, "numberOfRecordsMatched")) is None:
            raise PortalError(f"{self.address} answered GetRecords with no count of its results")
        entries = [
            _listed(record.built(), document.cut(record, results), brief) for record in results.children
        ]
        following = count_in(results, "nextRecord")
        following = start + len(entries) if following is None else following
        if start < following <= total:
            return Page(entries, total, following)
        doubt = f"the server counts exactly {total:,} records, where some stop counting; {_ADVICE}"
        return Page(entries, total, None, doubt if total == _CAPPED_COUNT else None)

    def fetch(self, record_id: str) -> str:
        document = self._ask("GetRecordById", {"id": record_id, "elementSetName": "full"})
        if not document.root.children:
            raise Rejected("the server has no such record")
        return document.cut(document.root.children[0], document.root)

    def frame(self, count: int) -> tuple[str, str]:
        counts = f'numberOfRecordsMatched="{count}" numberOfRecordsReturned="{count}" nextRecord="0"'
        opening = (
            f'<csw:GetRecordsResponse xmlns:csw="{_CSW}" version="2.0.2">\n<csw:SearchResults {counts}>\n'
        )
        return DECLARATION + opening, "</csw:SearchResults>\n</csw:GetRecordsResponse>\n"

    def _ask(self, request: str, params: dict[str, str]) -> Document:
        schema = self.selection.schema
        common = {"service": "CSW", "version": "2.0.2", "request": request}
        params = common | params | ({"outputSchema": _SCHEMAS.get(schema, schema)} if schema else {})
        document = self.get(params, f"{request}Response", "ExceptionReport")
        if document.root.local == "ExceptionReport":  # Often with status 200.
            error = next(iter(document.root.find("Exception")), document.root)
            raise self.refusal(document, error.attributes.get("exceptionCode", "error"), error)
        return document


def _listed(record: Element, text: str, brief: bool) -> Listed:
    identifier = text_at(record, "identifier", "fileIdentifier", "metadataIdentifier/*/code")
    return Listed(
        identifier or digest(text), text_at(record, "modified", "dateStamp"), None if brief else text
    )
