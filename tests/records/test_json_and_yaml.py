import io
import json
import random

import pytest
import yaml

from reviewfleet.errors import InputError
from reviewfleet.records import formats
from reviewfleet.records.encoding import encoding_of
from reviewfleet.records.formats import Change
from reviewfleet.records.paths import leaves, value_at
from reviewfleet.records.reading import read_records


def read(raw, name):
    return list(formats.read(io.BytesIO(raw), name, encoding_of(raw)))


def changed(raw, name, *fields):
    source = read(raw, name)[0].source
    return formats.rewrite(
        raw, name, encoding_of(raw), [Change(source, steps, value) for steps, value in fields]
    )


@pytest.mark.parametrize("name", ["a.json", "a.yaml"])
@pytest.mark.parametrize(
    ("top", "steps"),
    [
        ({"success": True, "result": {"title": "A"}}, ("result",)),
        ({"success": True, "result": {"count": 1, "results": [{"title": "A"}]}}, ("result", "results", 0)),
        ({"@type": "dcat:Catalog", "title": "All", "dataset": [{"title": "A"}]}, ("dataset", 0)),
        ({"status": "success", "dataset": {"idno": "A"}}, ("dataset",)),
        ({"result": {"found": 1, "rows": [{"idno": "A"}]}}, ("result", "rows", 0)),
        ({"title": "A", "data": [{"title": "a row"}]}, ()),
        ({"id": "95d9e550-8b36-4273-8df7-2b76c140e73a", "name": "A"}, ()),
    ],
)
def test_an_envelope_gives_its_datasets(name, top, steps):
    for indent in (None, 2):
        (record,) = read(json.dumps(top, indent=indent).encode(), name)
        assert (record.label, record.source.steps) == ("A", steps)


def test_yaml_values_stay_as_typed():
    first, second = read(b"a: [NO, 007, 1.10, 2020-01-02, 12, true, ~]\n---\n1: b\n---\n", "a.yml")
    assert first.data == {"a": ["NO", "007", "1.10", "2020-01-02", 12, True, None]}
    assert (second.data, second.source.line) == ({"1": "b"}, 3)


BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(20))


@pytest.mark.parametrize(
    ("text", "error"),
    [
        (BOMB, "aliases repeat"),
        ("a: 1\nb: !!python/name:len x", "line 2: the tag"),
        ("a: 1\nb: c: d", "line 2: not valid YAML"),
        ("a: 1\nb: \x01", "line 2: not valid YAML"),
        ("a: &a [*a]", "line 1: the alias"),
        ("[" * 150 + "]" * 150, "nested deeper"),
        ("# nothing", "empty"),
        ("```yaml\na: 1", "code fence"),
        ("a:\n\tb: 1", "line 2: not valid YAML: indent with spaces"),
        ("a: 1\nb:\xa0x\nc: 2", "line 2: not valid YAML: replace the no-break space"),
    ],
    ids=range(10),
)
def test_bad_yaml_says_where_and_why(text, error):
    assert error in read(text.encode(), "a.yml")[0].error


@pytest.mark.parametrize(
    ("name", "before", "steps", "value", "after"),
    [
        ("a.json", r'{"a": "\u00E9\/x",  "b": 1.50}', ("a",), "é/y", r'{"a": "\u00E9\/y",  "b": 1.50}'),
        ("a.json", '{\r\n\t"a": 1\r\n}', ("b",), None, '{\r\n\t"a": 1,\r\n\t"b": null\r\n}'),
        ("a.yml", "a: 'x'  # why\n", ("a",), "it's", "a: 'it''s'  # why\n"),
        ("a.yml", "a: >\n  teh one\n  two\nb: 1", ("a",), "the one two\n", "a: >\n  the one\n  two\nb: 1"),
        ("a.yml", "a: SE\n", ("a",), "NO", 'a: "NO"\n'),
        ("a.yml", "a:\nb: 1\n", ("a",), "x", "a: x\nb: 1\n"),
        ("a.yml", "a: &n x\n", ("a",), "y", "a: &n y\n"),
        ("a.yml", "a:\n  b: 1 # c\nd: 2", ("a", "e"), "f", "a:\n  b: 1 # c\n  e: f\nd: 2"),
        ("a.yml", "a:\n- x # c\n", ("a",), ["x", "y"], "a:\n- x # c\n- y\n"),
    ],
)
def test_only_the_value_changes(name, before, steps, value, after):
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-be"):
        assert changed(before.encode(encoding), name, (steps, value)) == after.encode(encoding)


