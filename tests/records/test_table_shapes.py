"""Headers of two rows, and tables that are one record's fields."""

import io
from dataclasses import replace
from pathlib import Path

import pytest
from openpyxl import Workbook

from reviewfleet.records import formats
from reviewfleet.records.encoding import Encoding
from reviewfleet.records.formats import Change
from reviewfleet.records.locations import Locator
from reviewfleet.records.reading import read_records

INPUTS = Path(__file__).parent / "inputs"


@pytest.fixture(params=["a.csv", "a.xlsx"])
def saved(request, tmp_path):
    def save(text):
        path, lines = tmp_path / request.param, text.split("|")
        if path.suffix == ".csv":
            path.write_text("\n".join(lines) + "\n", encoding="utf-8")
        else:
            book = Workbook()
            for line in lines:
                book.active.append([cell or None for cell in line.split(",")])
            book.save(path)
        return path

    return save


def read(path, choice=None):
    return list(read_records([str(path)], two_columns=choice))


def test_the_sample_with_a_merged_header_has_two_records():
    first, second = read(INPUTS / "xlsx-two-row-merged-header.xlsx")
    assert (first.label, first.source.line) == ("007", 3)
    assert list(first.data) == list(second.data) == ["id", "title", "description", "unit"]


def test_the_sample_of_fields_is_one_record():
    path = INPUTS / "xlsx-key-value-sheet.xlsx"
    (record,) = read(path)
    assert record.data == {
        "Indicator name": "Share of the populaton near a bus stop",
        "Unit": "Percent",
        "Source": "Local goverment",
    }
    assert Locator(str(path)).locate(record.source, record.data, ("Indicator name",)).cell == "B1"


@pytest.mark.parametrize("title", ["", "Our catalogue|", "Our catalogue||"])
@pytest.mark.parametrize(
    ("header", "keys"),
    [
        ("Identity,,Content,,|id,title,description,unit,source", "id,title,description,unit,source"),
        ("Identity,Identity,Content,Content,Content|id,title,note,unit,source", "id,title,note,unit,source"),
        ("Identity,,Content,,|No.,title,description,unit,%", "No.,title,description,unit,%"),
        ("Kennung,,Inhalt,,|Nr,Titel,Text,Einheit,Quelle", "Nr,Titel,Text,Einheit,Quelle"),
        (
            ",English,,French,|id,title,note,title,note",
            "id,English: title,English: note,French: title,French: note",
        ),
        ("id,English,,French,|,title,note,title,unit", "id,English: title,note,French: title,unit"),
        ("id,title,Count,,unit|,,2019,2020,", "id,title,2019,2020,unit"),
        ("id,title,,unit,note", "id,title,column C,unit,note"),
        ("id,tag,tag,unit,note", "id,tag,tag (2),unit,note"),
    ],
)
def test_each_column_gets_its_own_heading(saved, title, header, keys):
    path, keys = saved(f"{title}{header}|a1,Air,Dust,parts,Town|b,Rain,Wet,mm,State"), keys.split(",")
    first, second = read(path)
    assert first.data == dict(zip(keys, ["a1", "Air", "Dust", "parts", "Town"], strict=True))
    change = Change(second.source, (keys[3],), "cm")
    path.write_bytes(formats.rewrite(path.read_bytes(), path.name, Encoding(), [change]))
    assert [each.data for each in read(path)] == [first.data, second.data | {keys[3]: "cm"}]


@pytest.mark.parametrize(
    "text",
    [
        "id,title|a1,Air quality|a2,Water quality",
        "name,label|title,Title of the book|source,Where it came from|unit,Its unit",
        "name,Short description|title,Title of the book|source,Where it came from",
        "Land,Hauptstadt|Peru,Lima|Chile,Santiago",
        "Country,Share of people near a bus stop|Peru,12|Chile,13.5",
        "Nr,What do you think of the bus?|q1,Good|q2,Late",
        "key,value|a,one|a,two",
        "Code,What the series is about|SP.POP,People|NY.GDP,Output",
        "Variable,What it is used for|title,Display|source,Credit",
    ],
)
def test_an_ordinary_table_of_two_columns_stays_a_table(saved, text):
    header, *rows = (line.split(",") for line in text.split("|"))
    assert [each.data for each in read(saved(text))] == [dict(zip(header, row, strict=True)) for row in rows]


def test_a_first_record_of_short_words_is_not_taken_for_headings(saved):
    assert len(read(saved("name,,place,|Ana,Paz,Lima,Peru|Eva,Sol,Quito,Ecuador"))) == 2


