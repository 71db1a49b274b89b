"""Files are written so that no save is lost and nobody new can read them."""

import os
import signal
import stat
import struct
import sys
from pathlib import Path

import pytest

from reviewfleet import InputError
from reviewfleet.curation import originals
from reviewfleet.curation.originals import check_is_whole, replace_original
from reviewfleet.records.writing import access_of, attributes, write_atomically

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="leases and attributes are Linux's")
AS_ROOT = pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
LINKED = pytest.mark.parametrize("is_linked", [False, True])
OLD, NEW, THEIRS = b"Teh old text\n", b"The new, longer text\n", b"Their text\n"


@pytest.fixture
def file(tmp_path):
    before = os.umask(0o022)
    (tmp_path / "in.csv").write_bytes(OLD)
    yield tmp_path / "in.csv"
    os.umask(before)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def link(file, is_linked=True):
    if is_linked:
        os.link(file, file.with_name("link.csv"))


def set_attribute(path, name, value):
    try:
        os.setxattr(path, name, value)
    except OSError as error:
        pytest.skip(f"this file system has no such attributes: {error.strerror}")


def acl_for(user):
    """The owner may read and write, `user` may read, and nobody else may do anything."""
    entries = [(0x01, 6, -1), (0x02, 4, user), (0x04, 0, -1), (0x10, 4, -1), (0x20, 0, -1)]
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *each) for each in entries)


def before(monkeypatch, module, name, action):
    """Does `action` once, just before the real function is called."""
    real, waiting = getattr(module, name), [action]

    def wrapped(*arguments):
        if waiting:
            waiting.pop()()
        return real(*arguments)

    monkeypatch.setattr(module, name, wrapped)


@LINKED
@AS_ROOT
def test_in_place_only_the_content_changes(file, is_linked):
    link(file, is_linked)
    os.chown(file, 1234, 5678)
    set_attribute(file, "user.origin", b"survey")
    set_attribute(file, "system.posix_acl_access", acl_for(4321))
    file.with_name("symbolic.csv").symlink_to(file)
    names, was = sorted(file.parent.iterdir()), (mode(file), attributes(file))
    replace_original(file.with_name("symbolic.csv"), OLD, NEW)
    assert sorted(file.parent.iterdir()) == names and {each.read_bytes() for each in names} == {NEW}
    assert (file.stat().st_uid, file.stat().st_gid, mode(file), attributes(file)) == (1234, 5678, *was)


@AS_ROOT
def test_a_colleagues_file_stays_theirs(file, monkeypatch):
    file.parent.chmod(0o777)
    file.chmod(0o666)
    os.chown(file, 1234, 5678)
    monkeypatch.chdir(file.parent)
    monkeypatch.setattr(Path, "resolve", lambda path: path)  # The folders above are closed to others.
    os.seteuid(4321)
    try:
        replace_original(Path(file.name), OLD, NEW)
    finally:
        os.seteuid(0)
    assert (file.read_bytes(), file.stat().st_uid, file.stat().st_gid) == (NEW, 1234, 5678)


def by_rename(file):
    file.with_name("saving").write_bytes(THEIRS)
    file.with_name("saving").replace(file)


@pytest.mark.parametrize(
    ("moment", "is_linked", "save"),
    [
        (moment, is_linked, save)
        for moment, is_linked in [("drafted", False), ("_exchange", False), ("write_atomically", True)]
        for save in (by_rename, lambda file: file.write_bytes(THEIRS))
    ]
    + [("_fill", True, by_rename)],
)
def test_a_save_at_any_moment_stands(file, monkeypatch, moment, is_linked, save):
    link(file, is_linked)
    before(monkeypatch, originals, moment, lambda: save(file))
    with pytest.raises(InputError, match="another program saved it"):
        replace_original(file, OLD, NEW)
    assert file.read_bytes() == THEIRS
    assert len(found := [each.read_bytes() for each in file.parent.iterdir()]) == 1 + is_linked
    assert NEW not in found


@LINKED
def test_a_file_that_is_open_for_writing_is_refused(file, is_linked):
    link(file, is_linked)
    with file.open("ab") as theirs:
        with pytest.raises(InputError, match="has it open"):
            replace_original(file, OLD, NEW)
        theirs.write(THEIRS)
    assert file.read_bytes() == OLD + THEIRS


def test_a_crash_while_a_linked_file_is_overwritten_loses_nothing(file):
    def die(opened, content):
        opened.seek(0)
        opened.write(content[:6])
        os.kill(os.getpid(), signal.SIGKILL)

    link(file)
    if not (child := os.fork()):
        try:
            originals._fill = die
            replace_original(file, OLD, NEW)
        finally:
            os._exit(1)
    os.waitpid(child, 0)
    backup = file.with_name("in.csv.before-apply")
    assert file.read_bytes() not in (OLD, NEW) and (backup.read_bytes(), mode(backup)) == (OLD, 0o600)
    with pytest.raises(InputError, match=r"cut short.*in\.csv\.before-apply"):
        check_is_whole(file)
    file.write_bytes(backup.read_bytes())
    check_is_whole(file)
    replace_original(file, OLD, NEW)
    assert file.with_name("link.csv").read_bytes() == NEW and not backup.exists()


def quote(file):
    copy = file.parent / "out" / "copy.csv"
    write_atomically(copy, NEW, access_of([file], copy))
    return copy


@pytest.mark.parametrize("original", [0o600, 0o640, 0o660, 0o644])
def test_a_copy_is_at_no_moment_more_readable_than_its_original(file, monkeypatch, original):
    real, seen = os.open, []

    def opening(*arguments, **options):
        seen.append(stat.S_IMODE(os.fstat(descriptor := real(*arguments, **options)).st_mode))
        return descriptor

    file.chmod(original)
    monkeypatch.setattr(os, "open", opening)
    assert mode(quote(file)) == original and seen and not any(each & ~original for each in seen)
    file.chmod(0o600)
    assert mode(quote(file)) == 0o600


def test_a_closed_folder_counts_too(file):
    (closed := file.parent / "closed").mkdir(0o700)
    copy = file.parent / "copy.csv"
    write_atomically(copy, NEW, access_of([file.rename(closed / "in.csv")], copy))
    assert mode(copy) == 0o600 and access_of([closed / "in.csv"], closed / "copy.csv") is None


@AS_ROOT
def test_a_groups_file_is_quoted_only_to_that_group(file):
    file.chmod(0o640)
    os.chown(file, 0, 5678)
    copy = quote(file)
    assert (mode(copy), copy.stat().st_gid) == (0o640, 5678)
    (other := file.with_name("other.csv")).touch(0o640)
    assert access_of([file, other], copy).mode == 0o600


def test_a_folders_default_list_lets_nobody_new_in(file):
    (file.parent / "out").mkdir()
    set_attribute(file.parent / "out", "system.posix_acl_default", acl_for(4321))
    file.chmod(0o640)
    copy = quote(file)
    assert "system.posix_acl_access" not in attributes(copy)
    copy.unlink()
    set_attribute(file, "system.posix_acl_access", acl_for(1234))
    assert attributes(quote(file))["system.posix_acl_access"] == acl_for(1234)
