"""A pull gives the whole catalogue, or no file and the reason."""

import gzip
import json
import random
from datetime import date
from pathlib import Path
from xml.etree import ElementTree

import pytest

from connectors.pulling import output_of, run
from portals import KEY, Ckan, Csw, Dataverse, Editor, Nada, Oai, PycswOai
from reviewfleet.connectors import connect, session
from reviewfleet.connectors.pull import Unfinished, pull
from reviewfleet.errors import InputError, PortalError
from reviewfleet.records.reading import read_records
from reviewfleet.records.record import Record

EVERY = [Ckan, Nada, Editor, Dataverse, Oai, PycswOai, Csw]


def lines(path="out.jsonl"):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def texts(portal):
    entries = list(read_records([str(output_of(portal))]))
    assert all(isinstance(entry, Record) for entry in entries), entries
    return [json.dumps(entry.data, ensure_ascii=False) for entry in entries]


def answer_once(portal, when, *replies):
    waiting = list(replies)
    portal.hook = lambda request: waiting.pop(0) if waiting and when(request) else None


@pytest.mark.parametrize("kind", EVERY)
def test_every_page_is_pulled_and_an_update_fetches_only_what_changed(serve, kind):
    portal = serve(kind, [kind.record(n, f"Café {n}.") for n in range(10)])
    assert run(portal).written == 10
    assert all(f"Café {n}." in text for n, text in enumerate(texts(portal)))
    if isinstance(portal, Oai):
        ElementTree.parse("out.xml")  # Every prefix is declared.
    else:
        assert lines() == list(portal.records.values())

    for record in (kind.record(3, "Edited"), kind.record(10, "Added")):
        portal.touch(record)
        portal.records[portal.id_of(record)] = record
    del portal.records[portal.id_of(kind.record(5))]
    pulled = run(portal, update=True)
    assert (pulled.written, pulled.fetched) == (10, 10 if kind is PycswOai else 2)
    assert (
        "Edited" in texts(portal)[3]
        and "Added" in texts(portal)[9]
        and "Café 5" not in "".join(texts(portal))
    )
    assert run(portal, since=date(2025, 2, 1)).written == 2


def test_an_update_fetches_again_what_was_edited_in_the_file(serve):
    portal, output = serve(Nada), Path("out.jsonl.gz")
    run(portal, output)
    whole = output.read_bytes()
    output.write_bytes(gzip.compress(gzip.decompress(whole).replace(b"Fine", b"Mine", 1)))
    assert run(portal, output, update=True).fetched == 1
    assert output.read_bytes() == whole


@pytest.mark.parametrize("kind", EVERY)
def test_an_outage_leaves_the_old_file_and_the_next_pull_goes_on(serve, kind):
    portal = serve(kind, 20)
    output_of(portal).write_text("old")
    portal.hook = lambda request: (502, "Bad gateway") if len(portal.requests) > 3 else None
    with pytest.raises(Unfinished, match="502"):
        run(portal)
    assert output_of(portal).read_text() == "old"
    portal.hook = lambda request: None
    pulled = run(portal)
    assert pulled.written == len(texts(portal)) == 20 and pulled.fetched < 20 + (kind is Dataverse)


def test_a_wait_that_the_server_asks_for_is_kept(serve, monkeypatch):
    portal, waits = serve(Ckan), []
    connector = connect(portal.address)
    monkeypatch.setattr(connector.session._closed, "wait", waits.append)
    answer_once(
        portal, lambda request: "search" in request.path, (429, "", {"Retry-After": "40"}), (None, "")
    )
    assert pull(connector, Path("out.jsonl"), lambda *_: None, update=False, keep_short=False).written == 10
    assert 30 < max(waits) <= 40
    portal.hook = lambda request: (503, "", {"Retry-After": "Fri, 31 Dec 2100 23:59:59 GMT"})
    with pytest.raises(PortalError, match="asks for a wait"):
        run(portal)


@pytest.mark.parametrize("seed", range(12))
def test_records_that_come_and_go_during_a_pull_hide_no_others(serve, seed):
    chance, portal = random.Random(seed), serve(Ckan, [Ckan.record(2 * n) for n in range(14)])

    def edit(request):
        if len(portal.requests) in (3, 4) and chance.random() < 0.8:
            if seed % 3:
                del portal.records[chance.choice(list(portal.records))]
            if seed % 3 != 1:  # With both, the total stays as it was.
                record = Ckan.record(2 * chance.randrange(14) + 1)
                portal.records[record["id"]] = record

    portal.hook = edit
    run(portal)
    assert sorted(record["id"] for record in lines()) == sorted(portal.records)


