"""NADA, the International Household Survey Network's catalogue."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import takewhile
from typing import Any
from urllib.parse import quote

from reviewfleet.connectors.connector import (
    Cursor,
    FieldChange,
    Json,
    JsonConnector,
    Listed,
    Page,
    changed,
    overlap,
    page_at,
)
from reviewfleet.connectors.session import Rejected, Unanswered
from reviewfleet.errors import PortalError
from reviewfleet.records.paths import Steps, value_at, value_or_none

# For each type of record, the part of its metadata that holds its idno, and perhaps its other identifiers.
_TITLES: dict[str, Steps] = {
    "survey": ("study_desc", "title_statement"),
    "document": ("document_description", "title_statement"),
    "table": ("table_description", "title_statement"),
    "script": ("project_desc", "title_statement"),
    "visualization": ("visualization_description", "title_statement"),
    "timeseries": ("series_description",),
    "video": ("video_description",),
    "image": ("image_description",),
    "geospatial": ("description",),
}
# An update deletes the resources of these types and inserts them again, unless it sends null here.
_RESOURCES: dict[str, Steps] = {
    **dict.fromkeys(("document", "table", "video"), ("resources",)),
    "geospatial": ("description", "distributionInfo", "transferOptions", "onLine"),
}
_ADDRESS = "it is the study's address, and changing it breaks links"
_FIXED: dict[Steps, str] = {
    **{(*steps, "idno"): _ADDRESS for steps in _TITLES.values()},
    **dict.fromkeys(_RESOURCES.values(), "NADA would delete the study's resources and make them anew"),
    **dict.fromkeys(
        [("tags",), ("image_description", "tags")],
        "NADA would keep the old tag beside the new one, even after an undo",
    ),
    ("schematype",): "the server keeps this field itself",
}
_KEEP_NULLS = ("script", "visualization")


class Nada(JsonConnector):
    kind = "nada"
    wraps_answers = True
    filters = frozenset({"query", "set"})
    key_header = "X-API-KEY"
    content = ("metadata",)
    settings = (
        *("id", "idno", "type", "repositoryid", "published", "formid", "data_class_id", "created"),
        *("remote_data_url", "thumbnail", "link_study", "link_indicator", "link_report"),
    )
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

    def why_fixed(self, change: FieldChange) -> str | None:
        if why := super().why_fixed(change):
            return why
        reasons = (why for steps, why in _FIXED.items() if overlap(steps, change.steps[1:]))
        return next((f"{why}; change it on the portal" for why in reasons), None)

    def hazards(self, record: Json, changes: Sequence[FieldChange]) -> Iterator[tuple[Steps, str]]:
        """With any update, NADA makes a study's address, aliases, DOI and data files anew from its metadata."""
        kind, idno = record.get("type"), record.get("idno")
        title = ("metadata", *_TITLES.get(str(kind), ()))
        if (inner := value_or_none(record, (*title, "idno"))) and inner != idno:
            yield (
                (),
                f"any update would rename the study to {inner!r}; make its two idnos agree on the portal",
            )
        place = (*title, "identifiers")
        if (
            kind in ("survey", "script")
            and (doi := record.get("doi"))
            and [doi] != _named(record, place, "doi")[:1]
        ):
            yield (), f"any update would take away its DOI; make {doi} its first DOI identifier on the portal"
        if kind == "survey" and _named(record, place, "idno") != _named(
            changed(record, changes), place, "idno"
        ):
            yield place, f"{_ADDRESS}; change it on the portal"
        if kind == "geospatial" and (names := self._own_data_files(record)):
            yield (), f"any update would delete its data file {names[0]!r}, which its feature catalogue lacks"

    def update(self, record: Json, changes: Sequence[FieldChange]) -> None:
        """NADA has no precondition."""
        kind, idno = (quote(self.part(record, str, key), safe="") for key in ("type", "idno"))
        may_be_written = True
        try:
            self.call("POST", f"api/datasets/update/{kind}/{idno}", body=_body(record, changes))
        except Rejected as refusal:
            # NADA also reports a failure if it saved the study and then could not index it.
            may_be_written = self.read(record["idno"]).get("metadata") != record["metadata"]
            raise (Unanswered(str(refusal)) if may_be_written else refusal) from None
        finally:
            if may_be_written:
                self._restore_tags(record)

    def _restore_tags(self, record: Json) -> None:
        """An update takes an image's tags out of the search, though its metadata still shows them."""
        tags = _column(record, ("metadata", "tags"), "tag")
        if record["type"] == "image" and tags:
            try:
                self.call(
                    "POST", f"api/datasets/options/{quote(record['idno'], safe='')}", body={"tags": tags}
                )
            except PortalError as error:
                raise PortalError(
                    f"{error}, so {record['idno']} may have lost its search tags; add them on the portal: {tags}"
                ) from None

    def _own_data_files(self, record: Json) -> list[str]:
        features = _column(
            record, ("metadata", "description", "feature_catalogue", "featureType"), "typeName"
        )
        with suppress(Rejected):
            answer = self.call("GET", f"api/catalog/{quote(record['idno'], safe='')}/data_files")
            return [name for name in _column(answer, ("datafiles",), "file_name") if name not in features]
        return []


def _body(record: Json, changes: Sequence[FieldChange]) -> Json:
    """Only what changes, so that an edit to another field at the same moment survives. A list goes whole."""
    wanted, kind = changed(record, changes), record["type"]
    removed = [change.steps for change in changes if change.new is None and isinstance(change.steps[-1], str)]
    if any(each.removes_item or (each.old and isinstance(each.old, list | dict)) for each in changes) or (
        removed and kind in _KEEP_NULLS
    ):
        # A merge can't take away what these changes may.
        for steps in [*removed, *([("metadata", *_RESOURCES[kind])] if kind in _RESOURCES else [])]:
            (value_or_none(wanted, steps[:-1]) or {}).pop(steps[-1], None)
        return {**wanted["metadata"], "merge_options": "replace"}
    body: Json = {}
    for steps in removed:
        value_at(wanted, steps[:-1])[steps[-1]] = None
    for change in changes:
        keys = tuple(takewhile(lambda step: isinstance(step, str), change.steps))
        _put(body, keys[1:], value_at(wanted, keys))
    if resources := _RESOURCES.get(kind):
        # Null at the first key that the record lacks, or the merge would leave empty objects down to there.
        above = (resources[:depth] for depth in range(1, len(resources)))
        _put(
            body,
            next((steps for steps in above if value_or_none(wanted["metadata"], steps) is None), resources),
            None,
        )
    return body


def _put(part: dict[Any, Any], keys: Steps, value: Any) -> None:
    for key in keys[:-1]:
        part = part.setdefault(key, {})
    part[keys[-1]] = value


def _items(record: Json, steps: Steps) -> list[Json]:
    """PHP writes a list as an object if it has keys."""
    found = value_or_none(record, steps)
    members = found.values() if isinstance(found, dict) else found if isinstance(found, list) else ()
    return [each for each in members if isinstance(each, dict)]


def _column(record: Json, steps: Steps, key: str) -> list[Any]:
    return [item[key] for item in _items(record, steps) if key in item]


def _named(record: Json, steps: Steps, kind: str) -> list[Any]:
    """The identifiers of one kind."""
    return [item.get("identifier") for item in _items(record, steps) if str(item.get("type")).lower() == kind]
