"""Which records have changed since a revision in git. One that only moved has not."""

import io
import os
import subprocess
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from reviewfleet.errors import InputError
from reviewfleet.records import formats
from reviewfleet.records.compression import unpacked
from reviewfleet.records.digests import digest
from reviewfleet.records.encoding import encoding_of
from reviewfleet.records.record import BadRecord, Record


def changed_since(
    revision: str,
    paths: Sequence[str],
    entries: Sequence[Record | BadRecord],
    encoding: str | None,
    two_columns: str | None = None,
) -> list[Record | BadRecord]:
    """Those of `entries`, which were read from `paths`, that differ from where this branch left `revision`."""
    first = Path(paths[0] if paths else ".").resolve()
    top = _git(first if first.is_dir() else first.parent, "rev-parse", "--show-toplevel")
    root = Path(os.fsdecode(top.removesuffix(b"\n")))
    named = {Path(path).resolve() for path in paths}
    touched = dict(_differences(root, _base(root, revision)))
    tracked = {root / os.fsdecode(name) for name in _git(root, "ls-files", "-z").split(b"\0")}
    before = Counter[str]()
    for path, blob in touched.items():
        if blob.strip("0") and formats.type_of(path) in formats.MODULES and named & {path, *path.parents}:
            before.update(_contents(_git(root, "cat-file", "blob", blob), path.name, encoding, two_columns))
    untouched = tracked - touched.keys()
    same = {file for file in {entry.file for entry in entries} if Path(file).resolve() in untouched}
    changed = []
    for entry in (entry for entry in entries if entry.file not in same):
        if isinstance(entry, Record) and before[content := digest(entry.data)]:
            before[content] -= 1  # A second copy is new.
        else:
            changed.append(entry)
    return changed


def _base(root: Path, revision: str) -> str:
    try:
        commit = _git(root, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    except InputError:
        raise InputError(
            f"--changed-since: git knows no commit {revision!r}; a shallow clone may have to fetch it"
        ) from None
    with suppress(InputError):  # A shallow clone may hold both commits, and not where they parted.
        commit = _git(root, "merge-base", commit.decode().strip(), "HEAD")
    return commit.decode().strip()


def _differences(root: Path, commit: str) -> Iterator[tuple[Path, str]]:
    """Each file that differs from the commit, with its blob there. A new file's is all zeros."""
    fields = _git(root, "diff", "--raw", "-z", "--no-abbrev", "--no-renames", commit, "--").split(b"\0")
    for status, name in zip(fields[::2], fields[1::2], strict=False):
        yield root / os.fsdecode(name), status.split()[2].decode()


def _contents(raw: bytes, name: str, encoding: str | None, two_columns: str | None) -> list[str]:
    try:
        raw = unpacked(raw)
        entries = formats.read(io.BytesIO(raw), name, encoding_of(raw, encoding, two_columns))
        return [digest(entry.data) for entry in entries if isinstance(entry, Record)]
    except InputError:
        return []  # It could not be read then, so all that it holds is new.


def _git(folder: Path, *arguments: str) -> bytes:
    try:
        done = subprocess.run(["git", *arguments], cwd=folder, capture_output=True)
    except OSError as error:
        raise InputError(f"--changed-since needs git, which can't be run: {error.strerror}") from None
    if done.returncode:
        raise InputError(f"--changed-since: git says: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout
