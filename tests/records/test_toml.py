import io
import random
import re
import tomllib

import pytest

from reviewfleet.errors import InputError
from reviewfleet.records import formats
from reviewfleet.records.encoding import encoding_of
from reviewfleet.records.formats import Change
from reviewfleet.records.locations import Locator
from reviewfleet.records.paths import leaves, value_at
from reviewfleet.records.reading import read_records, record_files

CATALOGUE = '\n'.join([
    '# A "comment" = [',
    "[[datasets]]",
    'id = "one"  # Why.',
    r'''"a = b".'c' = "Caf\u00e9 \"mark\""''',
    r"path = 'C:\mark'",
    'notes = """',
    'First "" mark \\',
    '    mark"""""',
    "more = '''",
    "it's \\n",
    "mark'''",
    "issued = 2020-01-02 03:04:05Z",
    "tags = [  # [",
    '  "mark", [1, 0x10], { k = "mark", 2 = [true] },',
    "]",
    "",
    "[[datasets]]  # The second.",
    "id = 'two'",
    '[datasets."source"]',
    "name='mark'",
])  # fmt: skip
RECORDS = [
    {
        "id": "one",
        "a = b": {"c": 'Café "mark"'},
        "path": "C:\\mark",
        "notes": 'First "" mark mark""',
        "more": "it's \\n\nmark",
        "issued": "2020-01-02 03:04:05Z",
        "tags": ["mark", [1, 16], {"k": "mark", "2": [True]}],
    },
    {"id": "two", "source": {"name": "mark"}},
]


def entries(raw, name="a.toml"):
    return list(formats.read(io.BytesIO(raw), name, encoding_of(raw)))


def changed(text, steps, value):
    raw = text.encode()
    change = Change(entries(raw)[0].source, steps, value)
    return formats.rewrite(raw, "a.toml", encoding_of(raw), [change]).decode()


@pytest.mark.parametrize(("newline", "codec"), [("\n", "utf-8"), ("\r\n", "utf-16"), ("\r", "utf-8-sig")])
@pytest.mark.parametrize("name", ["a.toml", "a.md"])
def test_every_word_is_read_found_and_fixed_where_it_is_written(tmp_path, name, newline, codec):
    is_page, path = name == "a.md", tmp_path / name
    text = f"+++\n{CATALOGUE}\n+++\n\nA mark.\n" if is_page else CATALOGUE
    path.write_bytes(raw := text.replace("\n", newline).encode(codec))
    records, locator = list(read_records([str(tmp_path)])), Locator(str(path))
    assert [each.data for each in records] == (
        [{"datasets": RECORDS, "#text": "A mark."}] if is_page else RECORDS
    )
    assert [each.source.line for each in records] == ([None] if is_page else [2, 17])
    texts = [(each, *leaf) for each in records for leaf in leaves(each.data) if isinstance(leaf[1], str)]
    found = [
        locator.locate(record.source, record.data, steps, word.span())
        for record, steps, value in texts
        for word in re.finditer("mark", value)
    ]
    assert [(at.line, at.column) for at in found] == [
        (number, word.start() + 1)
        for number, line in enumerate(text.split("\n"), 1)
        for word in re.finditer("mark", line)
    ]
    changes = [
        Change(record.source, steps, value.replace("mark", "remarks")) for record, steps, value in texts
    ]
    fixed = formats.rewrite(raw, name, encoding_of(raw), changes)
    assert fixed == raw.decode(codec).replace("mark", "remarks").encode(codec)


def test_tables_beside_other_fields_are_one_record():
    (record,) = entries(b'title = "a"\n[[data]]\nx = 1\n[[data]]\nx = inf\n')
    assert record.data == {"title": "a", "data": [{"x": 1}, {"x": "inf"}]}


@pytest.mark.parametrize(
    ("old", "value", "new"),
    [
        ("'its'", "it's", '"it\'s"'),
        ("2020-01-02", "2021-01-02", "2021-01-02"),
        ("2020-01-02", "soon", '"soon"'),
        ("1", "2", '"2"'),
        ("1", 2.5, "2.5"),
        ("['a',  'b']", ["a", "c"], "['a',  'c']"),
    ],
)
def test_a_value_keeps_its_form_if_that_can_hold_it(old, value, new):
    assert changed(f"a = {old}  # Note.\n", ("a",), value) == f"a = {new}  # Note.\n"


@pytest.mark.parametrize(("steps", "value"), [(("id",), None), (("tags",), ["mark"])])
def test_refuses_to_remove_a_value(steps, value):
    with pytest.raises(InputError, match="can't be removed"):
        changed(CATALOGUE, steps, value)


@pytest.mark.parametrize(
    ("raw", "message"),
    [
        (b"# Nothing.\n", "it is empty"),
        (b"datasets = []", "no datasets"),
        (b"a = 1\nb = text\n", "line 2: not valid TOML at column 5: invalid value (text needs quotes"),
        (b"a = 1\na.b = 2\n", "line 2: not valid TOML at column 8: this key is given twice"),
        (b'a = """x\n', "line 1: not valid TOML at its end"),
        (b"```toml\na = 1\n```", "remove the Markdown code fence"),
        ("a =\xa01".encode(), "no-break space"),
        (b"a = " + b"[" * 5000, "nested deeper"),
    ],
    ids=range(8),
)
def test_says_what_is_wrong(raw, message):
    (entry,) = entries(raw)
    assert message in entry.error


def test_any_new_text_reads_back_and_changes_no_other_value():
    chance = random.Random(2)
    texts = [steps for steps, value in leaves(RECORDS[0]) if isinstance(value, str) and steps != ("issued",)]
    for _ in range(200):
        steps = chance.choice(texts)
        old = value_at(RECORDS[0], steps)
        start, end = sorted(chance.choices(range(len(old) + 1), k=2))
        new = old[:start] + "".join(chance.choices("\"'\\ \n\r\tné😀\0#", k=chance.randrange(4))) + old[end:]
        expected = dict(leaves(tomllib.loads(CATALOGUE))) | {("datasets", 0, *steps): new}
        assert dict(leaves(tomllib.loads(changed(CATALOGUE, steps, new)))) == expected


def test_a_tools_settings_are_skipped_with_a_word(tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    for name in ("pyproject.toml", "Cargo.toml", "rain.toml"):
        (tmp_path / name).write_text("id = 'a'")
    assert [entry.source.file for entry in read_records(["."])] == ["rain.toml"]
    assert caplog.messages == [
        "A tool's settings are no record, and are skipped: Cargo.toml, pyproject.toml."
    ]
    assert record_files(["pyproject.toml", "rain.toml"]) == (["rain.toml"], [])
    assert next(read_records(["pyproject.toml"])).data == {"id": "a"}
