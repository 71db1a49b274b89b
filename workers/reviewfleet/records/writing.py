"""Writing a file so that nothing is lost, and nobody new can read the records' text."""

import os
import secrets
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from reviewfleet.errors import InputError

_ACL = "system.posix_acl_access"


class Access(NamedTuple):
    """Who may use a file besides its owner."""

    mode: int
    group: int = -1
    acl: bytes | None = None


PRIVATE = Access(0o600)


def write_atomically(path: Path, content: bytes, access: Access | None = None) -> None:
    """A reader, or a crash, sees the old file or the new one, and a symbolic link stays a link.

    A file that is replaced keeps its owner and its readers, as far as `access` allows those.
    """
    target = path.resolve()
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        old = target.stat() if target.exists() else None
        if old:
            own = Access(stat.S_IMODE(old.st_mode), old.st_gid, attributes(target).get(_ACL))
            access = _narrowest([own, access]) if access else own
        with drafted(target, content, access) as draft:
            if old:
                # Only root can give a file away, and Windows has no owners to set.
                with suppress(OSError, AttributeError):
                    os.chown(draft, old.st_uid, -1)
            draft.replace(target)
    except OSError as error:
        raise InputError(f"can't write {path}: {error.strerror}") from None


@contextmanager
def drafted(target: Path, content: bytes, access: Access | None) -> Iterator[Path]:
    """A hidden file beside `target`, safely on disk. Whatever has its name when the block ends is deleted."""
    draft = target.with_name(f".{target.name[:40]}.{secrets.token_hex(4)}")
    try:
        with create(draft, access) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        yield draft
    finally:
        with suppress(OSError):
            draft.unlink()


def create(path: Path, access: Access | None) -> BinaryIO:
    """A new file. It starts private, since whoever opens it while it is empty could go on reading it."""
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600 if access else 0o666)
    if access:
        with suppress(OSError, AttributeError):  # Then it stays private. Windows has no modes to set.
            if access.group != os.fstat(descriptor).st_gid and _depends_on_group(access):
                os.fchown(descriptor, -1, access.group)
            if access.acl:
                os.setxattr(descriptor, _ACL, access.acl)
            elif _ACL in attributes(path):  # The folder's default.
                os.removexattr(descriptor, _ACL)
            os.fchmod(descriptor, access.mode)
            with suppress(OSError):
                os.fchown(descriptor, -1, access.group)
    return os.fdopen(descriptor, "wb")


def access_of(sources: Iterable[Path | str], target: Path) -> Access | None:
    """What `target` may allow if it quotes `sources`. None if everyone can read them all."""
    shared = set(target.resolve().parents)  # These folders guard the target too.
    files = {Path(source).resolve() for source in set(sources) if str(source) != "-"}
    limits = []
    for path in files | {folder for file in files for folder in file.parents} - shared:
        try:
            found, acl = path.stat(), attributes(path).get(_ACL)
        except OSError:
            return PRIVATE  # Nobody can say who was allowed to read it.
        if acl and path not in files:
            return PRIVATE  # A folder's list says nothing that a file could take over.
        mode = found.st_mode if path in files else (found.st_mode & 0o011) << 2  # To enter is to read.
        if acl or mode & 0o044 != 0o044:
            limits.append(Access(0o600 | mode & 0o066, found.st_gid, acl))
    return _narrowest(limits) if limits else None


def attributes(path: Path) -> dict[str, bytes]:
    """Extended attributes, which Python reads only on Linux."""
    try:
        names = os.listxattr(path)
    except (AttributeError, OSError):
        return {}
    return {name: os.getxattr(path, name) for name in names}


def _depends_on_group(access: Access) -> bool:
    return bool(access.acl) or access.mode >> 3 & 0o7 != access.mode & 0o7


def _narrowest(limits: list[Access]) -> Access:
    mode = 0o666
    for each in limits:
        mode &= each.mode | 0o600
    groups = {(each.group, each.acl) for each in limits if each.acl or each.mode & 0o044 != 0o044}
    if len(groups) > 1 or any(each.acl and each.mode & 0o066 != mode & 0o066 for each in limits):
        return PRIVATE
    return Access(mode, *groups.pop())
