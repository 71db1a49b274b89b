"""Replacing a user's own file. It stays the same file in all but content, and nobody's save is lost."""

import ctypes
import os
import signal
import stat
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import BinaryIO, Literal

from pydantic import BaseModel, ValidationError

from reviewfleet.config import home
from reviewfleet.errors import InputError
from reviewfleet.records.digests import digest
from reviewfleet.records.writing import PRIVATE, attributes, drafted, write_atomically

_CHANGED = "another program saved it meanwhile, so it is left as that program wrote it; apply again"
_OPEN = "another program has it open, and what that saves could be lost; close it, and apply again"
_WORKING_FOLDER, _EXCHANGE = -100, 2  # AT_FDCWD and RENAME_EXCHANGE.
_IS_LINUX = hasattr(os, "listxattr")  # Python has leases and extended attributes nowhere else.
_KEPT_SECONDS = 30 * 24 * 3600


def replace_original(path: Path, old: bytes, new: bytes) -> None:
    """Raises InputError, and leaves the file alone, unless it still holds `old`."""
    target = path.resolve()
    try:
        if target.read_bytes() == new:  # It was corrected under another of its names.
            return
        with drafted(target, new, PRIVATE) as draft:
            with draft.open("rb") as own:
                has_leases = _lease(own)  # A network's file system may refuse them all.
            _check(target, old, has_leases)
            if target.stat().st_nlink == 1 and _made_like(draft, target):
                _swap(draft, target, old, new, has_leases)
            else:
                _overwrite(target, old, new)
    except OSError as error:
        raise InputError(f"can't write it: {error.strerror}") from None


def check_is_whole(path: Path) -> None:
    """Raises InputError if a crash may have left the file half written."""
    backup = _backup_of(path.resolve())
    if backup.exists() and backup.read_bytes() != path.read_bytes():
        raise InputError(
            f"an earlier `apply` was cut short, and {backup} holds the file as it was; "
            "copy that over the file, or delete it if the file is right"
        )


def set_aside(path: Path, beside: Path) -> Path:
    """Gives the file a name that is free."""
    kept, number = beside.with_name(f"{beside.name}.kept"), 1
    while os.path.lexists(kept):
        number += 1
        kept = beside.with_name(f"{beside.name}.kept-{number}")
    return path.rename(kept)


def _check(path: Path, old: bytes, has_leases: bool) -> None:
    with path.open("rb") as file:
        if file.read() != old:
            raise InputError(_CHANGED)
        if has_leases and not _lease(file):
            raise InputError(_OPEN)
        if file.read(1):
            raise InputError(_CHANGED)


def _lease(file: BinaryIO) -> bool:
    """Holds up other writers until the file is closed. False if one has it open already."""
    if not _IS_LINUX:
        return True
    import fcntl  # Windows has none.

    try:
        fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)  # The default signal would end this process.
        fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK if file.writable() else fcntl.F_RDLCK)
    except OSError as error:
        return not isinstance(error, BlockingIOError)
    return True


def _made_like(draft: Path, target: Path) -> bool:
    """Whether the draft could be given the owner, group, attributes and mode of the file."""
    if not _IS_LINUX:
        return False
    try:
        found, wanted, own = target.stat(), attributes(target), attributes(draft)
        os.chown(draft, found.st_uid, found.st_gid)
        for name in own.keys() - wanted.keys():
            os.removexattr(draft, name)
        for name, value in wanted.items() - own.items():
            os.setxattr(draft, name, value)
        draft.chmod(stat.S_IMODE(found.st_mode))
    except OSError:
        return False
    return True


def _swap(draft: Path, target: Path, old: bytes, new: bytes, has_leases: bool) -> None:
    """What is taken out is checked again, since a save can land between any check and a rename."""
    if not _exchange(draft, target):
        _check(target, old, has_leases)
        draft.replace(target)
        return
    try:
        _check(draft, old, has_leases)
    except BaseException:
        _exchange(draft, target)
        if draft.read_bytes() != new:
            raise InputError(f"{_CHANGED}. A second save is in {set_aside(draft, target)}") from None
        raise


def _exchange(one: Path, other: Path) -> bool:
    """False if the system can't."""
    rename = getattr(ctypes.CDLL(None), "renameat2", None)
    return bool(rename and not rename(_WORKING_FOLDER, bytes(one), _WORKING_FOLDER, bytes(other), _EXCHANGE))


def _overwrite(target: Path, old: bytes, new: bytes) -> None:
    """The only way to keep hard links, or another's ownership. It is not atomic, so a backup comes first."""
    backup = _backup_of(target)
    with target.open("r+b", buffering=0) as file:
        write_atomically(backup, old, PRIVATE)
        _sync(target.parent)
        _lease(file)
        if file.read() != old:
            backup.unlink()
            raise InputError(_CHANGED)
        try:
            _fill(file, new)
        except BaseException:  # A full disk, or Ctrl+C.
            _fill(file, old)
            backup.unlink()
            raise
        backup.unlink()
        if not os.path.samestat(os.fstat(file.fileno()), target.stat()):
            _fill(file, old)  # Its other names must not be corrected alone.
            raise InputError(_CHANGED)


def _fill(file: BinaryIO, content: bytes) -> None:
    file.seek(0)
    while (done := file.tell()) < len(content):
        file.write(memoryview(content)[done:])
    file.truncate()
    os.fsync(file.fileno())


def _sync(folder: Path) -> None:
    with suppress(OSError), ExitStack() as opened:  # Not every system can.
        opened.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
        os.fsync(descriptor)


def _backup_of(target: Path) -> Path:
    return target.with_name(f"{target.name}.before-apply")


class Made(BaseModel, frozen=True):
    """One field's fix."""

    job_id: str
    record: str
    path: str
    value: str  # A digest.


class _Header(BaseModel):
    format: Literal["reviewfleet-original"] = "reviewfleet-original"
    version: Literal[1] = 1
    batch_id: str
    written: dict[str, list[Made]]  # By the file's digest, before and after the write, which may fail.


@dataclass(frozen=True)
class AsReviewed:
    stored: bytes
    now: bytes
    made: list[Made]


def as_reviewed(path: Path, batch_id: str) -> AsReviewed | None:
    """What the next `apply` for this batch starts from. None unless the file is exactly as the last one left it."""
    with suppress(OSError, ValidationError), _place_of(path).open("rb") as file:
        header = _Header.model_validate_json(file.readline())
        if header.batch_id == batch_id and mark(now := path.read_bytes()) in header.written:
            return AsReviewed(file.read(), now, header.written[mark(now)])
    return None


def remember(path: Path, batch_id: str, before: AsReviewed, content: bytes, made: list[Made]) -> None:
    header = _Header(batch_id=batch_id, written={mark(before.now): before.made, mark(content): made})
    with suppress(InputError):  # The fixes can still be made, though not taken back.
        write_atomically(_place_of(path), f"{header.model_dump_json()}\n".encode() + before.stored, PRIVATE)


def forget_old() -> None:
    with suppress(OSError):
        for each in (home() / "originals").iterdir():
            if each.stat().st_mtime < time.time() - _KEPT_SECONDS:
                each.unlink()


def mark(content: bytes) -> str:
    return sha256(content).hexdigest()


def _place_of(path: Path) -> Path:
    return home() / "originals" / digest(str(path))
