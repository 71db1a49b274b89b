"""Dataverse's search and native APIs."""

from collections.abc import Sequence
from types import MappingProxyType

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

_DATASET = "api/datasets/:persistentId/"
_FIELD = 5  # The steps to one field: latestVersion.metadataBlocks.BLOCK.fields[N]


class Dataverse(JsonConnector):
    kind = "dataverse"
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
        if super().why_fixed(change) or inside[:1] != ("value",) or "value" not in inside[-2:]:
            return "only the values of the metadata blocks can be pushed; change it on the portal"
        return None

    def update(self, record: Json, changes: Sequence[FieldChange]) -> None:
        """A field is replaced whole. Before version 6.8 the server ignores the precondition."""
        wanted = changed(record, changes)
        fields = [
            value_at(wanted, steps) for steps in dict.fromkeys(change.steps[:_FIELD] for change in changes)
        ]
        params = {"persistentId": self.id_of(record), "replace": "true"}
        params["sourceLastUpdateTime"] = record["latestVersion"].get("lastUpdateTime")
        body = {"fields": [{key: field[key] for key in ("typeName", "value")} for field in fields]}
        self.call("PUT", f"{_DATASET}editMetadata", params, body)
