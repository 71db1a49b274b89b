from concurrent.futures import ThreadPoolExecutor

import pytest

from reviewfleet.checks.english.word_cache import cached

TABLES = {"words": b"rain snow", "counts": b"\n\x00\xff"}


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path / name)
    (path := tmp_path / "list.txt").write_text("rain snow")
    return path


def test_tables_are_built_once_for_each_version_of_their_sources(source):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: cached([source], TABLES.copy), range(8))) == [TABLES] * 8
    assert cached([source], pytest.fail) == TABLES
    source.write_text("hail")
    assert cached([source], lambda: {"words": b"hail"}) == {"words": b"hail"}


def test_a_file_that_is_cut_or_changed_anywhere_is_built_again(source, monkeypatch):
    monkeypatch.setattr("os.fsync", lambda _: None)
    cached([source], TABLES.copy)
    (file,) = (source.parent / "reviewfleet").iterdir()
    whole = file.read_bytes()
    for at in range(len(whole)):
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]):
            file.write_bytes(damaged)
            assert cached([source], TABLES.copy) == TABLES
            assert file.read_bytes() == whole


def test_a_cache_folder_that_cannot_be_made_changes_nothing(source):
    (source.parent / "reviewfleet").write_text("a file is in the way")
    assert cached([source], TABLES.copy) == TABLES
