"""Dataverse's search and native APIs."""

from collections.abc import Iterator, Sequence
from types import MappingProxyType
from typing import Any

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
from reviewfleet.connectors.session import Rejected, Unanswered
from reviewfleet.records.paths import Steps, value_at

_DATASET = "api/datasets/:persistentId/"
_FIELD = 5  # The steps to one field: latestVersion.metadataBlocks.BLOCK.fields[N]


class Dataverse(JsonConnector):
    kind = "dataverse"
    wraps_answers = True
    filters = frozenset({"query", "set"})
    key_header = "X-Dataverse-key"
    content = ("latestVersion", "metadataBlocks")
    identities = MappingProxyType({"fields": "typeName"})
    afterword = "Dataverse keeps changes in drafts. Publish each dataset to make them public."

    def page(self, cursor: Cursor, *, brief: bool) -> Page:
        start, chosen = int(cursor or 0), self.selection
        params = {
            "q": chosen.query or "*",
            "type": "dataset",
            "subtree": chosen.set,
            "sort": "date",
            "order": "asc",
        }
        answer = self.call("GET", "api/search", params | {"start": start, "per_page": 1000})
        entries = [  # With a key, a dataset's draft and its published version are both listed.
            Listed(
                self.part(row, str, "global_id"),
                row.get("updatedAt"),
                version=str(row.get("versionState", "")),
            )
            for row in self.part(answer, list, "data", "items")
        ]
        return page_at(start, entries, self.part(answer, int, "data", "total_count"))

    def id_of(self, record: Json) -> str | None:
        version = record.get("latestVersion")
        if not isinstance(version, dict):
            return None
        if "datasetPersistentId" in version:
            return str(version["datasetPersistentId"])
        if record.keys() >= {"protocol", "authority", "identifier"}:
            return f"{record['protocol']}:{record['authority']}{record.get('separator', '/')}{record['identifier']}"
        return None

    def read(self, record_id: str) -> Json:
        return dict(self.part(self.call("GET", _DATASET, {"persistentId": record_id}), dict, "data"))

    def why_fixed(self, change: FieldChange) -> str | None:
        inside = change.steps[_FIELD:]
        # A field or a part of a compound one may come or go whole.
        whole = change.new if change.old is None else change.old if change.new is None else None
        is_field = isinstance(whole, dict) and "value" in whole
        if not inside:
            is_value = (
                is_field
                and change.is_item
                and "typeName" in (whole or {})
                and change.steps[3:4] == ("fields",)
            )
        else:
            is_value = inside[0] == "value" and ("value" in inside[-2:] or is_field)
        if super().why_fixed(change) or not is_value:
            return "only the values of the metadata blocks can be pushed; change it on the portal"
        return None

    def hazards(self, record: Json, changes: Sequence[FieldChange]) -> Iterator[tuple[Steps, str]]:
        for steps, field in _fields(record, changes).items():
            if why := _why_not_replaced(field["value"]):
                yield steps, f"{why}; change it on the portal"

    def update(self, record: Json, changes: Sequence[FieldChange]) -> None:
        """A field is sent whole. Before version 6.8 the server ignores the precondition."""
        fields = _fields(record, changes)
        kept = [
            {key: each[key] for key in ("typeName", "value")} for each in fields.values() if each["value"]
        ]
        emptied = [value_at(record, steps) for steps, each in fields.items() if not each["value"]]
        if kept:
            self._edit(record, {"fields": kept})
        try:
            if emptied:  # This takes no precondition.
                params = {"persistentId": self.id_of(record)}
                self.call("PUT", f"{_DATASET}deleteMetadata", params, {"fields": emptied})
        except Rejected as refusal:
            raise (Unanswered(str(refusal)) if kept else refusal) from None

    def _edit(self, record: Json, body: Json) -> None:
        record_id, version = str(self.id_of(record)), record["latestVersion"]
        path, params = f"{_DATASET}editMetadata", {"persistentId": record_id, "replace": "true"}
        try:
            self.call("PUT", path, params | {"sourceLastUpdateTime": version.get("lastUpdateTime")}, body)
        except Rejected as refusal:
            # Versions 6.8 to 6.10.1 read their own time as local, so outside UTC it never matches.
            if refusal.status != 400 or self.read(record_id).get("latestVersion") != version:
                raise
            self.call("PUT", path, params, body)


def _fields(record: Json, changes: Sequence[FieldChange]) -> dict[Steps, Json]:
    """The fields that the changes are in, as they should be afterwards."""
    gone = {each.steps for each in changes if each.removes_item and len(each.steps) == _FIELD}
    wanted = changed(record, [each for each in changes if each.steps not in gone])
    fields = {change.steps[:_FIELD]: value_at(wanted, change.steps[:_FIELD]) for change in changes}
    return {
        steps: field | {"value": [] if steps in gone else _named(field["value"])}
        for steps, field in fields.items()
    }


def _named(value: Any) -> Any:
    """Each part of a compound value must say its name, and one that is emptied is left out."""
    if isinstance(value, list):
        return list(map(_named, value))
    if not isinstance(value, dict):
        return value
    parts = {key: part if isinstance(part, dict) else {"value": part} for key, part in value.items()}
    return {key: {"typeName": key} | part for key, part in parts.items() if part.get("value")}


def _why_not_replaced(value: Any) -> str | None:
    if isinstance(value, dict):
        return "Dataverse would keep this field's old value, and add the new one to it"
    for position, item in enumerate(value if isinstance(value, list) else ()):
        earlier = value[:position]
        if isinstance(item, str) and item in "; ".join(map(str, earlier)):
            return (
                f"Dataverse would drop {item!r} from this field, since its earlier values contain that text"
            )
        if item in earlier:
            return "Dataverse may merge two entries of this field that would be the same"
    return None