@pytest.mark.parametrize("top", ["", "About this indicator||", "Field,Value|"])
def test_rows_of_fields_are_one_record_that_can_be_corrected(saved, top):
    path = saved(f"{top}Title:,Share of teh people|Unit,|Keyword,bus|Keyword,town|,road|Source,Census")
    (record,) = read(path)
    unnamed = f"cell B{5 + top.count('|')}"
    values = {"Keyword": "bus", "Keyword (2)": "town", unnamed: "road", "Source": "Census"}
    assert record.data == {"Title": "Share of teh people", **values}
    assert Locator(str(path)).locate(record.source, record.data, ("Source",)).line == 6 + top.count("|")
    new = {"Title": "Share of the people", "Unit": "Percent", "Keyword (2)": "city"}
    changes = [Change(record.source, (key,), value) for key, value in new.items()]
    path.write_bytes(formats.rewrite(path.read_bytes(), path.name, Encoding(), changes))
    assert [each.data for each in read(path)] == [values | new]
    path.write_bytes(
        formats.rewrite(path.read_bytes(), path.name, Encoding(), [replace(changes[1], steps=("Scale",))])
    )
    assert [each.data for each in read(path)] == [values | new | {"Scale": "Percent"}]


@pytest.mark.parametrize(
    "text",
    [
        "Title,Population|Unit,People|Source,Census",
        "Titel,Anteil der Leute am Bus|Einheit,Prozent|Quelle,Amt",
    ],
)
def test_a_doubt_is_named_and_the_option_settles_it(saved, text):
    path, rows = saved(text), [line.split(",") for line in text.split("|")]
    (doubt,) = read(path)
    assert f"{rows[0][1]!r} could be a column's heading" in doubt.error and "--two-columns" in doubt.error
    assert [each.data for each in read(path, "fields")] == [dict(rows)]
    assert [list(each.data.values()) for each in read(path, "rows")] == rows[1:]


def test_the_option_leaves_a_plain_table_beside_the_fields_alone():
    book, raw = Workbook(), io.BytesIO()
    variables = book.create_sheet("Variables")
    for sheet, rows in ((book.active, "Title,Bus|Unit,People"), (variables, "name,label|hh,Household")):
        for row in rows.split("|"):
            sheet.append(row.split(","))
    book.save(raw)
    doubt, variable = formats.read(io.BytesIO(raw.getvalue()), "a.xlsx", Encoding())
    assert "--two-columns" in doubt.error
    records = formats.read(io.BytesIO(raw.getvalue()), "a.xlsx", Encoding(two_columns="fields"))
    assert [each.data for each in records] == [{"Title": "Bus", "Unit": "People"}, variable.data]


@pytest.mark.parametrize(
    ("top", "note"), [("", ""), ("", "As it stands in teh plan."), ("Field,Value,Notes|", "Draft")]
)
def test_notes_beside_the_fields_are_reviewed_with_them(saved, top, note):
    path = saved(f"{top}Title,Share of teh people,{note}|Unit,Percent,Rounded|Source,Census,")
    (record,) = read(path)
    row = 1 + top.count("|")
    notes = {f"cell C{row + 1}": "Rounded"} | ({f"cell C{row}": note} if note else {})
    assert record.data == {"Title": "Share of teh people", "Unit": "Percent", "Source": "Census", **notes}
    new = {"Title": "Share of the people", f"cell C{row + 1}": "Exact"}
    changes = [Change(record.source, (key,), value) for key, value in new.items()]
    path.write_bytes(formats.rewrite(path.read_bytes(), path.name, Encoding(), changes))
    assert [each.data for each in read(path)] == [record.data | new]


@pytest.mark.parametrize(
    "text",
    [
        "Title,Share of teh people,Draft|Unit,Percent,Rounded|Source,Census,",
        "Title,Populaton,|Unit,Percent,Rounded|Source,Census,",
        "Titel,Anteil der Leute am Bus,|Einheit,Prozent,Gerundet|Quelle,Amt,",
    ],
)
def test_a_doubt_is_named_beside_notes_too(saved, text):
    path = saved(text)
    (doubt,) = read(path)
    assert "--two-columns" in doubt.error
    (record,) = read(path, "fields")
    assert text.split(",")[1] in record.data.values() and len(read(path, "rows")) == 2


@pytest.mark.parametrize("choice", [None, "fields"])
@pytest.mark.parametrize(
    "text",
    [
        "name,What it is used for,type|title,Display,text|source,Credit,text",
        "key,value,unit|height,3,m|width,4,m",
        "Land,Anteil der Leute am Bus,Jahr|Peru,hoch,2020|Chile,tief,2021",
    ],
)
def test_an_ordinary_wider_table_stays_a_table(saved, text, choice):
    assert len(read(saved(text), choice)) == 2
