"""Pull, review, decide, push and undo against the real servers, and compare every dataset at each step."""

import json
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from portals.ckan_site import call

WRONG, RIGHT = "populaton", "population"
Datasets = dict[str, dict[str, Any]]


class Failed(Exception):
    pass


def prove(servers: dict[str, str]) -> None:
    with tempfile.TemporaryDirectory() as name:
        curator = Curator(Path(name), servers["ckan_token"])
        _ckan(curator, servers["ckan"], servers["ckan_token"])
        _pycsw(curator, servers)


class Curator:
    def __init__(self, folder: Path, token: str) -> None:
        self.folder = folder
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("REVIEWFLEET_", "CKAN_"))
        }
        self._environment = inherited | {
            "REVIEWFLEET_HOME": str(folder / "home"),
            "CKAN_API_KEY": token,
            "CKAN_API_HOST": "127.0.0.1",
        }

    def run(self, *arguments: str, status: int = 0) -> subprocess.CompletedProcess[str]:
        command = [sys.executable, "-m", "reviewfleet", *arguments]
        done = subprocess.run(command, cwd=self.folder, env=self._environment, capture_output=True, text=True)
        print(
            f"$ reviewfleet {' '.join(arguments)}", *done.stderr.splitlines()[-2:], sep="\n    ", flush=True
        )
        if done.returncode != status:
            raise Failed(f"it exited with {done.returncode}, not {status}:\n{done.stderr}")
        return done

    def records(self, name: str) -> Datasets:
        return _comparable([json.loads(line) for line in (self.folder / name).read_bytes().splitlines()])


def _ckan(curator: Curator, url: str, token: str) -> None:
    ask, address = partial(call, url, token), f"ckan+{url}"

    def on_server() -> Datasets:
        """From the database, and not from the search index that `pull` reads."""
        return _comparable([ask("package_show", {"id": each}) for each in ids])

    curator.run("pull", address, "--output", "all.jsonl")
    ids = list(curator.records("all.jsonl"))
    total = ask("package_search", {"rows": 0, "include_private": True})["count"]
    before = on_server()
    _expect(
        f"all {total:,} datasets are pulled as they are",
        len(ids) == total and curator.records("all.jsonl") == before,
    )
    curator.run("pull", address, "--output", "some.jsonl", "--organisation", "health")
    owned = {key: each for key, each in before.items() if each["organization"]["name"] == "health"}
    _expect(f"an organisation's {len(owned)} are pulled alone", curator.records("some.jsonl") == owned)

    reviewed = curator.run("review", "all.jsonl", "--format", "jsonl", "--possible").stdout
    acceptance = {"decision": "accept", "wrong": WRONG, "right": RIGHT, "who": "proof"}
    decisions = [
        json.dumps(acceptance | {"record": job["record"], "path": path})
        for job in map(json.loads, reviewed.splitlines())
        for finding in job["findings"]
        for path in finding["current_metadata"]
        if WRONG in str(finding["edits"])
    ]
    (curator.folder / "reviewfleet.decisions").write_text("\n".join(decisions))
    edited = next(
        key for key, each in before.items() if WRONG in each["notes"] and WRONG not in each["title"]
    )
    before[edited]["notes"] += " Edited since the review."
    ask("package_revise", {"match": {"id": edited}, "update": {"notes": before[edited]["notes"]}})
    curator.run("push", "--to", address, status=3)
    _expect("without --yes nothing changes", on_server() == before)

    pushed = curator.run("push", "--to", address, "--yes", "--receipt", "first.receipt", status=3)
    _expect(
        "the edited dataset is refused",
        f"{before[edited]['title']}, notes: the value has changed" in pushed.stderr,
    )
    wanted = {key: each if key == edited else _corrected(each) for key, each in before.items()}
    after = on_server()
    wrong = [each["name"] for key, each in after.items() if each != wanted[key]]
    fixed = sum(after[key] != before[key] for key in before)
    _expect(
        f"{fixed} datasets have their fixes, and nothing else differs", bool(fixed) and not wrong, wrong[:5]
    )
    again = curator.run("push", "--to", address, "--yes", status=3)
    _expect("a second push writes nothing", "Changed 0 fields" in again.stderr and on_server() == after)

    updated = curator.run("pull", address, "--output", "all.jsonl", "--update")
    is_lean = f", {fixed + 1:,} of them" in updated.stderr
    _expect("an update fetches only what changed", is_lean and curator.records("all.jsonl") == after)
    curator.run("push", "--undo", "first.receipt", "--to", address, "--yes")
    _expect("undoing restores every dataset", on_server() == before)


def _pycsw(curator: Curator, servers: dict[str, str]) -> None:
    def pull(kind: str, *options: str) -> set[str]:
        curator.run("pull", f"{kind}+{servers[kind]}", "--output", f"{kind}.xml", *options)
        records = ElementTree.parse(curator.folder / f"{kind}.xml").getroot()[0]
        return {record.findtext(".//{*}identifier", "") for record in records}

    def typos(kind: str) -> int:
        lines = curator.run("review", f"{kind}.xml", "--format", "jsonl").stdout.splitlines()
        return sum(WRONG in json.dumps(json.loads(line)["findings"]) for line in lines)

    every = pull("csw")
    _expect(f"both protocols give the same {len(every)} records", len(every) > 100 and pull("oai") == every)
    _expect("their reviews find the same typos", 0 < typos("csw") == typos("oai"))
    updated = curator.run("pull", f"csw+{servers['csw']}", "--output", "csw.xml", "--update")
    _expect("an update by CSW fetches nothing", ", 0 of them" in updated.stderr)
    _expect("an update by OAI-PMH keeps every record", pull("oai", "--update") == every and typos("oai") > 0)
    recent = pull("csw", "--since", "2024-06-01")
    _expect(
        "both give the same recent records",
        set() < recent < every and pull("oai", "--since", "2024-06-01") == recent,
    )
    _expect("a query narrows the pull", set() < pull("csw", "--query", "air quality") < every)
    curator.run("pull", f"csw+{servers['csw']}", "--output", "csw.xml", "--schema", "iso")
    _expect("ISO records are reviewed too", typos("csw") > 0)


def _comparable(datasets: list[dict[str, Any]]) -> Datasets:
    """Without what CKAN changes by itself: times of modification, tags' ids, and the order of tags and extras."""
    for each in datasets:
        for part in (each, *each["resources"]):
            del part["metadata_modified"]
        each["tags"] = sorted(tag["name"] for tag in each["tags"])
        each["extras"] = {extra["key"]: extra["value"] for extra in each["extras"]}
    return {each["id"]: each for each in datasets}


def _corrected(dataset: dict[str, Any]) -> dict[str, Any]:
    corrected = json.loads(json.dumps(dataset).replace(WRONG, RIGHT))
    # Two tags are not merged, since that could not be undone.
    return dict(corrected, tags=dataset["tags"] if RIGHT in dataset["tags"] else sorted(corrected["tags"]))


def _expect(claim: str, holds: bool, detail: object = "") -> None:
    if not holds:
        raise Failed(f"it is not true that {claim}. {detail}")
    print(f"OK: {claim}.", flush=True)
