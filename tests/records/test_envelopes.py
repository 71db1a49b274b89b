"""A page of any usual API gives its records, and is never taken for the whole list."""

import json
from pathlib import Path

import pytest

from reviewfleet.records.reading import read_records
from reviewfleet.records.record import BadRecord, Record


class Answer:
    """One page of two records, from a list of `total`."""

    def __init__(self, number, total=4, name="d", host="a.example"):
        self.number, self.total, self.start = number, total, 2 * (number - 1)
        self.rows = [
            {"id": f"{name}{n}", "title": "Bus"} for n in range(self.start, min(self.start + 2, total))
        ]
        address = f"https://{host}/api?q={name}&page={{}}&size=2"
        self.own = address.format(number)
        self.next = address.format(number + 1) if 2 * number < total else None
        self.prev = address.format(number - 1) if number > 1 else None
        self.links = {
            rel: to for rel, to in (("self", self.own), ("next", self.next), ("prev", self.prev)) if to
        }
        self.link_list = [{"rel": rel, "href": to} for rel, to in self.links.items()]

    def xml(self, form):
        return "".join(form.format(f"<identifier>{row['id']}</identifier>") for row in self.rows)


COUNTED = {
    "json:api": lambda a: {
        "data": a.rows,
        "meta": {"total": a.total},
        "links": a.links,
        "included": [{"id": "x"}],
    },
    "zenodo": lambda a: {"hits": {"hits": a.rows, "total": a.total}, "aggregations": {}, "links": a.links},
    "hal": lambda a: {
        "_embedded": {"studies": a.rows},
        "_links": {rel: {"href": to} for rel, to in a.links.items()},
        "page": {"totalElements": a.total, "number": a.number - 1},
    },
    "ogc": lambda a: {
        "type": "FeatureCollection",
        "features": a.rows,
        "numberMatched": a.total,
        "links": a.link_list,
    },
    "solr": lambda a: {
        "responseHeader": {"params": {"q": "*"}},
        "response": {"numFound": a.total, "start": a.start, "docs": a.rows},
    },
    "hydra": lambda a: {
        "@id": "/all",
        "member": a.rows,
        "totalItems": a.total,
        "view": {"@id": a.own, "next": a.next},
    },
    "odata": lambda a: {
        "@odata.context": "x",
        "@odata.count": a.total,
        "value": a.rows,
        "@odata.nextLink": a.next,
    },
    "arcgis": lambda a: {
        "query": "",
        "total": a.total,
        "start": a.start + 1,
        "nextStart": -1,
        "results": a.rows,
    },
    "crossref": lambda a: {
        "status": "ok",
        "message-type": "work-list",
        "message": {
            "total-results": a.total,
            "items": a.rows,
            "next-cursor": "x",
            "query": {"start-index": a.start},
        },
    },
    "django": lambda a: {"count": a.total, "next": a.next, "previous": a.prev, "results": a.rows},
    "openalex": lambda a: {"meta": {"count": a.total, "page": a.number}, "results": a.rows, "group_by": []},
    "opendatasoft 1": lambda a: {"nhits": a.total, "parameters": {"start": a.start}, "datasets": a.rows},
    "spring": lambda a: {
        "content": a.rows,
        "totalElements": a.total,
        "number": a.number - 1,
        "last": not a.next,
    },
    "unknown": lambda a: {"studies": a.rows, "pagination": {"total_count": a.total, "offset": a.start}},
    "world bank": lambda a: [{"page": a.number, "per_page": "2", "total": a.total}, a.rows],
    "sru": lambda a: (
        f"<searchRetrieveResponse><numberOfRecords>{a.total}</numberOfRecords><records>"
        f"{a.xml('<record><recordData><dc>{}</dc></recordData></record>')}</records>"
        f"<nextRecordPosition>{a.start + 3}</nextRecordPosition></searchRetrieveResponse>"
    ),
    "atom": lambda a: (
        f"<feed><os:totalResults>{a.total}</os:totalResults><os:startIndex>{a.start}</os:startIndex>"
        f"{a.xml('<entry>{}</entry>')}</feed>"
    ),
    "csw": lambda a: (
        f'<GetRecordsResponse><SearchResults numberOfRecordsMatched="{a.total}" nextRecord="{a.start + 3}">'
        f"{a.xml('<Record>{}</Record>')}</SearchResults></GetRecordsResponse>"
    ),
}
UNPLACED = {
    "elasticsearch": lambda a: {"took": 3, "hits": {"total": {"value": a.total}, "hits": a.rows}},
    "opendatasoft 2": lambda a: {"total_count": a.total, "results": a.rows},
    "odata 2": lambda a: {"d": {"__count": str(a.total), "results": a.rows}},
    "graphql": lambda a: {"data": {"works": {"totalCount": a.total, "nodes": a.rows}}},
    "ckan": lambda a: {"help": a.own[:18], "success": True, "result": {"count": a.total, "results": a.rows}},
}
LINKED = {
    "stac": lambda a: {"collections": a.rows, "links": a.link_list},
    "ogc": lambda a: {"title": "All", "collections": a.rows, "links": a.link_list},
    "json:api": lambda a: {"data": a.rows, "links": a.links},
}


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(*pages, folder_each=False):
        names = []
        for at, page in enumerate(pages):
            path = Path(str(at) * folder_each, f"{at}.{'xml' if isinstance(page, str) else 'json'}")
            path.parent.mkdir(exist_ok=True)
            path.write_text(page if isinstance(page, str) else json.dumps(page, indent=1))
            names.append(str(path))
        entries = list(read_records(names))
        errors = [each.error for each in entries if isinstance(each, BadRecord)]
        return [each.label for each in entries if isinstance(each, Record)], errors

    return read


