"""One bad character or key costs one record at most, in every format, and the others can still be corrected."""

import io
import json
import random

import pytest
from openpyxl import Workbook

from reviewfleet.errors import InputError
from reviewfleet.records import formats
from reviewfleet.records.encoding import encoding_of
from reviewfleet.records.formats import Change
from reviewfleet.records.marks import repeated_keys
from reviewfleet.records.record import BadRecord, Record

DATASET = '{{"@type": "dcat:Dataset", "identifier": "d{0}", "title": "{1}"}}'
PRETTY = '  {{\n   "id": "d{0}",\n   "title": "{1}"\n  }}'
DC = "<dc><identifier>d{0}</identifier><title>{1}</title></dc>"
OAI = "<record><header><identifier>d{0}</identifier></header>\n<metadata>" + DC + "</metadata></record>"
RDF = '<dcat:Dataset rdf:about="urn:{0}"><identifier>d{0}</identifier><title>{1}</title></dcat:Dataset>'
TURTLE = '<urn:{0}> a <urn:x:Dataset> ;\n  <urn:x:identifier> "d{0}" ;\n  <urn:x:title> "{1}" .'
# What stands before the records, each record, what parts two, and what stands after them.
FILES = {
    "list.json": ("[\n", PRETTY, ",\n", "\n]"),
    "catalogue.json": ('{\n "@type": "dcat:Catalog",\n "dataset": [\n', "  " + DATASET, ",\n", "\n ]\n}"),
    "ckan.json": ('{"success": true, "result": {"count": 3, "results": [\n', PRETTY, ",\n", "\n ]}}"),
    "graph.jsonld": ('{"@graph": [\n', DATASET, ",\n", "\n]}"),
    "jq.json": ("", '{{\n "id": "d{0}",\n "title": "{1}"\n}}', "\n", "\n"),
    "list.yml": ("", "- id: d{0}\n  title: {1}", "\n", "\n"),
    "catalogue.yml": ("datasets:\n", "  - id: d{0}\n    title: {1}", "\n", "\ntotal: 3\n"),
    "documents.yml": ("", "id: d{0}\ntitle: {1}", "\n---\n", "\n"),
    "a.toml": ("", '[[datasets]]\nid = "d{0}"\ntitle = "{1}"', "\n\n", "\n"),
    "a.csv": ("id,title,note\n", "d{0},{1},x", "\n", "\n"),
    "oai.xml": ("<OAI-PMH><ListRecords>\n", OAI, "\n", "</ListRecords></OAI-PMH>"),
    "csw.xml": ("<GetRecordsResponse><SearchResults>", DC, "\n", "</SearchResults></GetRecordsResponse>"),
    "collection.xml": ("<all>\n", DC, "\n", "</all>"),
    "a.rdf": ("<rdf:RDF>\n", RDF, "\n", "</rdf:RDF>"),
    "a.ttl": ("", TURTLE, "\n\n", "\n"),
}
JSON = {"a\x03b": "U+0003", 'a "b': "not valid JSON", 'a", "k": ["b",], "l": "c': "comma", "a\\qb": "escape"}
XML = {
    **{"a\x03b": "U+0003", "a&#x1A;b": "U+001A", "R & D": "&amp;", "a < b": "&lt;", "a&nbsp;b": "&nbsp;"},
    **{"a<br>b": "<br>", '<i a="1" a="2"/>': "duplicate attribute"},
}
SLIPS = {
    **{"json": JSON, "jsonld": JSON, "xml": XML, "rdf": XML},
    "yml": {
        "a\x03b": "U+0003",
        "a: b": "quote a value",
        '"a': "not valid YAML",
        "!x a": "tag",
        "*a": "alias",
    },
    "toml": {"a\x03b": "U+0003", 'a "b': "not valid TOML"},
    "csv": {"a\0b": "U+0000", '"a': "quote"},
    "ttl": {'a "b': "not valid Turtle", "a\\qb": "escape"},
}


def saved(name, titles, newline="\n"):
    head, form, gap, tail = FILES[name]
    text = head + gap.join(form.format(*each) for each in enumerate(titles)) + tail
    return text.replace("\n", newline).encode(errors="surrogateescape")


def read(raw, name):
    entries = list(formats.read(io.BytesIO(raw), name, encoding_of(raw)))
    errors = [each.error for each in entries if isinstance(each, BadRecord)]
    return [each for each in entries if isinstance(each, Record)], errors


def rewritten(raw, name, *changes):
    return formats.rewrite(raw, name, encoding_of(raw), [Change(*each) for each in changes])


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["lf", "crlf"])
def test_a_slip_fails_its_own_record_and_stays_when_the_others_are_corrected(name, newline):
    for slip, cause in (SLIPS[name.partition(".")[2]] | {"caf\udce9": "--encoding"}).items():
        for broken in range(3):
            titles = [slip if at == broken else "Teh café" for at in range(3)]
            records, errors = read(raw := saved(name, titles, newline), name)
            assert [each.label for each in records] == [f"d{at}" for at in range(3) if at != broken], slip
            assert len(errors) == 1 and cause in errors[0], errors
            result = rewritten(raw, name, *((each.source, ("title",), "The café") for each in records))
            assert result == raw.replace(b"Teh", b"The")


