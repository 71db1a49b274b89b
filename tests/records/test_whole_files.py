"""No file is half read without a word: skipped files, saved errors, pages, lists and archives."""

import gzip
import json
import random
import subprocess
import sys
from pathlib import Path

import pytest

from reviewfleet.curation.corrections import corrections
from reviewfleet.curation.merging import Decision
from reviewfleet.errors import InputError
from reviewfleet.records import compression, formats
from reviewfleet.records.encoding import Encoding
from reviewfleet.records.formats.graphs import folded
from reviewfleet.records.locations import Locator
from reviewfleet.records.paths import format_path, leaves
from reviewfleet.records.reading import read_records, record_files
from reviewfleet.records.record import BadRecord, Record


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(name, content):
    text = content if isinstance(content, str | bytes) else json.dumps(content, indent=1)
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return name


def read(*paths):
    entries = list(read_records(paths))
    return (
        [entry for entry in entries if isinstance(entry, Record)],
        [entry.error for entry in entries if isinstance(entry, BadRecord)],
    )


def corrected(record, steps, current, value):
    decision = Decision.model_validate(
        {"record": record.label, "source": record.source.to_json(), "path": format_path(steps)}
        | {"current": current, "suggested": value, "decision": "accept"}
    )
    (correction,) = corrections([decision], Path("out"))
    return correction.content


def rows(numbers):
    return [{"idno": f"d{n}", "title": f"Typo{n}."} for n in numbers]


def oai(numbers, token="", asked=""):
    records = "".join(
        f"<record><header><identifier>d{n}</identifier></header>"
        f"<metadata><dc><identifier>d{n}</identifier><title>Typo{n}.</title></dc></metadata></record>"
        for n in numbers
    )
    request = f'<request resumptionToken="{asked}"/>' if asked else "<request/>"
    return f"<OAI-PMH>{request}<ListRecords>{records}{token}</ListRecords></OAI-PMH>"


def oai_counted(numbers, total):
    token = "" if total - 1 in numbers else "more"
    return oai(numbers, f'<resumptionToken completeListSize="{total}">{token}</resumptionToken>')


def csw(numbers, total):
    records = "".join(
        f"<csw:Record><identifier>d{n}</identifier><title>Typo{n}.</title></csw:Record>" for n in numbers
    )
    results = f'<csw:SearchResults numberOfRecordsMatched="{total}">{records}</csw:SearchResults>'
    return f"<csw:GetRecordsResponse>{results}</csw:GetRecordsResponse>"


def dcat(numbers, total):
    view = {"@type": "hydra:PagedCollection", "hydra:totalItems": {"@value": str(total)}}
    return {"@graph": [view, *({"@type": "dcat:Dataset", **row} for row in rows(numbers))]}


LISTS = {
    "ckan.json": lambda ns, total: {"success": True, "result": {"count": total, "results": rows(ns)}},
    "nada.search.json": lambda ns, total: {"result": {"found": total, "total": 999, "rows": rows(ns)}},
    "nada.json": lambda ns, total: {
        "status": "success",
        "total": str(total),
        "found": len(ns),
        "datasets": rows(ns),
    },
    "editor.json": lambda ns, total: {"total": total, "found": len(ns), "projects": rows(ns), "filters": []},
    "dataverse.json": lambda ns, total: {
        "status": "OK",
        "data": {"q": "*", "total_count": float(total), "items": rows(ns)},
    },
    "socrata.json": lambda ns, total: {
        "results": [{"resource": row} for row in rows(ns)],
        "resultSetSize": total,
        "timings": {},
    },
    "hydra.jsonld": lambda ns, total: {
        "@type": "hydra:Collection",
        "hydra:totalItems": total,
        "hydra:member": rows(ns),
    },
    "dcat.jsonld": dcat,
    "oai.xml": oai_counted,
    "csw.xml": csw,
}