@pytest.mark.parametrize("api", [*COUNTED, *UNPLACED])
def test_a_page_gives_its_records_and_its_counts_until_all_are_there(read, api):
    page = (COUNTED | UNPLACED)[api]
    assert read(page(Answer(1, total=2))) == (["d0", "d1"], [])
    for number in (1, 2):
        labels, (error,) = read(page(Answer(number)))
        assert len(labels) == 2 and "only 2 of its 4 records" in error
    assert read(page(Answer(1)), page(Answer(2))) == (["d0", "d1", "d2", "d3"], [])


@pytest.mark.parametrize("api", LINKED)
def test_pages_with_no_total_are_whole_when_their_links_join(read, api):
    pages = [LINKED[api](Answer(number, total=6)) for number in (1, 2, 3)]
    assert read(LINKED[api](Answer(1, total=2))) == (["d0", "d1"], [])
    assert read(*pages)[1] == []
    for some in ([0], [2], [0, 2], [1, 2]):
        labels, (error,) = read(*(pages[at] for at in some))
        assert len(labels) == 2 * len(some) and "of a longer list" in error


@pytest.mark.parametrize(
    "more", [{"nextPageToken": "x"}, {"has_more": True}, {"exceededTransferLimit": True}, {"total_pages": 9}]
)
def test_any_sign_of_a_next_page_counts(read, more):
    labels, (error,) = read({"items": Answer(1).rows} | more)
    assert labels == ["d0", "d1"] and "one page of a longer list" in error


@pytest.mark.parametrize("api", COUNTED)
def test_first_pages_of_two_lists_with_equal_totals_do_not_add_up(read, api):
    assert read(COUNTED[api](Answer(1)), COUNTED[api](Answer(1, name="e")))[1]


@pytest.mark.parametrize("api", ["json:api", "zenodo", "hal", "ogc", "hydra", "django"])
@pytest.mark.parametrize("other", [{"name": "e"}, {"host": "b.example"}])
def test_pages_whose_links_name_different_lists_do_not_add_up(read, api, other):
    assert len(read(COUNTED[api](Answer(1)), COUNTED[api](Answer(2, **other)))[1]) == 2


def test_pages_that_give_no_place_are_told_apart_by_portal_folder_and_count(read, caplog):
    page = UNPLACED["ckan"]
    assert len(read(page(Answer(1)), page(Answer(1, name="e", host="b.example")))[1]) == 2
    assert len(read(page(Answer(1)), page(Answer(1, name="e")), folder_each=True)[1]) == 2
    assert "different lists" in read(page(Answer(1, 3)), page(Answer(1, 3, name="e")))[1][0]
    assert not caplog.messages
    assert not read(page(Answer(1)), page(Answer(2)))[1]
    assert "are taken for the pages of one list" in caplog.messages[0]


def oai(name, server="https://a.example/oai", request='metadataPrefix="oai_dc"', token=""):
    return (
        f"<OAI-PMH><request {request}>{server}</request><ListRecords><record><header><identifier>{name}</identifier>"
        f'</header><metadata><dc><title>{name}</title></dc></metadata></record><resumptionToken completeListSize="2">'
        f"{token}</resumptionToken></ListRecords></OAI-PMH>"
    )


def test_harvests_join_only_by_their_own_tokens_and_server(read):
    first, later = oai("a", token="t"), 'resumptionToken="t"'
    assert not read(first, oai("b", request=later))[1]
    assert read(first, oai("b", request='resumptionToken="u"'))[1]
    assert read(first, oai("b", "https://b.example/oai", later))[1]
    assert read(first, oai("c", token="t"), oai("b", request=later))[1]


@pytest.mark.parametrize(
    "record",
    [
        {"id": "a", "total": 9, "items": [{"name": "x"}], "links": [{"rel": "next", "href": "/b"}]},
        {"study": {"title": "Census"}, "total": 900, "variables": [{"name": "age"}]},
        {"metadata": {"title": "Census"}, "features": [{"name": "age"}], "links": []},
        {"type": "FeatureCollection", "features": [{"type": "Feature", "properties": {}}]},
        {
            "abstract": "Counts.",
            "unit": "people",
            "source": "Census",
            "count": 12,
            "columns": [{"name": "x"}],
        },
    ],
)
def test_a_record_with_a_list_and_a_count_stays_one_record(read, record):
    labels, errors = read(record)
    assert (len(labels), errors) == (1, [])
    assert next(read_records(["0.json"])).data == record


def test_a_list_that_a_repeated_key_hides_is_reported(read, tmp_path):
    (tmp_path / "a.json").write_text(
        '{"@type": "Catalog", "dataset": [{"id": "a"}], "dataset": [{"id": "b"}]}'
    )
    record, fault = read_records(["a.json"])
    assert record.label == "b" and "'dataset' is given twice" in fault.error
