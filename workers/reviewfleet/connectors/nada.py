"""NADA, the International Household Survey Network's catalogue."""

from collections.abc import Sequence
from itertools import takewhile
from urllib.parse import quote

from reviewfleet.connectors.connector import (
    Cursor,
    FieldChange,
    Json,
    JsonConnector,
    Listed,
    Page,
    changed,
    page_at,
)
from reviewfleet.records.paths import value_at


class Nada(JsonConnector):
    kind = "nada"
    filters = frozenset({"query", "set"})
    key_header = "X-API-KEY"
    content = ("metadata",)
    bookkeeping = frozenset({"changed", "changed_by"})

    def page(self, cursor: Cursor, *, brief: bool) -> Page:
        # Pages go by number, and some versions ignore their size, so the cursor counts the rows too.
        number, start = map(int, str(cursor or "1 0").split())
        params = {"ps": 100, "page": number, "sk": self.selection.query, "collection": self.selection.set}
        answer = self.call("GET", "api/catalog/search", params | {"sort_by": "title", "sort_order": "asc"})
        result = answer.get("result", answer)  # A reply with no matches is not wrapped.
        entries = [
            Listed(self.part(row, str, "idno"), row.get("changed")) for row in self.part(result, list, "rows")
        ]
        page = page_at(start, entries, self.part(result, int, "found"))
        return Page(entries, page.total, page.next and f"{number + 1} {page.next}")

    def id_of(self, record: Json) -> str | None:
        return str(record["idno"]) if "idno" in record and "metadata" in record else None

    def read(self, record_id: str) -> Json:
        return dict(self.part(self.call("GET", f"api/catalog/{quote(record_id, safe='')}"), dict, "dataset"))

    def update(self, record: Json, changes: Sequence[FieldChange]) -> None:
        """NADA has no precondition. It merges objects and replaces lists, so a list is sent whole."""
        wanted, body = changed(record, changes), dict[str, Json]()
        for change in changes:
            *above, last = keys = [
                str(step) for step in takewhile(lambda step: isinstance(step, str), change.steps)
            ]
            part = body
            for key in above:
                part = part.setdefault(key, {})
            part[last] = value_at(wanted, tuple(keys))
        kind, idno = (quote(self.part(record, str, key), safe="") for key in ("type", "idno"))
        self.call("POST", f"api/datasets/update/{kind}/{idno}", body=body["metadata"])