def test_a_short_listing_writes_no_file_unless_asked(serve):
    portal = serve(Editor)
    portal.hook = lambda request: (
        (200, {"total": 10, "projects": []}) if request.query.get("offset") == "8" else None
    )
    with pytest.raises(Unfinished, match="counts 10 records, but listed only 8"):
        run(portal)
    assert not Path("out.jsonl").exists()
    pulled = run(portal, keep_short=True)
    assert pulled.shortfall and len(lines("out.short.jsonl")) == 8 and not Path("out.jsonl").exists()


@pytest.mark.parametrize("status", [403, 500])
def test_a_record_that_the_server_withholds_is_named(serve, status):
    portal = serve(Editor)
    portal.hook = lambda request: (status, "") if request.path.endswith("/7") else None
    with pytest.raises(Unfinished, match=f"1 of the listed records could not be fetched .7: .* {status}"):
        run(portal)
    portal.hook = lambda request: None
    pulled = run(portal)
    assert (pulled.written, pulled.fetched) == (10, 1)


def test_deleted_records_count_but_are_left_out_and_an_expired_token_lists_again(serve):
    portal = serve(Oai, [Oai.record(n, None if n == 2 else "Fine") for n in range(10)])
    answer_once(
        portal, lambda request: "resumptionToken" in request.query, portal.error("badResumptionToken")
    )
    assert run(portal).written == len(texts(portal)) == 9


def test_a_server_that_repeats_a_page_ends_the_pull(serve):
    portal = serve(Oai)
    portal.hook = lambda request: portal.listing(request.query["verb"], 0, "again")
    with pytest.raises(Unfinished, match="listed only 4"):
        run(portal)


@pytest.mark.parametrize(
    ("kind", "reply", "cause"),
    [
        (Ckan, (200, {"success": False, "error": {"message": f"Bad {KEY}"}}), r"Bad \[key\]"),
        (Ckan, (200, "<html>Log in</html>"), "does not answer as a ckan server"),
        (Ckan, (200, {"result": {"count": 1, "results": [3]}}), "does not answer as a ckan server"),
        (Nada, (400, {"status": "failed", "errors": "No such collection"}), "No such collection"),
        (Editor, (401, "Denied"), "check EDITOR_API_KEY"),
        (Oai, (200, '<OAI-PMH><error code="cannotDisseminateFormat"/></OAI-PMH>'), "cannotDisseminateFormat"),
        (Oai, (200, "<html><p>Log in</p></html>"), "<html>"),
        (
            Csw,
            (200, "<ExceptionReport><Exception><Text>No filter</Text></Exception></ExceptionReport>"),
            "No filter",
        ),
    ],
)
def test_an_error_is_told_in_the_servers_words_and_leaves_nothing(serve, kind, reply, cause, tmp_path):
    portal = serve(kind)
    portal.hook = lambda request: reply
    with pytest.raises(PortalError, match=cause):
        run(portal)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("kind", [Ckan, Nada, Dataverse])
def test_the_key_goes_to_its_host_and_into_no_file(serve, kind, tmp_path):
    first, second = serve(kind), serve(kind, [kind.record(1, f"See ?key={KEY}")])

    def redirect(request):
        query = session.URL("", params=request.query).query.decode()
        return 302, "", {"Location": f"{second.url}{request.path}?{query}"}

    first.hook = redirect
    assert run(first).written == 1
    assert all(request.headers[kind.key_header] == KEY for request in first.requests)
    assert not any(KEY in str(request.headers) for request in second.requests)
    assert not any(KEY.encode() in path.read_bytes() for path in tmp_path.iterdir())


def test_a_filter_is_sent_or_refused_and_never_dropped(serve):
    portal = serve(Ckan)
    assert run(portal, organisation="north").written == 5
    with pytest.raises(InputError, match="another address, filter or key"):
        run(portal, update=True)
    with pytest.raises(InputError, match="oai has no --query"):
        run(serve(Oai), query="rain")
    with pytest.raises(InputError, match="collection's number"):
        run(serve(Editor), set="health")


@pytest.mark.parametrize("rest", ["", "/", "/api", "/api/3/action/package_search?rows=5"])
def test_the_address_of_the_api_is_as_good_as_the_portals(rest):
    assert connect(f"ckan+https://example.org/data{rest}").address == "ckan+https://example.org/data"


@pytest.mark.parametrize(
    "address", ["https://example.org", "ftp+https://x", "ckan+example.org", "ckan+https://a:b@x"]
)
def test_a_bad_address_is_refused(address):
    with pytest.raises(InputError):
        connect(address)
