"""Odd shapes of file that could be slow to read or be corrected wrongly. `bench/fuzz` looks for more."""

import io

import pytest
from openpyxl import Workbook

from reviewfleet.errors import InputError
from reviewfleet.records import formats
from reviewfleet.records.encoding import encoding_of
from reviewfleet.records.formats import Change
from reviewfleet.records.paths import leaves

RDF = '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"'


def read(raw, name):
    return list(formats.read(io.BytesIO(raw), name, encoding_of(raw)))


def rewritten(raw, name, *changes):
    return formats.rewrite(raw, name, encoding_of(raw), changes)


def workbook(cells, merged=()):
    book = Workbook()
    for place, text in ({"A1": "id", "B1": "title", "C1": "notes"} | cells).items():
        book.active[place] = text
    for cells in merged:
        book.active.merge_cells(cells)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


@pytest.mark.parametrize(
    ("name", "text", "problem"),
    [
        ("a.toml", "x = 1\na" + ".b" * 100_000 + " = 1", "line 2: the record is nested deeper"),
        ("a.toml", "[a" + ' . "b"' * 100_000 + "]", "nested deeper"),
        ("a.md", "+++\na" + ".b" * 100_000 + " = 1\n+++\n", "nested deeper"),
        ("a.ttl", f"@prefix a: <http://a/{'a' * 2_000}> .", "limit of 2,000 characters"),
        ("a.ttl", "@base <http://a/> ." + f"@base <{'a' * 99}/> ." * 21, "limit of 2,000 characters"),
        ("a.rdf", f'{RDF} xmlns:a="{"a" * 2_001}"/>', "limit of 2,000 characters"),
        ("a.rdf", f'{RDF}><a xml:base="{"a" * 2_001}"/></rdf:RDF>', "limit of 2,000 characters"),
    ],
    ids=range(7),
)
def test_a_name_past_its_limit_is_refused(name, text, problem):
    (entry,) = read(text.encode(), name)
    assert problem in entry.error


def test_dots_in_toml_values_are_no_nesting():
    dots = "." * 200
    (record,) = read(f"a = '{dots}' # {dots}\nb = [{'1.5, ' * 200}]\n\"{dots}\" = 1".encode(), "a.toml")
    assert record.data == {"a": dots, "b": [1.5] * 200, dots: 1}


def test_a_cell_in_the_far_corner_of_a_sheet_is_read_and_corrected():
    raw = workbook({"A2": "a", "B2": "Rain", "C2": "Daily", "XFD1048576": "teh end"})
    _, last = read(raw, "a.xlsx")
    assert (last.source.line, last.data) == (2**20, {"column XFD": "teh end"})
    corrected = rewritten(raw, "a.xlsx", Change(last.source, ("column XFD",), "the end"))
    assert read(corrected, "a.xlsx")[1].data == {"column XFD": "the end"}


def test_a_merged_range_closes_only_its_own_rows():
    cells = {f"{column}{row}": f"Some text {row}." for column in "ABC" for row in range(2, 6)}
    raw = workbook(cells, ["B3:C4"])
    changes = [Change(record.source, ("notes",), "New") for record in read(raw, "a.xlsx")]
    corrected = read(rewritten(raw, "a.xlsx", changes[0], changes[3]), "a.xlsx")
    assert [record.data.get("notes") for record in corrected] == ["New", None, None, "New"]
    for change in changes[1:3]:
        with pytest.raises(InputError, match="merged into another"):
            rewritten(raw, "a.xlsx", change)


def test_a_correction_that_would_change_the_delimiter_is_refused():
    raw = b"id;title\na;Rain\nb\n"
    first, second = read(raw, "a.csv")
    changes = [Change(first.source, ("title",), "Rain, daily"), Change(second.source, ("id",), "b, c")]
    with pytest.raises(InputError, match="would seem to be separated by ','"):
        rewritten(raw, "a.csv", *changes)


def test_every_attribute_of_a_wide_element_is_corrected():
    raw = ("<r " + " ".join(f'a{n}="teh"' for n in range(500)) + "/>").encode()
    (record,) = read(raw, "a.xml")
    changes = [Change(record.source, steps, "the") for steps, _ in leaves(record.data)]
    assert rewritten(raw, "a.xml", *changes) == raw.replace(b"teh", b"the")
