"""Scripted catalogue servers on loopback.

CKAN, NADA and pycsw have the habits that the real ones showed. Dataverse and GeoNetwork follow their source code.
"""

import copy
import json
import re
import threading
from dataclasses import dataclass
from functools import reduce
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from types import MappingProxyType
from urllib.parse import parse_qsl, unquote, urlsplit

import jsonpatch

KEY = "key-0123456789"


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: dict
    body: object


class Portal:
    """`hook(request)` runs first. It may return a (status, body, headers) in place of the portal's own answer."""

    page_size = 4
    key_header = "Authorization"

    def __init__(self, records=()):
        self.records = {self.id_of(record): record for record in copy.deepcopy(list(records))}
        self.requests, self.hook, self._clock = [], lambda request: None, count(10)
        portal, lock = self, threading.Lock()

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                url, raw = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
                request = Request(
                    self.command, url.path, dict(parse_qsl(url.query)), self.headers, raw and json.loads(raw)
                )
                with lock:
                    portal.requests.append(request)
                    status, body, *headers = portal.hook(request) or portal.guarded(request)
                    content = (body if isinstance(body, str) else json.dumps(body)).encode()
                if status is None:
                    return  # The connection drops.
                self.send_response(status)
                for name, value in {
                    "Content-Length": len(content),
                    **(headers[0] if headers else {}),
                }.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(content)

            do_POST = do_PUT = do_GET

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.address = f"{self.kind}+{self.url}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def guarded(self, request):
        if request.method != "GET" and request.headers.get(self.key_header) != KEY:
            return 403, {"success": False, "message": "Access denied"}
        return self.answer(request)

    def id_of(self, record):
        return str(record["id"])

    def now(self):
        return f"2025-03-01T10:{next(self._clock)}:00"

    def slice(self, start, rows=None):
        return list(self.records.values() if rows is None else rows)[int(start) : int(start) + self.page_size]

    @property
    def writes(self):
        return [request for request in self.requests if request.method != "GET"]


class Ckan(Portal):
    kind, organisations = "ckan", ({"name": "north"},)

    @staticmethod
    def record(n, text="Fine"):
        return {
            "id": f"id-{n:03}",
            "name": f"set-{n}",
            "notes": text,
            "metadata_modified": "2025-01-01T00:00:00.120400",
            "organization": {"name": ["north", "south"][n % 2], "description": "An office"},
            "extras": [{"key": "update_frequency", "value": "Yearly"}, {"key": "coverage", "value": "Towns"}],
            "tags": [
                {"name": "people", "display_name": "people"},
                {"name": "towns", "display_name": "towns"},
            ],
            "resources": [{"id": f"r{n}{letter}", "name": "Table"} for letter in "ab"],
        }

    def touch(self, record):
        record["metadata_modified"] = self.now()
        record["extras"].sort(key=lambda extra: len(extra["key"]))
        record["tags"] = [
            {"name": name, "display_name": name} for name in sorted({tag["name"] for tag in record["tags"]})
        ]

    def answer(self, request):
        action, query = request.path.removeprefix("/api/3/action/"), request.query
        is_user = request.headers.get("Authorization") == KEY
        if action == "package_search":
            wanted = re.search(r'organization:"(\w+)"', query.get("fq", ""))
            rows = [
                row
                for _, row in sorted(self.records.items())
                if (not wanted or row["organization"]["name"] == wanted[1])
                and (not row.get("private") or (is_user and query.get("include_private") == "true"))
                and (row.get("state") != "draft" or (is_user and query.get("include_drafts") == "true"))
            ]
            page = self.slice(query["start"], rows)
            if "fl" in query:
                stamps = [re.sub(r"(\.\d{3})\d+", r"\1", row["metadata_modified"]) for row in page]
                page = [
                    {"id": row["id"], "metadata_modified": f"{stamp}Z"}
                    for row, stamp in zip(page, stamps, strict=True)
                ]
            return 200, {"success": True, "result": {"count": len(rows), "results": page}}
        if action == "organization_list_for_user":
            return 200, {"success": True, "result": self.organisations if is_user else []}
        if action == "am_following_dataset":
            return (200, {"success": True, "result": False}) if is_user else (403, {"success": False})
        if action == "package_show" and query["id"] in self.records:
            return 200, {"success": True, "result": self.records[query["id"]]}
        if action == "package_revise":
            return self._revise(self.records[request.body["match"]["id"]], request.body)
        return 404, {"success": False, "error": {"__type": "Not Found Error", "message": "Not found"}}

    def _revise(self, record, body):
        def place(name):
            if "__" not in name:
                return record
            _, key, which = name.split("__")
            return (
                record[key][int(which)]
                if which.isdigit()
                else next(each for each in record[key] if each["id"] == which)
            )

        for name, fields in body.items():
            if name.startswith("match") and (
                wrong := [key for key in fields if place(name).get(key, ...) != fields[key]]
            ):
                return 409, {"success": False, "error": {"match": wrong, "__type": "Validation Error"}}
        for pattern in body.get("filter", ()):
            record.pop(pattern.removeprefix("-"), None)
        for name, fields in body.items():
            for key, value in fields.items() if name.startswith("update") else ():
                old = place(name).get(key)  # Lists merge by position.
                place(name)[key] = value + old[len(value) :] if isinstance(old, list) else value
        self.touch(record)
        return 200, {"success": True, "result": {"package": record}}


