import io
import json

import pytest

from reviewfleet.errors import InputError
from reviewfleet.records import formats
from reviewfleet.records.encoding import encoding_of
from reviewfleet.records.formats import Change
from reviewfleet.records.reading import read_records

FILES = {
    "a.csv": "title,note\n{},old\n",
    "a.json": '{{"title": "{}", "note": "old"}}',
    "a.yml": "title: {}\nnote: old\n",
    "a.xml": "<r><title>{}</title><note>old</note></r>",
}
TITLES = [
    ("人口統計の調査結果", "cp932"),
    ("人口統計の調査結果", "euc-jp"),
    ("人口统计调查结果", "gb18030"),
    ("인구 통계 조사", "cp949"),
    ("Население", "cp1251"),
    ("Πληθυσμός της χώρας", "cp1253"),
    ("السكان", "cp1256"),
    ("Население страны", "koi8-r"),
    ("ประชากรของประเทศ", "cp874"),
    ("“café”", "cp1252"),
    ("«pâtés»", "cp1252"),
    ("INFORMAÇÃO", "cp1252"),
    ("人口" * 100, "utf-16-le"),
]


def read(raw, name, given=None):
    return list(formats.read(io.BytesIO(raw), name, encoding_of(raw, given)))


def fix(raw, name, key, value, given=None):
    change = Change(read(raw, name, given)[0].source, (key,), value)
    return formats.rewrite(raw, name, encoding_of(raw, given), [change])


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(("title", "codec"), TITLES, ids=[codec for _, codec in TITLES])
def test_a_file_is_read_and_corrected_in_its_own_encoding(name, title, codec):
    raw = FILES[name].format(title).encode(codec)
    assert read(raw, name)[0].data["title"] == title
    assert fix(raw, name, "note", "new") == raw.replace("old".encode(codec), "new".encode(codec))
    assert read(fix(raw, name, "note", title), name)[0].data["note"] == title


@pytest.mark.parametrize("name", FILES)
def test_a_named_encoding_is_used_unless_the_file_is_unicode(name):
    for codec in ("cp1250", "utf-8", "utf-8-sig", "utf-16"):
        raw = FILES[name].format("Łódź").encode(codec)
        assert fix(raw, name, "note", "Płock", "cp1250").decode(codec) == raw.decode(codec).replace(
            "old", "Płock"
        )


@pytest.mark.parametrize("name", FILES)
def test_a_stray_byte_does_not_change_how_utf_8_is_read(name):
    [entry] = read(FILES[name].format("Côte and R?union").encode().replace(b"?", b"\xe9"), name)
    assert "line" in entry.error and "save the file as UTF-8" in entry.error


@pytest.mark.parametrize("name", FILES)
def test_a_character_with_two_spellings_keeps_its_bytes(name):
    raw = FILES[name].format("?橋の調査結果 teh").encode("cp932").replace(b"?", b"\xfb\xfc")
    assert fix(raw, name, "title", "髙橋の調査結果 the") == raw.replace(b"teh", b"the")


@pytest.mark.parametrize("name", FILES)
def test_bytes_that_do_not_fit_are_refused(name):
    [entry] = read(FILES[name].format("Café").encode("cp1252"), name, "utf-8")
    assert "line" in entry.error and "--encoding" in entry.error


def test_a_guess_is_said_to_be_one_and_shows_its_words(tmp_path, caplog):
    (path := tmp_path / "a.csv").write_text("id,title\nT1,Tram stops in Łódź\nT2,Wrocław\n", "cp1250")
    list(read_records([str(path)]))
    assert "That is a guess, so words such as '£ódŸ', 'Wroc³aw' are in doubt" in caplog.messages[0]
    assert next(read_records([str(path)], "cp1250")).data["title"] == "Tram stops in Łódź"
    assert caplog.messages[1] == f"{path} is not Unicode, and is read as cp1250."


def test_a_line_in_another_encoding_spoils_no_other():
    line = json.dumps({"title": "Население"}, ensure_ascii=False) + "\n"
    first, bad, last = read(line.encode() + line.encode("cp1251") + line.encode(), "a.jsonl")
    assert first.data == last.data == {"title": "Население"}
    assert bad.error.startswith("a.jsonl, line 2: title holds bytes that could not be decoded")


@pytest.mark.parametrize("name", ["klingon", "hex", "idna", ""])
def test_an_unknown_encoding_is_refused(tmp_path, name):
    (tmp_path / "a.xml").write_text(f'<?xml version="1.0" encoding="{name}x"?><a b="c"/>')
    with pytest.raises(InputError, match=f"the encoding '{name}' is unknown"):
        read_records([str(tmp_path)], name)
    assert f"the encoding '{name}x' is unknown" in next(read_records([str(tmp_path)])).error


def test_a_folder_of_old_files_gets_a_few_warnings(tmp_path, caplog):
    for number in range(20):
        (tmp_path / f"{number}.yml").write_bytes(b"title: Caf\xe9")
    (tmp_path / "unicode.yml").write_text("title: Café", "utf-16")
    (tmp_path / "z.yml").write_text("title: Население", "cp1251")
    assert len(list(read_records([str(tmp_path)]))) == 22
    *_, more, last = caplog.messages
    assert (len(caplog.messages), more) == (
        5,
        "More files are read as cp1252, and their encoding is in doubt too.",
    )
    assert "z.yml is not Unicode, and is read as cp1251" in last
