"""What a pull and a push leave on disk."""

import os
from pathlib import Path

import pytest

from connectors.pulling import run
from portals import Ckan, Csw, Oai
from reviewfleet.errors import PortalError
from reviewfleet.records.reading import read_records
from reviewfleet.records.record import Record


@pytest.fixture
def usual_umask():
    earlier = os.umask(0o022)
    yield
    os.umask(earlier)


def mode(path):
    return Path(path).stat().st_mode & 0o777


def test_nobody_new_can_read_closed_records(serve, usual_umask, monkeypatch):
    portal = serve(Ckan, 2)
    run(portal)
    assert mode("out.jsonl") == mode(".out.jsonl.pull") == 0o600
    Path("out.jsonl").chmod(0o640)
    run(portal, update=True)
    assert mode("out.jsonl") == 0o640
    monkeypatch.delenv("CKAN_API_KEY")
    run(portal, Path("public.jsonl"))
    assert mode("public.jsonl") == 0o644


@pytest.mark.parametrize("kind", [Oai, Csw])
def test_a_bad_character_in_a_page_spoils_only_its_own_record(serve, kind):
    texts = ["Café 数据", "A \x0b tab", "Café 数据", "R & D", "Café 数据"]
    assert run(serve(kind, [kind.record(n, text) for n, text in enumerate(texts)])).written == 5
    assert all(f">{text}<" in Path("out.xml").read_text() for text in texts)
    assert [isinstance(each, Record) for each in read_records(["out.xml"])] == [
        True,
        False,
        True,
        False,
        True,
    ]


def test_a_damaged_token_is_not_followed(serve):
    portal = serve(Oai)
    portal.hook = lambda request: portal.listing("ListRecords", 0, "at=4&set=all")
    with pytest.raises(PortalError, match="token that is not valid XML"):
        run(portal)
