"""For each writer: a field that is added is read back, the rest is as it was, and no old byte is lost."""

import copy
import io
import json
import tomllib
from zipfile import ZipFile

import pytest
import yaml
from openpyxl import Workbook, load_workbook
from openpyxl.styles import Font

from records.test_every_writer import WRITERS, Draw, some_workbook
from reviewfleet.errors import InputError
from reviewfleet.records import formats
from reviewfleet.records.additions import put
from reviewfleet.records.encoding import encoding_of
from reviewfleet.records.formats import Change
from reviewfleet.records.paths import parse_path, value_or_none

SEEDS = 20


def read(raw, name, given=None):
    return list(formats.read(io.BytesIO(raw), name, encoding_of(raw, given)))


def added(text, name, fields, index=0):
    raw = text.encode() if isinstance(text, str) else text
    source = read(raw, name)[index].source
    changes = [Change(source, parse_path(path), value) for path, value in fields.items()]
    result = formats.rewrite(raw, name, encoding_of(raw), changes)
    return result.decode() if isinstance(text, str) else result


def is_subsequence(old, new):
    rest = iter(new)
    return all(each in rest for each in old)


def some_fields(draw, name, record):
    """Each path with its value, and with what is read back if that differs."""

    def text():
        return "A " + draw.text("\n", "\n\n", "\n  ")

    words = [f"a {draw.typo()}", f"b {draw.typo()}"]
    if name.endswith((".csv", ".xlsx")):
        fields = {"description": (text(),), "keywords": (words, "; ".join(words))}
        return fields | ({} if "code" in record else {"code": (text(),)})
    fields = {"abstract": (text(),), "keyword": (words,), "alternative": ({"@lang": "en", "#text": text()},)}
    if name.endswith((".rdf", ".ttl")):
        fields |= {"license": ("https://example.org/a?b&c",), "issued": ("2024-05-31",)}
        return fields | {"keyword[2]": (text(),)} if draw.of(0, 1) else fields
    fields |= {"tags2": ([{"name": text()}, {"name": "b"}],), "new.deep.a": (text(),), "new.deep.b": (words,)}
    for path in ("tags", "more.tags", "more[0].tags"):
        if isinstance(there := value_or_none(record, parse_path(path)), list):
            fields |= {f"{path}[{len(there)}]": (text(),), f"{path}[{len(there) + 1}]": (text(),)}
    for path in ("more", "in", "a b", "distribution"):
        if isinstance(record.get(path), dict):
            fields[f"{path}.inner"] = (draw.of(text(), words),)
    return fields


def with_additions(draw, raw, name, given=None):
    records, changes = read(raw, name, given), []
    expected = [copy.deepcopy(each.data) for each in records]
    for record, wanted in zip(records, expected, strict=True):
        for path, values in some_fields(draw, name, record.data).items():
            if path[-1] == "]" or path == "keyword" or draw.random() < 0.6:
                changes.append(Change(record.source, parse_path(path), values[0]))
                put(wanted, parse_path(path), values[-1])
    result = formats.rewrite(raw, name, encoding_of(raw, given), changes)
    assert [each.data for each in read(result, name, given)] == expected
    return result


@pytest.mark.parametrize("name", WRITERS)
def test_the_record_gains_the_field_and_the_file_loses_no_byte(name):
    for seed in range(SEEDS):
        draw = Draw(seed)
        text = WRITERS[name](draw).replace("\n", draw.of("\n", "\r\n"))
        codec = draw.of("utf-8", "utf-8-sig", "utf-16", "cp1252")
        result = with_additions(
            draw, raw := text.encode(codec), name, "cp1252" if codec == "cp1252" else None
        )
        assert is_subsequence(raw, result), seed
        if "\r\n" in text and name != "a.csv":  # There, a line break inside a cell is a bare one.
            assert "\n" not in result.decode(codec).replace("\r\n", ""), seed


def test_a_workbook_gains_the_field_and_its_other_parts_stay():
    for seed in range(3):
        draw = Draw(seed)
        result = with_additions(draw, raw := some_workbook(draw), "a.xlsx")
        old, new = ZipFile(io.BytesIO(raw)), ZipFile(io.BytesIO(result))
        for part in old.namelist():
            before, after = (each.read(part).partition(b"<sheetViews") for each in (old, new))
            assert is_subsequence(before[2], after[2]) and (before[1] or before == after)


