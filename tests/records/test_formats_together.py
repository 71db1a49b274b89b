"""What holds for every format holds for RDF and TOML: gzip, pages and saved errors."""

import gzip
from pathlib import Path

import pytest

from reviewfleet.curation.corrections import corrections, reviewed_file
from reviewfleet.curation.merging import Decision
from reviewfleet.errors import InputError
from reviewfleet.records.reading import read_records

TURTLE = (
    '<urn:NAME> a <http://www.w3.org/ns/dcat#Dataset>; <urn:x:title> "Teh NAME" .\n'
    "[] <http://www.w3.org/ns/hydra/core#totalItems> TOTAL .\n"
)
RDF_XML = (
    '<rdf:RDF xmlns:h="http://www.w3.org/ns/hydra/core#"><dcat:Dataset rdf:about="urn:NAME"><title>Teh NAME</title>'
    "</dcat:Dataset><rdf:Description><h:totalItems>TOTAL</h:totalItems></rdf:Description></rdf:RDF>"
)
TOML = 'total = TOTAL\n[[datasets]]\nid = "NAME"\ntitle = "Teh NAME"\n'
EACH = pytest.mark.parametrize(
    ("kind", "form"), {"ttl": TURTLE, "rdf": RDF_XML, "toml": TOML}.items(), ids=range(3)
)


def read(*paths):
    return list(read_records([str(path) for path in paths]))


@EACH
def test_a_compressed_file_is_read_and_corrected(tmp_path, kind, form):
    path, text = tmp_path / f"a.{kind}.gz", form.replace("NAME", "bus").replace("TOTAL", "1")
    path.write_bytes(gzip.compress(text.encode()))
    (record,) = read(path)
    decision = Decision.model_validate(
        {"record": record.label, "source": record.source.to_json(), "path": "title"}
        | {"current": "Teh bus", "suggested": "The bus", "decision": "accept"}
    )
    assert [each.data for each in reviewed_file(str(path), path, [decision]).records()] == [record.data]
    (correction,) = corrections([decision], None)
    assert gzip.decompress(correction.content).decode() == text.replace("Teh", "The")


@EACH
def test_pages_are_added_up_and_one_saved_twice_counts_once(tmp_path, kind, form):
    first, again, last = paths = [tmp_path / f"{number}.{kind}" for number in range(3)]
    for path, name in zip(paths, ("bus", "bus", "tram"), strict=True):
        path.write_text(form.replace("NAME", name).replace("TOTAL", "2"))
    assert "only 1 of its 2 records" in read(first, again)[2].error
    assert [each.data["title"] for each in read(first, last)] == ["Teh bus", "Teh tram"]


def test_a_reviewed_file_that_is_gone_or_damaged_is_named(tmp_path):
    with pytest.raises(InputError, match=r"a\.json: No such file"):
        reviewed_file("a.json", tmp_path / "a.json", [])
    (tmp_path / "a.gz").write_bytes(gzip.compress(b"{}")[:-4])
    with pytest.raises(InputError, match=r"^a\.gz: "):
        reviewed_file("a.gz", tmp_path / "a.gz", [])


def test_entities_for_addresses_get_their_own_advice(tmp_path: Path):
    path = tmp_path / "a.rdf"
    path.write_text('<!DOCTYPE rdf:RDF [\n<!ENTITY xsd "http://www.w3.org/2001/XMLSchema#">]>' + RDF_XML)
    (fault,) = read(path)
    assert fault.source.line == 2 and "write http://www.w3.org/2001/XMLSchema# for each &xsd;" in fault.error
