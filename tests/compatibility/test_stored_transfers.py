"""A release's pulls go on from where they stopped, and its receipts undo their pushes."""

import json
import sqlite3
from contextlib import closing

import pytest

from portals import KEY, Ckan, Csw, Dataverse, Editor, Nada, Oai
from release import MENDED, PORTAL_URL, TYPO, as_if_recorded_now, by_proxy

NEEDS = "portals/pulls.json"


def pull(rig, portal, output, *options):
    """The requests that it took."""
    portal.requests.clear()
    ran = rig.run("pull", f"{portal.kind}+{PORTAL_URL}", "--output", output, *options, env=by_proxy(portal))
    assert ran.code == 0, ran
    return ran, len(portal.requests)


def restore(release, output):
    with closing(sqlite3.connect(release / f".{output}.pull")) as progress:
        progress.executescript("\n".join(as_if_recorded_now(release / "pulls.json")["progress"][output]))


@pytest.mark.parametrize("kind", [Ckan, Nada, Editor, Dataverse, Oai, Csw])
def test_a_stopped_pull_goes_on(release, local, kind):
    suffix = ".xml" if issubclass(kind, Oai) else ".jsonl"
    restore(release, kind.kind + suffix)
    with closing(kind(map(kind.record, range(10)))) as portal:
        (_, resumed), (_, fresh) = (pull(local, portal, name + suffix) for name in (kind.kind, "fresh"))
    assert (release / (kind.kind + suffix)).read_text() == (release / f"fresh{suffix}").read_text()
    assert resumed < fresh


def test_a_finished_pull_is_updated_with_only_what_changed(release, local):
    restore(release, "whole.jsonl")
    with closing(Ckan(map(Ckan.record, range(4)))) as portal:
        ran, _ = pull(local, portal, "whole.jsonl", "--update")
    assert "4 records, 1 of them fetched anew" in ran.err
    pulled = (release / "whole.jsonl").read_text().splitlines()
    assert [*map(json.loads, pulled)] == [*portal.records.values()]


@pytest.mark.parametrize("kind", [Ckan, Nada, Editor, Dataverse])
def test_a_receipt_undoes_its_push(release, local, kind):
    name = kind.kind.upper()
    local.env |= {f"{name}_API_KEY": KEY, f"{name}_API_HOST": "127.0.0.1"}
    with closing(kind([kind.record(number, MENDED) for number in (1, 2)])) as portal:
        receipt = (release / f"{kind.kind}.receipt").read_text().replace(PORTAL_URL, portal.url)
        ran = local.run(
            "push", "--undo", local.write("old.receipt", receipt), "--to", portal.address, "--yes"
        )
    assert ran.code == 0, ran
    pushed, other = (json.dumps(portal.records[portal.id_of(kind.record(n))]) for n in (1, 2))
    assert TYPO in pushed and MENDED not in pushed and TYPO not in other
