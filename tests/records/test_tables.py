import io
from datetime import datetime
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook, load_workbook
from openpyxl.chart import BarChart, Reference

from reviewfleet.errors import InputError
from reviewfleet.records import formats
from reviewfleet.records.encoding import encoding_of
from reviewfleet.records.formats import Change
from reviewfleet.records.formats.table.xlsx_display import shown
from reviewfleet.records.reading import read_records

CLEAN = 'id,title,note\n007,"Café, thé",NA\nb,"two\nlines"\n'
ROWS = [["id", "title", "note"], ["007", "Café, thé", "NA"], ["b", "two\nlines"]]
DATA = [dict(zip(ROWS[0], row, strict=False)) for row in ROWS[1:]]


def workbook(rows):
    book, raw = Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    chart = BarChart()
    chart.add_data(Reference(book.active, 1, 1, 1, 2))
    book.active.add_chart(chart)
    book.create_sheet("About", 0).append(["Exported from our catalogue"])
    book["About"].append(["on 1 May"])
    book.active = 1
    book.save(raw)
    return raw.getvalue()


def read(raw, name="a.csv"):
    return list(formats.read(io.BytesIO(raw), name, encoding_of(raw)))


def fix(raw, name, row, key, value):
    return formats.rewrite(raw, name, encoding_of(raw), [Change(read(raw, name)[row].source, (key,), value)])


FILES = [
    ("a.csv", CLEAN.encode()),
    ("a.csv", CLEAN.replace("\n", "\r\n").encode("utf-8-sig")),
    ("a.csv", CLEAN.encode("utf-16")),
    ("a.csv", ("Our catalogue\n\n" + CLEAN + ",,\n").encode()),
    ("a.csv", 'sep=;\n;id;title;note;\n;007;Café, thé;NA;\n\n;b;"two\nlines";;'.encode()),
    ("a.tsv", 'id\ttitle\tnote\n007\tCafé, thé\tNA\nb\t"two\nlines"\t\n'.encode()),
    ("a.csv", '```csv\nid, title, note\n007, "Café, thé", NA\nb, "two\nlines"\n```\n'.encode()),
    ("a.xlsx", workbook(ROWS)),
    ("a.xlsx", workbook([["Our catalogue"], [], *([None, *row] for row in ROWS)])),
]
NAMES = [f"{index}-{name}" for index, (name, _) in enumerate(FILES)]


@pytest.mark.parametrize(("name", "raw"), FILES, ids=NAMES)
def test_files_as_people_save_them(name, raw):
    assert [record.data for record in read(raw, name)] == DATA
    assert formats.rewrite(raw, name, encoding_of(raw), []) == raw


@given(
    st.sampled_from(FILES),
    st.dictionaries(
        st.tuples(st.integers(0, 1), st.sampled_from(ROWS[0])),
        st.text('a0é中 ,;\t"\n<&_\x07', max_size=8).map("x{}".format),
    ),
)
def test_rewrite_changes_exactly_those_values(file, edits):
    name, raw = file
    records, expected = read(raw, name), [dict(row) for row in DATA]
    for (row, key), value in edits.items():
        expected[row][key] = value
    changes = [Change(records[row].source, (key,), value) for (row, key), value in edits.items()]
    assert [
        record.data for record in read(formats.rewrite(raw, name, encoding_of(raw), changes), name)
    ] == expected


def test_windows_1252_stays_so():
    raw = CLEAN.encode("cp1252")
    assert fix(raw, "a.csv", 0, "note", "été") == raw.replace(b"NA", b"\xe9t\xe9")
    with pytest.raises(InputError, match="UTF-8"):
        fix(raw, "a.csv", 0, "note", "中")


def test_broken_rows_are_named_and_the_rest_goes_on():
    quote, extra, good = read(b'id,title\na,"open\nb,x,y\nc,"fine"\n')
    assert "line 2: cell 2 opens a quote" in quote.error
    assert "line 3: this row has 3 cells" in extra.error
    assert good.data == {"id": "c", "title": "fine"}


def test_repeated_and_blank_headings_lose_nothing():
    (record,) = read(b"a,a,,b\n1,2,3," + b"x" * 200_000)
    assert record.data == {"a": "1", "a (2)": "2", "column C": "3", "b": "x" * 200_000}


def test_no_formula_is_made_or_overwritten():
    with pytest.raises(InputError, match="formula"):
        fix(CLEAN.encode(), "a.csv", 0, "note", "=1+1")
    raw = workbook([["id", "sum", "year"], ["a", "=1+1", 2019]])
    with pytest.raises(InputError, match="formula"):
        fix(raw, "a.xlsx", 0, "sum", "3")
    assert load_workbook(io.BytesIO(fix(raw, "a.xlsx", 0, "id", "=1+1"))).active["A2"].data_type == "s"
    assert load_workbook(io.BytesIO(fix(raw, "a.xlsx", 0, "year", "2020"))).active["C2"].value == 2020


def test_the_rest_of_a_workbook_stays():
    raw = workbook(ROWS)
    old, new = ZipFile(io.BytesIO(raw)), ZipFile(io.BytesIO(fix(raw, "a.xlsx", 0, "note", "x")))
    assert [part for part in old.namelist() if old.read(part) != new.read(part)] == [
        "xl/worksheets/sheet2.xml"
    ]


def test_a_zip_bomb_and_a_damaged_workbook_are_refused():
    raw = io.BytesIO()
    with ZipFile(raw, "w", ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(40 * 2**20))
    assert "zip bomb" in read(raw.getvalue(), "a.xlsx")[0].error
    assert "not a readable" in read(b"id,title", "a.xlsx")[0].error


@pytest.mark.parametrize(
    ("value", "pattern", "text"),
    [
        (7, "000", "007"),
        (0.1 + 0.2, "General", "0.3"),
        (0.125, "0.0%", "12.5%"),
        (-1234.5, "#,##0.00;(#,##0.00)", "(1,234.50)"),
        (datetime(2024, 2, 1, 9, 5), "d mmm yyyy hh:mm", "1 Feb 2024 09:05"),
        (datetime(2024, 2, 1), "mm-dd-yy", "2024-02-01"),
    ],
)
def test_cells_read_as_shown(value, pattern, text):
    assert shown(value, pattern) == text


def test_world_development_indicators(corpus):
    records = list(read_records([str(corpus / "formats/wdi-csv/WDISeries.csv")]))
    assert len(records) == 100
    assert all(record.label == record.data["Series Code"] for record in records)


@pytest.mark.parametrize(("sign", "other"), [",;", ";,"])
def test_the_lines_of_a_quoted_cell_do_not_choose_the_delimiter(tmp_path, sign, other):
    note = "\n".join(f"line {number}{other} and more" for number in range(6))
    (tmp_path / "in.csv").write_text(f'id{sign}note\nA{sign}"{note}"\nB{sign}"{note}"\n')
    assert [each.data for each in read_records([str(tmp_path / "in.csv")])] == [
        {"id": name, "note": note} for name in "AB"
    ]