def test_windows_1252_stays_so():
    result = changed("a: café\nb: x\n".encode("cp1252"), "a.yml", (("a",), "thé"), (("b",), "ł"))
    assert result == 'a: thé\nb: "\\u0142"\n'.encode("cp1252")


@pytest.mark.parametrize("steps", [("a", "x"), ("b", "x"), ("c", "x")])
def test_a_shared_value_is_refused(steps):
    with pytest.raises(InputError, match="alias"):
        changed(b"a: &a {x: 1}\nb: *a\nc:\n  <<: *a\n", "a.yml", (steps, 2))


TEXTS = [
    "x",
    "NO",
    "",
    "é ł 😀",
    "a: b",
    "a #b",
    "it's",
    'a "b"',
    "1",
    "l1\nl2\n",
    " a",
    "a\\b",
    "word " * 30 + "z",
]


def some_value(rng, depth=0):
    kind = rng.randrange(6 if depth < 2 else 4)
    if kind == 4:
        return [some_value(rng, depth + 1) for _ in range(rng.randrange(3))]
    if kind == 5:
        return {f"k{n}": some_value(rng, depth + 1) for n in range(rng.randrange(3))}
    return rng.choice(TEXTS if kind else [1, 2.5, None, True])


def some_file(rng, records):
    form = rng.choice(["json", "jsonl", "yml", "yml"])
    if form == "jsonl":
        return form, "\n".join(json.dumps(record, ensure_ascii=False) for record in records)
    top = rng.choice([records, {"@type": "Catalog", "dataset": records}])
    if form == "json":
        return form, json.dumps(top, indent=rng.choice([None, 2]), ensure_ascii=rng.random() < 0.5)
    style, flow = rng.choice([None, None, "'", '"', "|", ">"]), rng.choice([None, False, True])
    return form, yaml.safe_dump(top, default_style=style, default_flow_style=flow, allow_unicode=True)


def test_rewriting_changes_exactly_the_values_named():
    for seed in range(400):
        rng = random.Random(seed)
        form, text = some_file(rng, [{"t": "x", **{key: some_value(rng) for key in "abc"}} for _ in range(2)])
        name = f"a.{form}"
        raw = text.replace("\n", rng.choice(["\n", "\r\n"])).encode(rng.choice(["utf-8", "utf-16"]))
        records, changes = read(raw, name), []
        for record in records:
            fields = rng.choice([[steps for steps, _ in leaves(record.data)], [("a",), ("b",), ("c",)]])
            for steps in [*rng.sample(fields, min(2, len(fields))), ("new",)]:
                value = some_value(rng)
                changes.append(Change(record.source, steps, value))
                value_at(record.data, steps[:-1])[steps[-1]] = value
        assert formats.rewrite(raw, name, encoding_of(raw), []) == raw
        result = formats.rewrite(raw, name, encoding_of(raw), changes)
        assert [record.data for record in read(result, name)] == [record.data for record in records], seed


def test_real_json_records_have_labels_of_their_own(corpus):
    for path in (corpus / "formats").rglob("*.json*"):
        records = list(read_records([str(path)]))
        assert len(records) == {"package-search-cftc": 7, "cftc.data": 7, "arm.data": 3}.get(path.stem, 1)
        assert not any(path.name in record.label or record.label.isdigit() for record in records)