@pytest.mark.parametrize(
    ("name", "before", "fields", "after"),
    [
        (
            "a.json",
            '{\n\t"a": 1\n}',
            {"b.c": ["x"]},
            '{\n\t"a": 1,\n\t"b": {\n\t\t"c": [\n\t\t\t"x"\n\t\t]\n\t}\n}',
        ),
        (
            "a.json",
            '{\n "a": [],\n "b": null\n}',
            {"a": [1], "b.c": 2},
            '{\n "a": [\n  1\n ],\n "b": {\n  "c": 2\n }\n}',
        ),
        ("a.jsonl", '{"a":[],"b":1}\n', {"a[0].k": "x", "c": [1, 2]}, '{"a":[{"k":"x"}],"b":1,"c":[1,2]}\n'),
        ("a.yml", "a:\n- x\n", {"b": [{"c": 1, "d": "no"}]}, 'a:\n- x\nb:\n- c: 1\n  d: "no"\n'),
        (
            "a.cff",
            "a: 'x' # 1\nk:\nz: ''\n",
            {"k": ["y"], "z": "it's"},
            "a: 'x' # 1\nk:\n  - 'y'\nz: 'it''s'\n",
        ),
        ("a.yml", "a: [x]\n", {"b": ["y"], "c": "1\n\n2"}, "a: [x]\nb: [y]\nc: |-\n  1\n\n  2\n"),
        ("a.yml", "a: x\n    # 1\n", {"c": "1\n2"}, 'a: x\nc: "1\\n2"\n    # 1\n'),
        ("a.md", "---\n---\nText\n", {"a": "x"}, "---\na: x\n---\nText\n"),
        ("a.md", "---\na: x\n---", {"#text": "1\n2"}, "---\na: x\n---\n1\n2\n"),
        ("a.md", "+++\n[t]\na='x'\n+++\n", {"b": "y", "t.c": 1}, "+++\nb='y'\n[t]\na='x'\nc=1\n+++\n"),
        (
            "a.toml",
            'a = "" # 1\nb = []\n',
            {"a": ["x"], "b[0]": 1, "c": "1\n2"},
            'a = ["x"] # 1\nb = [1]\nc = """\n1\n2"""\n',
        ),
        ("a.toml", "k = [\n  1 # 1\n]\n", {"k[1]": 2}, "k = [\n  1, # 1\n  2\n]\n"),
        (
            "a.toml",
            "z = 0\n[a.b]\nc = 1\n",
            {"a.d": 2, "a.b.e": 3},
            "z = 0\n[a.b]\nc = 1\ne = 3\n\n[a]\nd = 2\n",
        ),
        (
            "a.toml",
            "id = 1\n[[x]]\nk = 1\n",
            {"x[1].k": 2, "x[0].v": 3},
            "id = 1\n[[x]]\nk = 1\nv = 3\n\n[[x]]\nk = 2\n",
        ),
        (
            "a.csv",
            "id,title,tags\n1,A,\n2,B,x|y\n",
            {"tags": ["a", "b"]},
            "id,title,tags\n1,A,a|b\n2,B,x|y\n",
        ),
        (
            "a.csv",
            'id,title,k\n1,A\n2,B,"[""x""]"\n',
            {"k": [{"a": 1}]},
            'id,title,k\n1,A,"[{""a"": 1}]"\n2,B,"[""x""]"\n',
        ),
        ("a.tsv", "id\ttitle\r\n1\tA\r\n2\tB\r\n", {"note": "x"}, "id\ttitle\tnote\r\n1\tA\tx\r\n2\tB\t\r\n"),
        ("a.csv", '"id";"title"\n"1";"A"\n', {"note": "x"}, '"id";"title";"note"\n"1";"A";"x"\n'),
        (
            "a.csv",
            "Title:,Bus use\nUnit:,Trips",
            {"Licence": "A, B"},
            'Title:,Bus use\nUnit:,Trips\nLicence:,"A, B"',
        ),
    ],
)
def test_an_addition_follows_the_files_style(name, before, fields, after):
    assert added(before, name, fields) == after


