"""CKAN's action API."""

import logging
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
    line_of,
    page_at,
)
from reviewfleet.connectors.session import Denied, Rejected
from reviewfleet.errors import PortalError
from reviewfleet.records.additions import is_blank
from reviewfleet.records.paths import Steps

log = logging.getLogger(__name__)

_ACTION = "api/3/action/"
_OWN = {
    *("id", "type", "state", "private", "isopen", "creator_user_id", "owner_org"),
    *("license_title", "license_url", "metadata_created", "metadata_modified", "num_resources", "num_tags"),
}
_ITEM_KEYS = {"tags": {"name"}, "extras": {"key", "value"}}


class Ckan(JsonConnector):
    kind = "ckan"
    wraps_answers = True
    filters = frozenset({"organisation", "query", "set"})
    identities = MappingProxyType({"resources": "id", "extras": "key", "tags": "name", "groups": "id"})
    bookkeeping = frozenset(
        {"metadata_modified", "revision_id", "id", "display_name", "license_title", "license_url", "isopen"}
        | {"num_tags"}
    )

    def page(self, cursor: Cursor, *, brief: bool) -> Page:
        start, chosen = int(cursor or 0), self.selection
        terms = [
            f"+{field}:{_quoted(value)}"
            for field, value in (("organization", chosen.organisation), ("groups", chosen.set))
            if value
        ]
        terms += [f"+metadata_modified:[{chosen.since}T00:00:00Z TO *]"] if chosen.since else []
        params = {"start": start, "rows": 1000, "q": chosen.query, "fq": " ".join(terms) or None}
        params["sort"] = "id asc"  # The default order shifts with every edit.
        params["fl"] = "id,metadata_modified" if brief else None
        params["include_private"] = params["include_drafts"] = "true" if self.session.key.value else None
        answer = self.call("GET", f"{_ACTION}package_search", params)
        entries = [
            Listed(self.part(row, str, "id"), _stamp(row), None if brief and len(row) <= 2 else line_of(row))
            for row in self.part(answer, list, "result", "results")
        ]
        if self.session.key.value and not (cursor or self.session.strayed):
            self._doubt_key(entries)
        return page_at(start, entries, self.part(answer, int, "result", "count"))

    def id_of(self, record: Json) -> str | None:
        return record["id"] if isinstance(record.get("id"), str) else None

    def read(self, record_id: str) -> Json:
        record = self.part(self.call("GET", f"{_ACTION}package_show", {"id": record_id}), dict, "result")
        if record.get("state") == "deleted":  # An administrator can still read it, and edit it.
            raise Rejected("the dataset has been deleted")
        return dict(record)

    def why_fixed(self, change: FieldChange) -> str | None:
        top, last = change.steps[0], change.steps[-1]
        if top == "name":
            return "it is the dataset's address, and changing it breaks links; change it on the portal"
        if top in ("organization", "groups"):
            return "it belongs to an organisation or a group, not to the dataset; change it on the portal"
        if top in _OWN or (top in _ITEM_KEYS and len(change.steps) == 3 and last not in _ITEM_KEYS[top]):
            return "the server keeps this field itself"
        if not _is_whole(change):
            return None
        if top == "resources":
            return "a resource can't be added or removed, or given a list; change it on the portal"
        if len(change.steps) != 1 + change.is_item or not (is_blank(change.old) or is_blank(change.new)):
            return "CKAN merges lists by position, so only single values are pushed; change it on the portal"
        return None

    def is_copy(self, steps: Steps) -> bool:
        return steps[0] == "tags"

    def update(self, record: Json, changes: Sequence[FieldChange]) -> None:
        # The time covers what `match` can't say: that a field is still missing, or that an item has not moved.
        body: Json = {"match": {key: record[key] for key in ("id", "metadata_modified") if key in record}}
        wanted, whole = changed(record, changes), {each.steps[0] for each in changes if _is_whole(each)}
        # A merge takes nothing out of a list, so that is dropped first.
        if shorter := {each.steps[0] for each in changes if _is_whole(each) and is_blank(each.new)}:
            body["filter"] = sorted(f"-{key}" for key in shorter)
        for change in changes:
            *above, last = change.steps
            top = str(change.steps[0])
            is_in_item = len(above) == 2 and isinstance(above[1], int) and isinstance(last, str)
            if top in whole or (above and not is_in_item):
                body.setdefault("update", {})[top] = wanted[top] or type(record.get(top, ""))()
                continue
            place, known = "", {}
            if above:
                item, identity = record[str(above[0])][above[1]], self.identities.get(str(above[0]))
                place = f"__{above[0]}__{item['id'] if above[0] == 'resources' else above[1]}"
                known = {identity: item[identity]} if identity else {}
            old = {} if change.old is None else {last: change.old}
            body.setdefault(f"match{place}", {}).update(known | old)
            body.setdefault(f"update{place}", {})[last] = "" if change.new is None else change.new
        self.call("POST", f"{_ACTION}package_revise", body=body)

    def _doubt_key(self, entries: Sequence[Listed]) -> None:
        """CKAN takes a wrong or expired key for no key, and leaves the private datasets out."""
        try:
            answer = self.call("GET", f"{_ACTION}organization_list_for_user", {"permission": "read"})
        except PortalError:
            return
        if answer.get("result") != []:
            return
        try:  # Any user may ask this, and no visitor.
            for entry in entries[:1]:
                self.call("GET", f"{_ACTION}am_following_dataset", {"id": entry.id})
        except Rejected as refusal:
            if refusal.status == 403:
                raise Denied(
                    f"{self.url.host} takes the key for no key, and would leave out private datasets and drafts;"
                    f" {self.session.key.advice}, or unset it to pull only what is public"
                ) from None
        log.warning(
            "The key belongs to no organisation. Only public datasets and its user's drafts are pulled."
        )


def _is_whole(change: FieldChange) -> bool:
    """Whether it is about more than a single value."""
    return change.is_item or isinstance(change.old, list | dict) or isinstance(change.new, list | dict)


def _stamp(row: Json) -> str | None:
    """Solr, which answers a brief listing, keeps milliseconds and drops final zeros."""
    seconds, _, fraction = str(row.get("metadata_modified") or "").removesuffix("Z").partition(".")
    return f"{seconds}.{fraction[:3]:0<3}" if seconds else None


def _quoted(value: str) -> str:
    return '"' + value.replace("\\", "\\\\").replace('"', '\\"') + '"'
