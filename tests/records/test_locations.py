import csv
import io
import json
import random
import re
from xml.sax.saxutils import escape, quoteattr

import pytest
import yaml
from openpyxl import Workbook

from reviewfleet.errors import InputError
from reviewfleet.records.locations import Locator
from reviewfleet.records.paths import leaves
from reviewfleet.records.reading import read_records

WORDS = (
    "rain",
    "é",
    "😀",
    '"quoted"',
    "it's",
    "a&b",
    "&amp;",
    "<b>",
    "back\\slash",
    "x: y",
    "1,2",
    "\n",
    "\t",
)


def table(records):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([records[0], *(each.values() for each in records)])
    return "sep=,\n" + text.getvalue()


def elements(records, body):
    each = (
        f"<dc id='{r['id']}' t={quoteattr(r['title'])}>\n <n>{body(r['notes'])}</n></dc>" for r in records
    )
    return f"<all>{''.join(each)}</all>"


WRITERS = {
    "indented.json": lambda records: json.dumps({"results": records, "count": 3}, indent=2),
    "one-line.json": lambda records: json.dumps(records, ensure_ascii=False),
    "lines.jsonl": lambda records: "\n".join(map(json.dumps, records)),
    "plain.yml": lambda records: yaml.safe_dump_all(records, width=30, allow_unicode=True),
    **{
        f"{name}.yml": lambda records, style=style: yaml.safe_dump(records, width=30, default_style=style)
        for name, style in {"double": '"', "single": "'", "literal": "|", "folded": ">"}.items()
    },
    "table.csv": table,
    "escaped.xml": lambda records: elements(records, lambda text: f"\n  <!-- rain -->{escape(text)}\n "),
    "cdata.xml": lambda records: elements(records, lambda text: f"<![CDATA[{text}]]>"),
    "page.md": lambda records: f"---\n{yaml.safe_dump(records[0])}---\n\n{records[1]['notes']}\n",
}


@pytest.mark.parametrize(("newline", "codec"), [("\n", "utf-8"), ("\r\n", "utf-8-sig"), ("\r\n", "utf-16")])
@pytest.mark.parametrize("name", WRITERS)
def test_every_word_is_found_where_it_is_written(tmp_path, name, newline, codec):
    chance, path = random.Random(name + codec), tmp_path / name

    def prose():
        return " ".join(["The", *chance.choices([*WORDS, "mark", "mark"], k=25), "mark"])

    text = WRITERS[name]([{"id": f"R{n}", "title": prose(), "notes": prose()} for n in range(3)])
    path.write_bytes(text.replace("\n", newline).encode(codec))
    locator = Locator(str(path))
    found = [
        locator.locate(record.source, record.data, steps, word.span())
        for record in read_records([str(path)])
        for steps, value in leaves(record.data)
        for word in re.finditer("mark", value)
    ]
    assert found
    assert sorted((at.line, at.column, at.end_line, at.end_column) for at in found) == [
        (number, word.start() + 1, number, word.end() + 1)
        for number, line in enumerate(text.split("\n"), 1)
        for word in re.finditer("mark", line)
    ]


@pytest.mark.parametrize(
    ("name", "text", "steps", "span", "place"),
    [
        ("a.json", '{\n "a": {"b": 12}}', ("a", "b"), None, (2, 13, 2, 15)),
        ("a.json", '{\n "a": {"b": 12}}', ("a", "missing"), None, (2, 7, 2, 8)),
        ("a.json", '{"a": "caf\\u00e9 x"}', ("a",), (0, 4), (1, 8, 1, 17)),
        ("a.yml", "a: &x some text\nb: *x\n", ("b",), (5, 9), (2, 4, 2, 6)),
        ("a.yml", "a: in the\n  the end\n", ("a",), (6, 10), (1, 10, 2, 6)),
        ("a.csv", "a,b,c\n1,,3\n", ("b",), None, (2, 3, 2, 3)),
        ("a.csv", "a, b\n1, two\n", ("b",), None, (2, 4, 2, 7)),
        ("a.xml", "<dc><é>é</é><b/></dc>", ("b",), None, (1, 17, 1, 17)),
        ("a.xml", "<dc>\n <a><b>1</b></a></dc>", ("a", "missing"), None, (2, 2, 2, 4)),
    ],
)
def test_values_that_are_not_plain_words_have_places_too(tmp_path, name, text, steps, span, place):
    (path := tmp_path / name).write_text(text, encoding="utf-8")
    (record,) = read_records([str(path)])
    at = Locator(str(path)).locate(record.source, record.data, steps, span)
    assert (at.line, at.column, at.end_line, at.end_column) == place


def test_a_workbook_gives_sheet_and_cell(tmp_path):
    book, path = Workbook(), str(tmp_path / "book.xlsx")
    book.active.title = "Series"
    for row in (["A title"], [], ["id", "unit", "notes"], ["A", "kg", "Some text"]):
        book.active.append(row)
    book.save(path)
    (record,) = read_records([path])
    at = Locator(path).locate(record.source, record.data, ("notes",), (5, 9))
    assert at.to_json() == {"file": path, "sheet": "Series", "cell": "C4"}


def test_a_record_that_has_gone_is_an_error(tmp_path):
    (path := tmp_path / "a.jsonl").write_text('{"a": 1}\n{"a": 2}\n')
    _, second = read_records([str(path)])
    path.write_text('{"a": 1}\n')
    with pytest.raises(InputError, match="changed since it was read"):
        Locator(str(path)).locate(second.source, second.data, ("a",))


def test_a_file_that_ends_in_half_a_character_is_refused_with_the_cause(tmp_path):
    file = tmp_path / "a.jsonl"
    file.write_bytes(('{"title": "Roads"}\n' * 1000).encode("utf-16")[:-1])
    record = next(read_records([str(file)]))
    with pytest.raises(InputError, match="not valid utf-16-le"):
        Locator(str(file)).locate(record.source, record.data, ("title",))
