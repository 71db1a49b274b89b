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
DRAFT = {
    "name": "unfinished",
    "title": "An unfinished dataset",
    "notes": f"It covers the whole {WRONG} of the city.",
    "owner_org": "health",
    "state": "draft",
}
Datasets = dict[str, dict[str, Any]]


class Failed(Exception):
    pass


def prove(servers: dict[str, str]) -> None:
    with tempfile.TemporaryDirectory() as name:
        curator = Curator(Path(name), "ckan", servers["ckan"], servers["ckan_token"])
        _ckan(curator, servers["ckan"], servers["ckan_token"])
        _pycsw(curator, servers)


class Curator:
    def __init__(self, folder: Path, kind: str, url: str, token: str) -> None:
        self.folder = folder
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("REVIEWFLEET_", "CKAN_", "NADA_", "OAI_", "CSW_"))
        }
        key = {f"{kind.upper()}_API_KEY": token, f"{kind.upper()}_API_HOST": url}
        self._environment = inherited | key | {"REVIEWFLEET_HOME": str(folder / "home")}

    def run(self, *arguments: str, status: int = 0, **settings: str) -> subprocess.CompletedProcess[str]:
        command, env = [sys.executable, "-m", "reviewfleet", *arguments], self._environment | settings
        done = subprocess.run(command, cwd=self.folder, env=env, capture_output=True, text=True)
        print(
            f"$ reviewfleet {' '.join(arguments)}", *done.stderr.splitlines()[-2:], sep="\n    ", flush=True
        )
        if done.returncode != status:
            raise Failed(f"it exited with {done.returncode}, not {status}:\n{done.stderr}")
        return done

    def start(self, *arguments: str, **settings: str) -> subprocess.Popen[bytes]:
        command = [sys.executable, "-m", "reviewfleet", *arguments]
        return subprocess.Popen(command, cwd=self.folder, env=self._environment | settings)

    def accept(self, name: str) -> None:
        """Review the file, and accept each finding about the planted typo."""
        reviewed = self.run("review", name, "--format", "jsonl", "--possible").stdout
        acceptance = {"decision": "accept", "wrong": WRONG, "right": RIGHT, "who": "proof"}
        decisions = [
            json.dumps(acceptance | {"record": job["record"], "path": path})
            for job in map(json.loads, reviewed.splitlines())
            for finding in job["findings"]
            for path in finding["current_metadata"]
            if WRONG in str(finding["edits"])
        ]
        (self.folder / "reviewfleet.decisions").write_text("\n".join(decisions))

    def records(self, name: str) -> Datasets:
        return _comparable([json.loads(line) for line in (self.folder / name).read_bytes().splitlines()])


def _ckan(curator: Curator, url: str, token: str) -> None:
    ask, address = partial(call, url, token), f"ckan+{url}"

    def on_server() -> Datasets:
        """From the database, and not from the search index that `pull` reads."""
        return _comparable([ask("package_show", {"id": each}) for each in ids])

    draft = ask("package_create", DRAFT)["id"]
    curator.run("pull", address, "--output", "all.jsonl")
    ids = list(curator.records("all.jsonl"))
    total = ask("package_search", {"rows": 0, "include_private": True})["count"] + 1
    before = on_server()
    expect(
        f"all {total:,} datasets, with a draft among them, are pulled as they are",
        len(ids) == total and draft in ids and curator.records("all.jsonl") == before,
    )
    curator.run("pull", address, "--output", "some.jsonl", "--organisation", "health")
    owned = {key: each for key, each in before.items() if each["organization"]["name"] == "health"}
    expect(f"an organisation's {len(owned)} are pulled alone", curator.records("some.jsonl") == owned)

    curator.run("pull", address, "--output", "public.jsonl", CKAN_API_HOST="")
    public = {key: each for key, each in before.items() if not each["private"] and key != draft}
    expect(
        f"a key that is tied to no host gives the {len(public):,} public ones",
        curator.records("public.jsonl") == public,
    )
    refused = curator.run("pull", address, "--output", "none.jsonl", status=2, CKAN_API_KEY="mistyped")
    expect("a wrong key is not taken for none", "check CKAN_API_KEY" in refused.stderr)

    curator.accept("all.jsonl")
    edited = next(
        key
        for key, each in before.items()
        if WRONG in each["notes"] and WRONG not in each["title"] and key != draft
    )
    before[edited]["notes"] += " Edited since the review."
    ask("package_revise", {"match": {"id": edited}, "update": {"notes": before[edited]["notes"]}})
    curator.run("push", "--to", address, status=3)
    expect("without --yes nothing changes", on_server() == before)

    pushed = curator.run("push", "--to", address, "--yes", "--receipt", "first.receipt", status=3)
    expect(
        "the edited dataset is refused",
        f"{before[edited]['title']}, notes: the value has changed" in pushed.stderr,
    )
    wanted = {key: each if key == edited else _corrected(each) for key, each in before.items()}
    after = on_server()
    wrong = [each["name"] for key, each in after.items() if each != wanted[key]]
    fixed = sum(after[key] != before[key] for key in before)
    expect(
        f"{fixed} datasets have their fixes, and nothing else differs", bool(fixed) and not wrong, wrong[:5]
    )
    expect(
        "the draft has its fix, and is still a draft",
        RIGHT in after[draft]["notes"] and after[draft]["state"] == "draft",
    )
    again = curator.run("push", "--to", address, "--yes", status=3)
    expect("a second push writes nothing", "Changed 0 fields" in again.stderr and on_server() == after)

    updated = curator.run("pull", address, "--output", "all.jsonl", "--update")
    is_lean = f", {fixed + 1:,} of them" in updated.stderr
    expect("an update fetches only what changed", is_lean and curator.records("all.jsonl") == after)
    curator.run("push", "--undo", "first.receipt", "--to", address, "--yes")
    expect("undoing restores every dataset", on_server() == before)


def _pycsw(curator: Curator, servers: dict[str, str]) -> None:
    def pull(kind: str, *options: str) -> set[str]:
        curator.run("pull", f"{kind}+{servers[kind]}", "--output", f"{kind}.xml", *options)
        records = ElementTree.parse(curator.folder / f"{kind}.xml").getroot()[0]
        return {record.findtext(".//{*}identifier", "") for record in records}

    def typos(kind: str) -> int:
        lines = curator.run("review", f"{kind}.xml", "--format", "jsonl").stdout.splitlines()
        return sum(WRONG in json.dumps(json.loads(line)["findings"]) for line in lines)

    every = pull("csw")
    expect(f"both protocols give the same {len(every)} records", len(every) > 100 and pull("oai") == every)
    expect("their reviews find the same typos", 0 < typos("csw") == typos("oai"))
    updated = curator.run("pull", f"csw+{servers['csw']}", "--output", "csw.xml", "--update")
    expect("an update by CSW fetches nothing", ", 0 of them" in updated.stderr)
    expect("an update by OAI-PMH keeps every record", pull("oai", "--update") == every and typos("oai") > 0)
    recent = pull("csw", "--since", "2024-06-01")
    expect(
        "both give the same recent records",
        set() < recent < every and pull("oai", "--since", "2024-06-01") == recent,
    )
    expect("a query narrows the pull", set() < pull("csw", "--query", "air quality") < every)
    curator.run("pull", f"csw+{servers['csw']}", "--output", "csw.xml", "--schema", "iso")
    expect("ISO records are reviewed too", typos("csw") > 0)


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


def expect(claim: str, holds: bool, detail: object = "") -> None:
    if not holds:
        raise Failed(f"it is not true that {claim}. {detail}")
    print(f"OK: {claim}.", flush=True)