@pytest.mark.parametrize("name", ["oai.xml", "list.yml", "catalogue.json", "a.toml"])
def test_the_error_gives_the_line_of_the_character(name):
    raw = saved(name, ["A", "B", "C\x03"])
    line = raw.count(b"\n", 0, raw.index(b"\x03")) + 1
    assert read(raw, name)[1][0].startswith(f"{name}, line {line}, item ")


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("catalogue.json", b"}\n ]", b"},\n ]", "remove the comma"),
        ("catalogue.json", b'A"},', b'A"}', "expecting ','"),
        ("catalogue.json", b"\n ]\n}", b"", "ends in the middle"),
        ("catalogue.json", b'{\n "@type"', b'// Ours\n{\n "@type"', "remove the comment"),
        ("catalogue.json", b'A"},', b'A"}, /* Ours */', "remove the comment"),
        ("list.json", b"[\n", b"[ // Ours\n", "remove the comment"),
        ("list.json", b'A"\n  },', b'A"\n  }', "add a comma"),
        ("oai.xml", b"<ListRecords>", b"<request>a?b&c</request><ListRecords>", "&amp;"),
        ("list.yml", b"- id: d0", b"# \x03\n- id: d0", "U+0003"),
    ],
)
def test_a_slip_outside_the_records_loses_none_and_is_reported(name, old, new, cause):
    records, (error,) = read(saved(name, "ABC").replace(old, new), name)
    assert [each.data["title"] for each in records] == ["A", "B", "C"]
    assert cause in error


def test_the_error_says_when_a_slip_hides_the_records_after_it():
    records, (error,) = read(saved("catalogue.json", ["A", 'B"', "C"], newline=""), "a.json")
    assert [each.label for each in records] == ["d0"] and error.endswith("nothing after it could be read")


def test_a_masked_text_is_never_reviewed_wherever_rdf_writes_it():
    linked = b'<dcat:distribution rdf:resource="urn:f"/></dcat:Dataset>'
    file = b'<dcat:Distribution rdf:about="urn:f"><title>R & D</title></dcat:Distribution></rdf:RDF>'
    raw = saved("a.rdf", "AB").replace(b"</dcat:Dataset>", linked, 1).replace(b"</rdf:RDF>", file)
    records, (error,) = read(raw, "a.rdf")
    assert [each.label for each in records] == ["d1"] and "line 3, item [0]" in error


@pytest.mark.parametrize("name", FILES)
def test_random_damage_never_crashes_a_reader_or_a_writer(name):
    whole = saved(name, ["Teh bus", "Teh tram", "Teh ferry"])
    for seed in range(60):
        rng = random.Random(seed)
        at = rng.randrange(len(whole))
        raw = (
            whole[:at] + bytes(rng.choices(b"\x03\"'<>&{}[],:-\n\t\\", k=rng.randrange(2))) + whole[at + 1 :]
        )
        records, errors = read(raw, name)
        assert records or errors, seed
        for record in (each for each in records if each.data.get("title") == "Teh tram"):
            assert rewritten(raw, name, (record.source, ("title",), "The tram")) == raw.replace(
                b"Teh tram", b"The tram"
            ), seed


REPEATED = {
    "a.json": '{"unit": "teh first", "x": 1, "unit": "teh second", "unit": "teh last"}',
    "a.yml": "unit: teh first\nx: 1\nunit: teh second\n'unit': teh last\n",
    "a.toml": 'unit = "teh first"\nx = 1\n"unit" = "teh second"\nunit = "teh last"\n[t]\nunit = 1\n',
    "a.md": "---\nunit: teh first\nx: 1\nunit: teh second\nunit: teh last\n---\nText.\n",
    "toml.md": '+++\nunit = "teh first"\nx = 1\nunit = "teh second"\nunit = "teh last"\n+++\nText.\n',
}


@pytest.mark.parametrize(("name", "text"), REPEATED.items(), ids=REPEATED)
def test_each_value_of_a_repeated_key_is_read_and_corrected_in_its_own_place(name, text):
    (record,), errors = read(text.encode(), name)
    assert not errors and repeated_keys(record.data) == {"unit": ["unit (overridden)", "unit (overridden 2)"]}
    for key, word in {"unit (overridden)": "first", "unit (overridden 2)": "second", "unit": "last"}.items():
        assert record.data[key] == f"teh {word}"
        result = rewritten(text.encode(), name, (record.source, (key,), f"the {word}"))
        assert result.decode() == text.replace(f"teh {word}", f"the {word}")


def test_the_name_of_an_overridden_key_is_never_written():
    raw = b'{"a": {"b": 1, "b": 2, "c": 3}}'
    (record,), _ = read(raw, "a.json")
    with pytest.raises(InputError, match="given twice"):
        rewritten(raw, "a.json", (record.source, ("a",), json.loads('{"b (overridden)": 1, "b": 2}')))


def test_the_sheets_that_are_skipped_are_named(caplog):
    book = Workbook()
    book.active.append(["Read me first"])
    for title in ("Data", "Old"):
        for row in (["id", "title", "unit"], [title, "Bus", "km"]):
            (book[title] if title in book else book.create_sheet(title)).append(row)
    book["Old"].sheet_state = "hidden"
    book.save(raw := io.BytesIO())
    assert [each.label for each in read(raw.getvalue(), "sheets.xlsx")[0]] == ["Data"]
    assert caplog.messages[0].endswith("are skipped: 'Sheet', 'Old'.")
