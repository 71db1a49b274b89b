"""A pull that is short never counts as whole."""

import json
from pathlib import Path

import pytest

from connectors.pulling import run
from portals import Ckan, Editor, GeoNetwork, Nada
from reviewfleet.connectors import csw
from reviewfleet.connectors.pull import Unfinished
from reviewfleet.errors import PortalError


@pytest.fixture
def small_limits(monkeypatch):
    for name, value in {"_PAGE": 4, "_WINDOW": 12, "_CAPPED_COUNT": 8}.items():
        monkeypatch.setattr(csw, name, value)


def test_ckans_drafts_come_with_a_key_and_an_expired_key_drops_nothing(serve, monkeypatch, caplog):
    portal = serve(
        Ckan, [Ckan.record(0), Ckan.record(1) | {"private": True}, Ckan.record(2) | {"state": "draft"}]
    )
    assert run(portal).written == 3 and not caplog.text
    portal.organisations = ()
    assert run(portal).written == 3 and "Only public datasets" in caplog.text
    whole = Path("out.jsonl").read_text()
    monkeypatch.setenv("CKAN_API_KEY", "an-expired-key")
    with pytest.raises(PortalError, match="check CKAN_API_KEY"):
        run(portal, update=True)
    assert Path("out.jsonl").read_text() == whole


@pytest.mark.parametrize("reply", [GeoNetwork.past_the_window, (400, "Bad request"), (500, "Failed")])
def test_a_listing_that_ends_at_geonetworks_window_is_short(serve, small_limits, reply):
    portal = serve(GeoNetwork, 14)
    portal.past_the_window = reply
    with pytest.raises(Unfinished, match=r"counts 14 records, but listed only 12.*--query.*--keep-short"):
        run(portal)
    pulled = run(portal, keep_short=True)
    assert (pulled.file.name, pulled.written) == ("out.short.xml", 12) and not Path("out.xml").exists()
    portal.window = 100
    assert run(portal).written == 14


def test_a_count_at_geonetworks_cap_is_doubted(serve, small_limits):
    portal = serve(GeoNetwork, 10)
    portal.highest_count = 8
    with pytest.raises(Unfinished, match="counts exactly 8 records"):
        run(portal)
    assert run(portal, keep_short=True).shortfall and not Path("out.xml").exists()


def test_a_search_that_fails_as_no_matches_does_not_lower_the_count(serve):
    portal = serve(Nada)
    portal.hook = lambda request: (
        (200, {"found": 0, "rows": []}) if request.query.get("page") == "2" else None
    )
    with pytest.raises(Unfinished, match="counts 10 records, but listed only 4"):
        run(portal)


def listing(portal, sweeps):
    """The portal has four records, and each sweep lists only some of them."""
    waiting = list(sweeps)

    def hook(request):
        if request.path == "/api/editor":
            ids = waiting.pop(0) if request.query["offset"] == "0" else []
            return 200, {"total": 4, "projects": [{"id": n, "changed": "2025-01-01T00:00:00"} for n in ids]}
        if request.path.endswith("/9"):
            return (200, {"project": Editor.record(9)}) if len(waiting) == 2 else (404, {"status": "failed"})

    portal.hook = hook


def test_a_deleted_record_does_not_stand_in_for_one_that_is_never_listed(serve):
    portal = serve(Editor, 4)
    listing(portal, [[0, 1, 9], [0, 1, 2], [0, 1, 2]])
    with pytest.raises(Unfinished, match="counts 4 records, but listed only 3"):
        run(portal)


def test_a_withheld_record_that_the_last_sweep_misses_still_makes_the_pull_short(serve):
    portal = serve(Editor, 4)
    listing(portal, [[0, 1, 2], [0, 1, 9], [0, 1, 2]])
    with pytest.raises(Unfinished, match="listed only 3"):
        run(portal)


def test_sweeps_that_each_miss_another_record_add_up_without_the_deleted(serve):
    portal = serve(Editor, 4)
    listing(portal, [[0, 1, 9], [0, 2, 3], [1, 2, 3]])
    assert run(portal).shortfall is None
    assert [json.loads(line)["id"] for line in Path("out.jsonl").read_text().splitlines()] == [0, 1, 2, 3]