class Nada(Portal):
    """`resources`, `tags` and `data_files` are tables beside the records, by their `id`."""

    kind, key_header = "nada", "X-API-KEY"
    titles = MappingProxyType(
        {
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
    )

    def __init__(self, records=()):
        super().__init__(records)
        studies = {each["id"]: each["metadata"] for each in self.records.values()}
        self.resources = {n: [{"resource_id": 1, "title": "Report", "subtitle": "Part one"}] for n in studies}
        self.tags = {n: [each["tag"] for each in metadata.get("tags", [])] for n, metadata in studies.items()}
        self.data_files = {n: [] for n in studies}

    @staticmethod
    def record(n, text="Fine"):
        authors = [{"name": "An office", "role": "Owner"}, {"name": "A school", "role": text}]
        metadata = {"study_desc": {"abstract": "Households", "authors": authors}}
        return {
            "id": n,
            "idno": f"S {n}/A",
            "type": "survey",
            "changed": "2025-01-01T00:00:00+00:00",
            "metadata": metadata,
        }

    def id_of(self, record):
        return record["idno"]

    def touch(self, record):
        record["changed"] = self.now()

    def answer(self, request):
        if request.path == "/api/catalog/search":
            rows = self.slice((int(request.query["page"]) - 1) * self.page_size)
            result = {
                "found": str(len(self.records)),
                "rows": [{key: row[key] for key in ("idno", "changed")} for row in rows],
            }
            return 200, {"result": result} if rows else {"found": 0, "rows": []}
        idno = unquote(request.path.removesuffix("/data_files").rpartition("/")[2])
        if not (record := self.records.get(idno)):
            return 400, {"status": "failed", "message": "IDNO-NOT-FOUND"}
        if request.path.endswith("/data_files"):
            return 200, {
                "datafiles": {name: {"file_name": name} for name in self.data_files[record["id"]]} or False
            }
        if request.path.startswith("/api/datasets/options/"):
            self._add_tags(record, request.body["tags"])
        if request.path.startswith(f"/api/datasets/update/{record['type']}/"):
            self._update(record, copy.deepcopy(request.body))
        return 200, {"status": "success", "dataset": record}

    def _update(self, record, given):
        kind, number = record["type"], record["id"]
        *above, last = {
            **dict.fromkeys(["document", "table", "video"], ("resources",)),
            "geospatial": ("description", "distributionInfo", "transferOptions", "onLine"),
        }.get(kind, (None,))
        if given.pop("merge_options", None) != "replace":
            stored = copy.deepcopy(record["metadata"])
            if last:
                holder = reduce(lambda part, key: part.setdefault(key, {}), above, stored)
                holder[last] = [{"title": each["title"]} for each in self.resources[number]]
            given = _merged(stored, given, is_plain=kind in ("script", "visualization"))
        if resources := _part(given, above).pop(last, None):
            self.resources[number] = [each | {"resource_id": next(self._clock)} for each in resources]
        record["metadata"], title = given, _part(given, self.titles[kind])
        if kind == "image":
            self.tags[number] = []
        else:
            self._add_tags(record, [each["tag"] for each in given.get("tags", [])])
        if kind == "geospatial":
            features = _part(given, ["description", "feature_catalogue"]).get("featureType", [])
            self.data_files[number] = [each["typeName"] for each in features]
        if kind in ("survey", "script") and "doi" in record:
            dois = (each["identifier"] for each in title.get("identifiers", []) if each["type"] == "DOI")
            record["doi"] = next(dois, None)
        del self.records[record["idno"]]
        record["idno"] = title.get("idno", record["idno"])
        self.records[record["idno"]] = record
        self.touch(record)

    def _add_tags(self, record, tags):
        self.tags[record["id"]] = list(dict.fromkeys([*self.tags[record["id"]], *tags]))
        if tags:
            record["metadata"]["tags"] = [{"tag": tag} for tag in self.tags[record["id"]]]


def _part(metadata, keys):
    return reduce(lambda part, key: part.get(key, {}), keys, metadata)


def _merged(stored, given, is_plain):
    """A plain merge keeps nulls, and goes through lists by position. No merge empties a list."""
    if isinstance(given, list) and isinstance(stored, list) and (is_plain or not given):
        return [*given, *stored[len(given) :]]
    if isinstance(given, list):
        return [_merged(None, each, is_plain) for each in given]
    if not isinstance(given, dict):
        return given
    stored = stored if isinstance(stored, dict) else {}
    both = stored | {key: _merged(stored.get(key), value, is_plain) for key, value in given.items()}
    return {key: value for key, value in both.items() if is_plain or value is not None}


class Editor(Nada):
    kind = "editor"
    id_of = Portal.id_of

    def answer(self, request):
        if request.path == "/api/editor":
            rows = [
                {key: row[key] for key in ("id", "changed")} for row in self.slice(request.query["offset"])
            ]
            return 200, {
                "status": "success",
                "total": len(self.records),
                "found": len(rows),
                "projects": rows,
            }
        record = self.records[request.path.rpartition("/")[2]]
        if request.path.startswith("/api/editor/patch/survey/"):
            try:
                record["metadata"] = jsonpatch.apply_patch(record["metadata"], request.body["patches"])
            except jsonpatch.JsonPatchException as error:
                return 400, {"status": "failed", "message": str(error)}
            self.touch(record)
        return 200, {"status": "success", "project": record}


class Dataverse(Portal):
    kind, key_header = "dataverse", "X-Dataverse-key"
    misreads_times = False  # As versions 6.8 to 6.10.1 do outside UTC.

    @staticmethod
    def record(n, text="Fine"):
        def field(name, value):
            return {
                "typeName": name,
                "multiple": isinstance(value, list),
                "typeClass": "primitive",
                "value": value,
            }

        notes = [{"dsDescriptionValue": field("dsDescriptionValue", each)} for each in ("Households", text)]
        blocks = {"citation": {"fields": [field("title", f"Study {n}"), field("dsDescription", notes)]}}
        version = {
            "datasetPersistentId": f"doi:10.5072/{n}",
            "lastUpdateTime": "2025-01-01T00:00:00Z",
            "metadataBlocks": blocks,
        }
        return {"id": n, "latestVersion": version}

    def id_of(self, record):
        return record["latestVersion"]["datasetPersistentId"]

    def touch(self, record):
        record["latestVersion"]["lastUpdateTime"] = self.now()

    def answer(self, request):
        if request.path == "/api/search":
            rows = [
                {
                    "global_id": name,
                    "updatedAt": row["latestVersion"]["lastUpdateTime"],
                    "versionState": state,
                }
                for name, row in self.records.items()
                for state in ["RELEASED", "DRAFT"][: 1 + (row["id"] == 0)]
            ]
            return 200, {
                "status": "OK",
                "data": {"total_count": len(rows), "items": self.slice(request.query["start"], rows)},
            }
        record = self.records[request.query["persistentId"]]
        fields = record["latestVersion"]["metadataBlocks"]["citation"]["fields"]
        if request.path.endswith("/deleteMetadata"):
            fields[:] = [field for field in fields if field not in request.body["fields"]]
            self.touch(record)
        if request.path.endswith("/editMetadata"):
            time = request.query.get("sourceLastUpdateTime")
            if time and (self.misreads_times or time != record["latestVersion"]["lastUpdateTime"]):
                return 400, {"status": "ERROR", "message": "The version is outdated."}
            assert request.query["replace"] == "true"
            given = {field["typeName"]: field["value"] for field in request.body["fields"]}
            for field in fields:
                if field["typeName"] in given:
                    field["value"] = self._replaced(field["value"], given.pop(field["typeName"]))
            fields += (
                {"typeName": name, "multiple": isinstance(value, list), "value": value}
                for name, value in given.items()
            )
            self.touch(record)
        return 200, {"status": "OK", "data": record}

    @staticmethod
    def _replaced(old, new):
        if isinstance(old, dict):  # A compound field that is not repeatable is never emptied first.
            texts = ["; ".join(part["value"] for part in each.values()) for each in (old, new)]
            return old if texts[1] in texts[0] else [old, new]
        if not isinstance(new, list):
            return new
        kept = []
        for value in new:
            if isinstance(value, dict) or value not in "; ".join(kept):
                kept.append(value)
        return kept


class Oai(Portal):
    """By the standard."""

    kind = "oai"

    @staticmethod
    def record(n, text="Fine"):
        return {"id": f"oai:x:{n}", "stamp": "2025-01-01T00:00:00Z", "text": text}

    def touch(self, record):
        record["stamp"] = f"{self.now()}Z"

    def answer(self, request):
        query = request.query
        if query["verb"] == "GetRecord":
            return self.wrap(f"<GetRecord>{self.member(self.records[query['identifier']])}</GetRecord>")
        if ("resumptionToken" in query) == ("metadataPrefix" in query):
            return self.error("badArgument")
        start = int(query.get("resumptionToken", "at 0").removeprefix("at "))
        more = start + self.page_size < len(self.records)
        return self.listing(query["verb"], start, f"at {start + self.page_size}" if more else "")

    def listing(self, verb, start, token):
        if not self.records:
            return self.error("noRecordsMatch")
        members = "".join(self.member(row, verb == "ListIdentifiers") for row in self.slice(start))
        return self.wrap(
            f'<{verb}>{members}<resumptionToken completeListSize="{len(self.records)}">{token}</resumptionToken></{verb}>'
        )

    def member(self, row, brief=False):
        status = ' status="deleted"' if row["text"] is None else ""
        header = f"<header{status}><identifier>{row['id']}</identifier><datestamp>{row['stamp']}</datestamp></header>"
        metadata = (
            ""
            if status
            else f"<metadata><dc:dc><dc:description>{row['text']}</dc:description></dc:dc></metadata>"
        )
        return header if brief else f"<record>{header}{metadata}</record>"

    def error(self, code):
        return self.wrap(f'<error code="{code}">No.</error>')

    def wrap(self, inside):
        return (
            200,
            f'<OAI-PMH xmlns="http://www.openarchives.org/OAI/2.0/" xmlns:dc="urn:dc">{inside}</OAI-PMH>',
        )


class PycswOai(Oai):
    def answer(self, request):
        query = request.query
        if "metadataPrefix" not in query:
            return self.error("badArgument")
        if query["verb"] == "GetRecord":
            return super().answer(request)
        if query["verb"] == "ListIdentifiers":
            header = self.member(self.slice(0)[0], brief=True)
            return self.wrap(f"<ListIdentifiers>{f'<record>{header}</record>' * 4}</ListIdentifiers>")
        start = max(int(query.get("resumptionToken", 1)), 1) - 1
        return self.listing(
            query["verb"],
            start,
            start + self.page_size + 1 if start + self.page_size < len(self.records) else 0,
        )


class Csw(Oai):
    kind = "csw"

    def answer(self, request):
        query, spaces = request.query, 'xmlns:csw="http://www.opengis.net/cat/csw/2.0.2" xmlns:dc="urn:dc"'
        if query["request"] == "GetRecordById":
            return (
                200,
                f"<csw:GetRecordByIdResponse {spaces}>{self.member(self.records[query['id']])}</csw:GetRecordByIdResponse>",
            )
        start = int(query["startPosition"])
        following = start + self.page_size if start + self.page_size <= len(self.records) else 0
        members = "".join(
            self.member(row, query["elementSetName"] != "full") for row in self.slice(start - 1)
        )
        counts = f'numberOfRecordsMatched="{len(self.records)}" nextRecord="{following}"'
        results = f"<csw:SearchResults {counts}>{members}</csw:SearchResults>"
        return 200, f"<csw:GetRecordsResponse {spaces}>{results}</csw:GetRecordsResponse>"

    def member(self, row, brief=False):
        text = "" if brief else f"<dc:description>{row['text']}</dc:description>"
        stamp = f"<dc:modified>{row['stamp']}</dc:modified>"
        return f"<csw:Record><dc:identifier>{row['id']}</dc:identifier>{stamp}{text}</csw:Record>"


class GeoNetwork(Csw):
    """Its two limits are small here, and tests lower the product's to match."""

    window, highest_count = 12, None
    past_the_window = (
        200,
        "<ExceptionReport><Exception>Result window is too large</Exception></ExceptionReport>",
    )

    def answer(self, request):
        if int(request.query.get("startPosition", 1)) - 1 + self.page_size > self.window:
            return self.past_the_window
        status, text = super().answer(request)
        total = min(len(self.records), self.highest_count or len(self.records))
        return status, re.sub(r'Matched="\d+"', f'Matched="{total}"', text)