@pytest.mark.parametrize(
    ("name", "text", "fields", "reason"),
    [
        ("a.json", '{"a": "x"}', {"a.b": 1}, "a holds another kind of value"),
        ("a.json", '{"a": [1]}', {"a[2]": 1}, "a holds a list of 1"),
        ("a.yml", "a: 1\n", {"b[1]": 1}, "can't start at item 1"),
        ("a.jsonld", '{"@context": {}, "a": 1}', {"dct:title": "x"}, "prefix of dct:title"),
        ("a.toml", "a = 1\n", {"b": [None]}, "no null"),
        ("a.csv", "id,title\n1,A\n", {"by.name": "x"}, "can't hold an object"),
        ("a.csv", "id,title,k\n1,A,\n2,B,x;y\n", {"k": ["a;b"]}, "parts the items"),
        ("a.csv", "id,title\n1,A\n", {"=cmd()": "x"}, "formula"),
        ("a.csv", "id,title\n1,A\n", {"a  b": "x"}, "not be read back"),
    ],
)
def test_what_has_no_sure_form_is_refused(name, text, fields, reason):
    with pytest.raises(InputError, match=reason):
        added(text, name, fields)


def test_other_readers_see_any_text_as_it_was_given():
    for value in (
        "a\r\nb",
        "\x00\x7f\x85\u2028",
        " a\n",
        "'''\n\"\"\"",
        "a\\\n b ",
        "😀\n\t#: -",
        "2024-05-31",
        "null",
    ):
        assert tomllib.loads(added("a = 'x'\n", "a.toml", {"b": value}))["b"] == value
        assert yaml.safe_load(added("a: x\n", "a.yml", {"b": value}))["b"] == value
        assert json.loads(added('{"a": 1}', "a.json", {"b": value}))["b"] == value


@pytest.mark.parametrize("has_blank_row", [False, True])
def test_a_sheet_grows_in_its_own_style_and_says_its_new_size(has_blank_row):
    def grown(rows, fields):
        book = Workbook()
        for row in rows:
            book.active.append(row)
        for cell in ("B1", "A2"):
            book.active[cell].font = Font(bold=True)
        if has_blank_row:
            book.active.row_dimensions[3].height = 30
        book.save(raw := io.BytesIO())
        return list(load_workbook(io.BytesIO(added(raw.getvalue(), "a.xlsx", fields)), read_only=True).active)

    heading = grown([["id", "title"], [1, "A"]], {"note": "x"})[0][2]
    assert heading.value == "note" and heading.font.bold
    *_, one, two = grown([["Title:", "Bus use"], ["Unit:", "Trips"]], {"Licence": "Open", "Tags": ["a", "b"]})
    assert [cell.value for cell in (*one, *two)] == ["Licence:", "Open", "Tags:", "a; b"] and two[0].font.bold


def test_real_files_take_a_new_field(corpus):
    files = [each for each in sorted((corpus / "formats").rglob("*.*")) if each.stat().st_size < 100_000]
    for path in (each for each in files if each.suffix != ".xml"):
        (first, *_), raw = read(path.read_bytes(), path.name), path.read_bytes()
        result = added(raw, path.name, {"new.words": ["é", "b"]})
        assert read(result, path.name)[0].data == first.data | {"new": {"words": ["é", "b"]}}
        assert is_subsequence(raw, result)
    assert files


DCAT, DCT = "http://www.w3.org/ns/dcat#", "http://purl.org/dc/terms/"
LICENCE = "https://example.org/licence"


@pytest.mark.parametrize(
    ("name", "frame", "text", "link"),
    [
        (
            "a.ttl",
            f"@prefix dct: <{DCT}> .\n<urn:a> a <{DCAT}Dataset> ; {{}} .\n",
            'dct:{0} "{1}"',
            "dct:{0} <{1}>",
        ),
        (
            "a.rdf",
            f'<Dataset xmlns="{DCAT}" xmlns:dct="{DCT}" xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
            "{}</Dataset>",
            "<dct:{0}>{1}</dct:{0}>",
            '<dct:{0} rdf:resource="{1}"/>',
        ),
    ],
    ids=["turtle", "xml"],
)
def test_words_that_give_way_to_an_address_become_a_link_if_the_property_takes_one(name, frame, text, link):
    for key, form in (("license", link), ("title", text)):
        before, after = frame.format(text.format(key, "CC0")), frame.format(form.format(key, LICENCE))
        assert added(before, name, {key: LICENCE}) == after
