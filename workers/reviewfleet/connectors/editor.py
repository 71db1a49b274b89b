"""The World Bank's Metadata Editor."""

from collections.abc import Sequence
from urllib.parse import quote

from reviewfleet.connectors.connector import Cursor, FieldChange, Json, JsonConnector, Listed, Page, page_at
from reviewfleet.errors import InputError
from reviewfleet.records.paths import json_pointer, value_at


class Editor(JsonConnector):
    kind = "editor"
    wraps_answers = True
    filters = frozenset({"query", "set"})
    key_header = "X-API-KEY"
    content = ("metadata",)
    bookkeeping = frozenset({"changed", "changed_by", "changed_utc"})
    proof = ("idno",)  # Every installation has a project 1.

    def page(self, cursor: Cursor, *, brief: bool) -> Page:
        start, chosen = int(cursor or 0), self.selection
        if chosen.set and not chosen.set.isdecimal():  # The Editor would ignore it, and list everything.
            raise InputError("for the Editor, --set is a collection's number")
        params = {"offset": start, "limit": 100, "keywords": chosen.query, "collection": chosen.set}
        params["sort_by"] = "title_asc"  # By default, edits move rows.
        answer = self.call("GET", "api/editor", params)
        entries = [
            Listed(self.part(row, str, "id"), row.get("changed"))
            for row in self.part(answer, list, "projects")
        ]
        return page_at(start, entries, self.part(answer, int, "total"))

    def id_of(self, record: Json) -> str | None:
        return str(record["id"]) if "id" in record and "metadata" in record else None

    def read(self, record_id: str) -> Json:
        return dict(self.part(self.call("GET", f"api/editor/{quote(record_id, safe='')}"), dict, "project"))

    def update(self, record: Json, changes: Sequence[FieldChange]) -> None:
        patches: list[Json] = []
        for change in changes:
            path, holder = json_pointer(change.steps[1:]), value_at(record, change.steps[:-1])
            if isinstance(holder, dict) and change.steps[-1] not in holder:
                patches.append({"op": "add", "path": path, "value": change.new})
                continue
            patches.append({"op": "test", "path": path, "value": change.old})
            is_removal = change.new is None and isinstance(holder, dict)
            patches.append(
                {"path": path} | ({"op": "remove"} if is_removal else {"op": "replace", "value": change.new})
            )
        kind, number = (quote(self.part(record, str, key), safe="") for key in ("type", "id"))
        # A draft that lacks a required field must still take a fix, as it does in the Editor's own form.
        self.call("POST", f"api/editor/patch/{kind}/{number}", body={"patches": patches, "validate": False})