@pytest.mark.parametrize("name", LISTS)
def test_a_whole_list_gives_its_records_quietly_and_takes_a_fix(name):
    records, errors = read(save(name, LISTS[name]([0, 1], 2)))
    assert ([record.label for record in records], errors) == (["d0", "d1"], [])
    (steps,) = (steps for steps, value in leaves(records[1].data) if value == "Typo1.")
    assert corrected(records[1], steps, "Typo1.", "Mended") == Path(name).read_bytes().replace(
        b"Typo1.", b"Mended"
    )


@pytest.mark.parametrize("name", LISTS)
def test_pages_fail_with_their_counts_until_all_are_there(name):
    records, (error,) = read(save(f"1{name}", LISTS[name]([0, 1], 5)))
    assert len(records) == 2
    assert "only 2 of its 5 records" in error
    kind = name.partition(".")[0]
    assert (f"`reviewfleet pull {kind}+URL --output FILE`" in error) == (
        kind not in ("socrata", "hydra", "dcat")
    )
    save(f"1-again-{name}", LISTS[name]([0, 1], 5))
    save(f"3{name}", LISTS[name]([4], 5))
    (error,) = read(".")[1]
    assert "only 3 of its 5 records" in error
    save(f"2{name}", LISTS[name]([2, 3], 5))
    assert read(".")[1] == []


def test_pages_of_two_lists_are_not_added_up():
    save("a.json", LISTS["ckan.json"]([0, 1], 3))
    save("b.json", LISTS["ckan.json"]([2, 3], 4))
    assert len(read(".")[1]) == 2


@pytest.mark.parametrize("join", [json.dumps, lambda pages: "\n".join(map(json.dumps, pages))])
def test_pages_in_one_file_are_added_up_with_an_empty_last_one(join):
    records, errors = read(save("a.json", join([LISTS["ckan.json"](ns, 3) for ns in ([0, 1], [2], [])])))
    assert (len(records), errors) == (3, [])
    assert corrected(records[2], ("title",), "Typo2.", "X") == Path("a.json").read_bytes().replace(
        b"Typo2.", b"X"
    )


def test_a_harvest_with_no_total_is_whole_when_its_tokens_join():
    save("1.xml", oai([0], "<resumptionToken>a</resumptionToken>"))
    save("2.xml", oai([1], "<resumptionToken>b</resumptionToken>", asked="a"))
    save("3.xml", oai([2], "<resumptionToken/>", asked="b"))
    assert read(".")[1] == []
    for some in (["1.xml"], ["3.xml"], ["1.xml", "3.xml"], ["2.xml", "3.xml"]):
        (error,) = read(*some)[1]
        assert f"only {len(some)} of its records" in error
    for token in ("", "<resumptionToken/>"):
        assert read(save("one.xml", oai([0, 1], token)))[1] == []


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        (
            "a.json",
            {"help": "h", "success": False, "error": {"__type": "Denied", "message": "No key"}},
            "Denied; No key",
        ),
        ("a.jsonl", '{"status": "failed", "message": "IDNO-NOT-FOUND"}', "IDNO-NOT-FOUND"),
        ("a.yml", "status: failed\nerrors: {title: [Too long]}", "title: Too long"),
        ("a.json", [{"status": "ERROR", "code": 404, "message": "No such endpoint"}], "No such endpoint"),
        (
            "a.xml",
            '<o:ExceptionReport><Exception exceptionCode="Bad">'
            "<ExceptionText>No type</ExceptionText></Exception></o:ExceptionReport>",
            "Bad: No type",
        ),
        ("a.xml", '<OAI-PMH><error code="badVerb">No verb</error></OAI-PMH>', "badVerb: No verb"),
        *(
            (
                name,
                "<!DOCTYPE html>\n<html><meta charset=utf-8><title>502 Bad\n Gateway</title>",
                "502 Bad Gateway",
            )
            for name in ("a.json", "a.xml", "a.csv", "a.json.gz")
        ),
    ],
)
def test_a_saved_error_fails_in_the_servers_words(name, content, said):
    records, (error,) = read(save(name, content))
    assert not records
    assert repr(said) in error


