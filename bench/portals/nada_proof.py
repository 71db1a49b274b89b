"""Push to a real NADA and undo it, and compare its whole database and its uploaded files at each step."""

import json
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from portals import nada_site
from portals.nada_samples import TYPES
from portals.nada_site import MINTED, RENAMED, WITH_FILE
from portals.proof import RIGHT, WRONG, Curator, expect

Tables = dict[str, list[dict[str, Any]]]
Changes = dict[str, list[tuple[str, Any, Any]]]  # For each type: paths, with their old and new values.

_AT_RISK = (MINTED, RENAMED, WITH_FILE)
# NADA writes these rows again with any update, under new numbers that nothing refers to.
_RENUMBERED = ("survey_years", "survey_countries", "survey_repos", "survey_facets")


def prove(servers: dict[str, str]) -> None:
    with tempfile.TemporaryDirectory() as name:
        curator = Curator(Path(name), "nada", servers["nada"], servers["nada_key"])
        _fixes(curator, servers)
        _other_changes(curator, servers)
    _plain_updates(servers)


def _fixes(curator: Curator, servers: dict[str, str]) -> None:
    address = f"nada+{servers['nada']}"
    curator.run("pull", address, "--output", "all.jsonl", NADA_API_HOST="")
    pulled = [json.loads(line)["idno"] for line in (curator.folder / "all.jsonl").read_bytes().splitlines()]
    idnos = sorted(row["idno"] for row in _state(servers)["surveys"])
    expect(f"all {len(idnos)} studies are pulled from NADA, with no key", sorted(pulled) == idnos)
    curator.accept("all.jsonl")
    for kind in TYPES:
        nada_site.post(servers, f"datasets/options/{kind}-hidden", json={"published": 0})
    exact, before = _exact(servers), _state(servers)
    curator.run("push", "--to", address, status=3)
    expect("without --yes nothing changes", _exact(servers) == exact)

    pushed = curator.run("push", "--to", address, "--yes", "--receipt", "first.receipt", status=3)
    after, wanted = _state(servers), _corrected(before)
    for kind in TYPES:
        was, now, right = (_of_type(tables, kind) for tables in (before, after, wanted))
        counts = f"{len(now['surveys'])} studies, {len(now['resources'])} resources, {len(now['survey_tags'])} tags"
        expect(
            f"nothing but the fixes differs for {kind} ({counts})",
            was != now == right,
            _differences(right, now),
        )
    claim = f"nothing else differs in its {len(after) - 1} tables and {len(after['uploads'])} uploaded files"
    expect(claim, after == wanted, _differences(wanted, after))
    reasons = ("keep the old tag", "take away its DOI", "rename the study", "delete its data file")
    expect(
        "tags, and the studies that an update would harm, are refused",
        all(each in pushed.stderr for each in reasons),
        pushed.stderr,
    )
    exact = _exact(servers)
    curator.run("push", "--to", address, "--yes", status=3)
    expect("a second push, with only refused fixes left, writes nothing", _exact(servers) == exact)
    curator.run("push", "--undo", "first.receipt", "--to", address, "--yes")
    expect("undoing restores every type", _state(servers) == before, _differences(before, _state(servers)))


