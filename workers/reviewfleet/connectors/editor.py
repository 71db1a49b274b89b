"""The World Bank's Metadata Editor."""

import copy
from collections.abc import Sequence
from urllib.parse import quote

from reviewfleet.connectors.connector import Cursor, FieldChange, Json, JsonConnector, Listed, Page, page_at
from reviewfleet.errors import InputError
from reviewfleet.records.additions import positions, put, rooted
from reviewfleet.records.paths import json_pointer, nearest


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
        draft, ordered = copy.deepcopy(record), sorted(changes, key=lambda change: positions(change.steps))
        removals = [change for change in reversed(ordered) if change.removes_item]
        for change in [*(each for each in ordered if not each.removes_item), *removals]:
            steps, new = rooted(draft, change.steps, change.new)
            path, (old, exists) = json_pointer(steps[1:]), nearest(draft, steps)
            if not exists:
                patches.append({"op": "add", "path": path, "value": new})
            else:
                patches.append({"op": "test", "path": path, "value": copy.deepcopy(old)})
                is_removal = change.removes_item or (new is None and isinstance(steps[-1], str))
                patches.append(
                    {"path": path} | ({"op": "remove"} if is_removal else {"op": "replace", "value": new})
                )
            put(draft, steps, new)
        kind, number = (quote(self.part(record, str, key), safe="") for key in ("type", "id"))
        # A draft that lacks a required field must still take a fix, as it does in the Editor's own form.
        self.call("POST", f"api/editor/patch/{kind}/{number}", body={"patches": patches, "validate": False})
