import io

import pytest

from reviewfleet.errors import InputError
from reviewfleet.records import formats
from reviewfleet.records.encoding import encoding_of
from reviewfleet.records.reading import read_records

PAGE = """---
indicator: 9.9.9  # Provisional.
indicator_name: Share of the populaton living near a café, by
  sex and age
---

Text for teh page.

---
More: text.
"""


def read(raw):
    (entry,) = formats.read(io.BytesIO(raw), "page.md", encoding_of(raw))
    return entry


def rewritten(raw, values):
    changes = [formats.Change(read(raw).source, (key,), value) for key, value in values.items()]
    return formats.rewrite(raw, "page.md", encoding_of(raw), changes)


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_page_is_one_record_and_a_fix_changes_only_its_word(newline, encoding):
    def saved(text):
        return ("\n" + text).replace("\n", newline).encode(encoding)

    data = read(saved(PAGE)).data
    assert data == {
        "indicator": "9.9.9",
        "indicator_name": "Share of the populaton living near a café, by sex and age",
        "#text": "Text for teh page.\n\n---\nMore: text.",
    }

    def fixed(text):
        return text.replace("populaton", "population").replace("teh", "the")

    assert rewritten(saved(PAGE), {key: fixed(value) for key, value in data.items()}) == saved(fixed(PAGE))


def test_mixed_line_ends_stay_when_lines_change_and_are_added():
    raw = b"---\na: b\n...\none\r\ntwo\nthree\r\nfour"
    assert rewritten(raw, {"#text": "One\ntwo\nthree\nfour\nfive", "c": "d"}) == (
        b"---\na: b\nc: d\n...\nOne\r\ntwo\nthree\r\nfour\nfive"
    )


def test_the_text_never_takes_a_key_of_the_front_matter():
    raw = b'---\n"#text": field\n---\npage\n'
    assert read(raw).data == {"#text": "field", "##text": "page"}
    assert rewritten(raw, {"#text": "Field"}) == raw.replace(b"field", b"Field")
    assert read(b"---\na: b\n---").data == {"a": "b"}


@pytest.mark.parametrize(
    ("raw", "error"),
    [
        (b"# Read me\n\n---\na: b\n---\n", "page.md: it has no front matter"),
        (b"---\na: b\n", "never closed"),
        (b"---\n- a\n---\n", "one set of fields"),
        (b"---\na: b\nc: !x d\n---\n", "page.md, line 3: the tag '!x' is not supported"),
    ],
)
def test_a_page_that_is_no_record_says_why(raw, error):
    assert error in read(raw).error


def test_the_text_stays_text():
    with pytest.raises(InputError, match="only be replaced by other text"):
        rewritten(PAGE.encode(), {"#text": None})


def test_a_folder_says_once_which_pages_are_no_records(tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.markdown").write_text("---\nid: a\n---\n", "utf-16")
    for name in ("README.md", "b.md", "c.md", "d.md"):
        (tmp_path / name).write_text("# Notes\n")
    assert [entry.label for entry in read_records(["."])] == ["a"]
    assert caplog.messages == [
        "Markdown with no front matter is no record, and is skipped: README.md, b.md, c.md and 1 more."
    ]
    assert "no front matter" in next(read_records(["README.md"])).error