@pytest.mark.parametrize(
    ("data", "label"),
    [
        ({"id": "run-1", "status": "failed", "message": "The survey was stopped"}, "run-1"),
        ({"title": "Grants", "total": 9, "found": 1, "projects": [{"name": "Wells"}]}, "Grants"),
        ({"id": 7, "idno": "KEN-1", "type": "survey", "title": "Census", "metadata": {}}, "KEN-1"),
        (
            {"id": "7", "idno": "95d9e550-8b36-4273-8df7-2b76c140e73a", "title": "Census", "metadata": {}},
            "Census",
        ),
        (
            {"id": 7, "persistentUrl": "https://doi.org/10.5072/FK2/A", "latestVersion": {}},
            "doi:10.5072/FK2/A",
        ),
        ({"id": 7, "identifier": "A", "latestVersion": {"datasetPersistentId": "hdl:1902/A"}}, "hdl:1902/A"),
        ({"name": "Census", "global_id": "doi:10.5072/FK2/A"}, "doi:10.5072/FK2/A"),
    ],
)
def test_a_record_on_a_line_is_read_as_it_stands(data, label):
    (record,), errors = read(save("a.jsonl", json.dumps(data)))
    assert (record.data, record.label, record.source.steps, errors) == (data, label, (), [])


GRAPH = [
    {"@id": "_:file", "@type": "dcat:Distribution", "dct:title": "Tabel"},
    {
        "@id": "all",
        "@type": "dcat:Catalog",
        "dct:title": "Portal",
        "dcat:dataset": [{"@id": "a"}, {"@id": "b"}],
    },
    {
        "@id": "a",
        "@type": "dcat:Dataset",
        "dcat:distribution": [{"@id": "_:file"}],
        "dct:publisher": {"@id": "_:p"},
    },
    {"@id": "b", "@type": "dcat:Dataset", "dct:title": "Budget", "dct:publisher": {"@id": "_:p"}},
    {"@id": "_:p", "@type": "foaf:Agent", "foaf:name": "Council"},
]


@pytest.mark.parametrize("indent", [None, 1])
def test_a_graphs_distribution_is_reviewed_in_its_dataset_and_fixed_where_it_stands(indent):
    text = json.dumps({"@graph": GRAPH}, indent=indent)
    records, errors = read(save("a.jsonld", text))
    assert ([record.label for record in records], errors) == (["all", "a", "b", "Council"], [])
    dataset, steps = records[1], ("dcat:distribution", 0, "dct:title")
    assert corrected(dataset, steps, "Tabel", "Table").decode() == text.replace("Tabel", "Table")
    at = Locator("a.jsonld").locate(dataset.source, dataset.data, steps)
    assert text.splitlines()[at.line - 1][at.column - 1 : at.end_column - 1] == "Tabel"
    with pytest.raises(InputError, match="other nodes"):
        formats.rewrite(
            text.encode(), "a.jsonld", Encoding(), [formats.Change(dataset.source, steps[:1], [])]
        )


def test_every_node_of_any_graph_is_reviewed_exactly_once():
    for seed in range(200):
        draw = random.Random(seed)
        nodes = [
            {
                "@id": f"n{draw.choice([n, n, n, 0])}",
                "@type": draw.choice(["Dataset", "A", "B", "C"]),
                "text": n,
            }
            | {
                "to": [
                    draw.choice([{"@id": f"n{to}"}, f"n{to}"])
                    for to in draw.sample(range(12), draw.randrange(3))
                ]
            }
            for n in range(12)
        ]
        records = folded([((n,), node) for n, node in enumerate(nodes)])
        seen = [value for _, data, _ in records for steps, value in leaves(data) if steps[-1] == "text"]
        assert sorted(seen) == list(range(12))