def _other_changes(curator: Curator, servers: dict[str, str]) -> None:
    """No rule suggests these, so they are asked for by undoing a receipt that is written here."""
    address = f"nada+{servers['nada']}"

    def ask(changes: Changes, receipt: str, status: int) -> str:
        lines: list[dict[str, Any]] = [{"format": "reviewfleet-receipt", "version": 1, "to": address}]
        for kind, each in changes.items():
            fields = [{"path": f"metadata.{path}", "old": new, "new": old} for path, old, new in each]
            lines.append({"sent": {"id": f"{kind}-public", "record": kind, "fields": fields}})
        (curator.folder / "asked.receipt").write_text("".join(f"{json.dumps(line)}\n" for line in lines))
        options = ("--undo", "asked.receipt", "--to", address, "--yes", "--receipt", receipt)
        return curator.run("push", *options, status=status).stderr

    exact, before = _exact(servers), _state(servers)
    harmful: Changes = {
        kind: [
            (f"{part}.idno", f"{kind}-public", "another"),
            ("tags[0].tag", "added later", "another"),
            ("resources", None, [{"dctype": "web", "title": "Another"}]),
        ]
        for kind, (part, _) in TYPES.items()
    }
    said = ask(harmful, "harmful.receipt", 3)
    expect(
        "a change to the idno, a tag or the resources of any type is refused, and writes nothing",
        said.count("change it on the portal") == 3 * len(TYPES) and _exact(servers) == exact,
        said,
    )
    harmless: dict[str, Changes] = {
        "a new field": {kind: [(f"{part}.{key}", None, "Added")] for kind, (part, key) in TYPES.items()},
        "a shorter list": {kind: [("additional.lines", ["One", "Two", "Three"], ["Two"])] for kind in TYPES},
    }
    for name, changes in harmless.items():
        said = ask(changes, f"{name}.receipt", 0)
        changed = _differences(before, _state(servers))
        curator.run("push", "--undo", f"{name}.receipt", "--to", address, "--yes")
        expect(
            f"{name} is pushed to every type, and undone without a trace",
            f"Changed {len(TYPES)} fields" in said
            and list(changed) == ["surveys"]
            and _state(servers) == before,
            (list(changed), _differences(before, _state(servers))),
        )


def _plain_updates(servers: dict[str, str]) -> None:
    """The harm that a push avoids is real, and the comparison sees it."""
    for idno, table, key in [
        *(
            (f"{kind}-public", "resources", "resource_id")
            for kind in ("document", "table", "video", "geospatial")
        ),
        ("image-public", "survey_tags", "tag"),
        (MINTED, "surveys", "doi"),
        (RENAMED, "surveys", "idno"),
        (WITH_FILE, "data_files", "file_name"),
    ]:
        kind = idno.partition("-")[0]
        before = _state(servers)[table]
        nada_site.post(servers, f"datasets/update/{kind}/{idno}", json={"additional": {"note": "Plain"}})
        lost = Counter(row[key] for row in before) - Counter(row[key] for row in _state(servers)[table])
        expect(f"a plain update of {idno} loses {list(lost)} from {table}.{key}", bool(lost))


def _exact(servers: dict[str, str]) -> Tables:
    return {name: rows for name, rows in nada_site.stored(servers).items() if name != "sitelogs"}


def _state(servers: dict[str, str]) -> Tables:
    """Without what NADA changes by itself with any update."""
    tables = _exact(servers)
    kinds = {row["id"]: row["type"] for row in tables["surveys"]}
    for row in tables["surveys"]:
        # `keywords` is the metadata again, as one text for the search.
        del row["changed"], row["ts_time"], row["keywords"]
        row["metadata"].pop("tags", None)  # A copy of survey_tags, which is what NADA shows.
    renumbered = {name: set(TYPES) for name in _RENUMBERED}
    renumbered |= {"survey_tags": {"image"}, "data_files": {"geospatial"}, "variables": {"geospatial"}}
    for name, types in renumbered.items():
        for row in tables[name]:
            if kinds[row["sid"]] in types:
                del row["uid" if name == "variables" else "id"]
        tables[name].sort(key=json.dumps)
    return tables


def _corrected(tables: Tables) -> Tables:
    studies = [
        row if row["idno"] in _AT_RISK else json.loads(json.dumps(row).replace(WRONG, RIGHT))
        for row in tables["surveys"]
    ]
    return tables | {"surveys": studies}


def _of_type(tables: Tables, kind: str) -> Tables:
    studies = [row for row in tables["surveys"] if row["type"] == kind]
    ids = {row["id"] for row in studies}
    return {
        name: [row for row in rows if row.get("sid", row.get("survey_id")) in ids]
        for name, rows in tables.items()
    } | {"surveys": studies}


def _differences(one: Tables, other: Tables) -> dict[str, tuple[list[str], list[str]]]:
    """For each table that differs, a row that only the first has, and one that only the second has."""
    found = {}
    for name in one:
        first, second = (Counter(map(json.dumps, tables[name])) for tables in (one, other))
        if first != second:
            found[name] = (list(first - second)[:1], list(second - first)[:1])
    return found
