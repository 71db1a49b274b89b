import io
import json

import pytest

from reviewfleet.errors import InputError
from reviewfleet.records.formats.json import files as json_files
from reviewfleet.records.reading import read_records
from reviewfleet.records.record import Record

RECORDS = [{"id": "a", "title": "Côte d’Ivoire"}, {"id": "b", "tags": [{"x": 1}]}, {"id": "c"}]
ROWS = [json.dumps(record, ensure_ascii=False) for record in RECORDS]
LAYOUTS = {
    "lines": "\n\n".join(ROWS) + "\n",
    "list": json.dumps(RECORDS, ensure_ascii=False, indent=2),
    "one-line list": json.dumps(RECORDS),
    "list of lines": "[\n" + ",\n".join(ROWS) + "\n]",
    "list opened by a record": "[" + ",\n".join(ROWS) + "\n]",
    "jq": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
}


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(content, name="in.json"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(read_records([name]))

    return read


def outcome(entries):
    return [entry.label if isinstance(entry, Record) else entry.error for entry in entries]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"])
def test_a_file_reads_the_same_however_it_was_saved(read, layout, encoding):
    entries = read(LAYOUTS[layout].replace("\n", "\r\n").encode(encoding))
    assert [entry.data for entry in entries] == RECORDS


@pytest.mark.parametrize("layout", LAYOUTS)
def test_standard_input_takes_every_layout(monkeypatch, layout):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(LAYOUTS[layout].encode())))
    assert [entry.data for entry in read_records(["-"])] == RECORDS


def test_json_lines_is_read_only_as_far_as_it_is_needed(monkeypatch):
    stream = io.BytesIO(b'{"id": "a"}\n' * 100_000)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(stream))
    monkeypatch.setattr("reviewfleet.records.reading.LOOK_AHEAD", 10_000)
    records = read_records(["-"])
    assert next(records).label == "a"
    assert stream.tell() < 100_000


def test_a_line_separator_inside_text_does_not_end_a_line(read):
    assert read('{"a": "x\u2028y\x85z"}\n', "in.jsonl")[0].data == {"a": "x\u2028y\x85z"}


def test_a_bad_line_is_named_and_the_rest_goes_on(read):
    assert outcome(
        read('{"id": oops}\n{"id": "b"}\n[1]\n{"k": 1, "k": 2}\n{"x": 1}\n{"id": ', "in.jsonl")
    ) == [
        "in.jsonl, line 1: not valid JSON: expecting value at column 8",
        "b",
        "in.jsonl, line 3: a record must be a JSON object, not a list",
        "in.jsonl, line 4",
        "in.jsonl, line 5",
        "in.jsonl, line 6: not valid JSON: it ends in the middle of a value",
    ]


def test_a_bad_list_item_is_named_and_the_rest_goes_on(read):
    entries = read('[\n7,\n{"id": "b",\n "x": oops},\n{"id": "c"}\n]')
    assert outcome(entries) == [
        "in.json, line 2, item [0]: a record must be a JSON object, not a number",
        "in.json, line 4, item [1]: not valid JSON: expecting value at column 7",
        "c",
    ]
    assert (entries[2].source.line, entries[2].source.steps) == (5, (2,))


def test_parts_of_a_broken_record_are_not_taken_for_records(read):
    entries = read('{"id": "a", "tags": [\n{"id": "tag"}\n], oops}')
    assert not any(isinstance(entry, Record) for entry in entries)


@pytest.mark.parametrize("text", ['[{"id": "a"}', '[{"id": "a"},', '[{"id": "a"}, {"id": "b'])
def test_a_cut_off_file_says_so(read, text):
    first, last = outcome(read(text))
    assert first == "a"
    assert "not valid JSON" in last


@pytest.mark.parametrize("text", ["", "\ufeff\n \n", "[]"])
def test_an_empty_file_is_a_bad_record(read, text):
    assert outcome(read(text)) == ["in.json: it is empty: there are no records to review"]


def test_a_line_past_the_limit_is_skipped_whole(read, monkeypatch):
    monkeypatch.setattr(json_files, "MAX_RECORD_BYTES", 20)
    entries = read(json.dumps({"a": "x" * 100}) + '\n{"id": "b"}\n', "in.jsonl")
    assert "larger than the limit" in entries[0].error
    assert [(entry.label, entry.source.line) for entry in entries[1:]] == [("b", 2)]


def test_a_folder_is_read_in_order_without_hidden_or_unknown_files(tmp_path):
    for name in ("b.JSON", "a/z.jsonl", "c.ndjson", ".hidden.json", ".git/x.json", "notes.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(json.dumps({"id": name}))
    (tmp_path / "a" / "loop").symlink_to(tmp_path)
    assert outcome(read_records([str(tmp_path)])) == ["a/z.jsonl", "b.JSON", "c.ndjson"]


@pytest.mark.parametrize(
    ("name", "message"),
    [("gone.json", "no such file"), ("notes.txt", "unknown type"), ("empty", "has no file")],
)
def test_a_wrong_path_is_refused_before_any_record(tmp_path, name, message):
    (tmp_path / "good.json").write_text('{"id": "a"}')
    (tmp_path / "notes.txt").touch()
    (tmp_path / "empty").mkdir()
    with pytest.raises(InputError, match=message):
        read_records([str(tmp_path / "good.json"), str(tmp_path / name)])


def test_real_records_are_labelled_by_their_identifier(corpus):
    entries = list(read_records([str(corpus / "indicators.jsonl")]))
    assert len(entries) == 150
    assert all(entry.label == entry.data["series_description"]["idno"] for entry in entries)


@pytest.mark.parametrize(
    ("text", "cause"),
    [('{"a": 1,\n}', "comma"), ('// note\n{\n"a": 1}', "comment"), ("```json\n{\n}\n```", "fence")],
)
def test_a_common_slip_is_named(read, text, cause):
    assert cause in read(text)[0].error