def test_skipped_files_are_counted_by_type(caplog):
    for name in ("a.sav", "b.SAV", "c.tar.gz", "LICENSE"):
        save(name, "x")
    with pytest.raises(InputError, match=r"it has 2 \.sav, 1 with no extension, 1 \.tar\.gz"):
        read(".")
    save("stray.csv", "id,title\n1,A\n")
    read(".")
    assert record_files(["."]) == record_files(["a.sav", "."]) == (["stray.csv"], [])
    said = "Skipped 4 files of unknown type (2 .sav, 1 with no extension, 1 .tar.gz)"
    assert [message.partition(":")[0] for message in caplog.messages] == [said] * 3


TEXTS = {
    "a.jsonl": '{"id": "a", "title": "Résident populaton"}\n',
    "a.csv": "id;title\r\na;Résident populaton\r\n",
    "a.tsv": "id\ttitle\na\tRésident populaton\n",
    "a.yml": "id: a\ntitle: Résident populaton\n",
    "a.xml": "<dc><identifier>a</identifier><title>Résident populaton</title></dc>",
    "a.md": "---\nid: a\ntitle: Résident populaton\n---\n",
}


@pytest.mark.parametrize("name", TEXTS)
@pytest.mark.parametrize(
    "pack", [lambda raw: gzip.compress(raw, 6, mtime=0), bytes], ids=["packed", "misnamed"]
)
def test_an_archive_is_read_and_written_back_as_it_was_stored(name, pack):
    save(f"{name}.GZ", pack(TEXTS[name].encode("utf-16")))
    (record,), errors = read(".")
    assert (record.label, errors) == ("a", [])
    fixed = corrected(record, ("title",), "Résident populaton", "Résident population")
    assert fixed == pack(TEXTS[name].replace("populaton", "population").encode("utf-16"))


def test_a_faulty_archive_gives_an_error_and_no_records(monkeypatch):
    raw = gzip.compress(b'{"id": "a"}\n' * 1000)
    for content, cause in (
        (raw[:-9], "cut off"),
        (raw[:-8] + bytes(8), "damaged"),
        (raw[:10] + b"\xff" * 30, "damaged"),
    ):
        records, (error,) = read(save("a.jsonl.gz", content))
        assert not records
        assert cause in error
    monkeypatch.setattr(compression, "MAX_DOCUMENT_BYTES", 5000)
    assert "unpacks to more than" in read(save("a.jsonl.gz", raw))[1][0]


def test_check_places_a_changed_record_of_an_archive_and_fails_on_its_missing_pages():
    def save_page(*titles):
        page = {"count": 9, "results": [{"id": f"d{n}", "title": title} for n, title in enumerate(titles)]}
        save("a.json.gz", gzip.compress(json.dumps(page, indent=1).encode()))

    save_page("Resident populaton")
    for command in ("init -q", "add .", "-c user.name=a -c user.email=a@example.org commit -qm a"):
        subprocess.run(["git", *command.split()], check=True)
    save_page("Resident populaton", "Rural populaton")
    command = [sys.executable, "-m", "reviewfleet", "check", ".", "--changed-since", "HEAD"]
    done = subprocess.run(command, capture_output=True, text=True)
    finding, fault = done.stdout.splitlines()
    assert finding.startswith("a.json.gz:10:20: error:")
    assert "only 2 of its 9 records" in fault
    assert done.returncode == 3


@pytest.mark.parametrize("name", ["oai.xml", "csw.xml"])
def test_a_listed_record_keeps_its_lines_and_its_faults(name):
    text = "\n" + LISTS[name]([0, 1], 2).replace("><", ">\r\n<")
    record = read(save(name, text))[0][1]
    at = Locator(name).locate(record.source, record.data, ("title",))
    assert text.splitlines()[at.line - 1][at.column - 1 : at.end_column - 1] == "Typo1."
    assert record.source.line == at.line - 2
    records, (error,) = read(save(name, text.replace("Typo1.</title>", "Typo1.")))
    assert [record.label for record in records] == ["d0"]
    assert f"<title> from line {at.line} is still open" in error
