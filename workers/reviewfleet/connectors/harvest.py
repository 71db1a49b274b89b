"""What a pull has gathered so far. It lies beside the output, so that a pull can resume or update.

Once the output is written, each record's text gives way to its place and digest there.
"""

import gzip
import hashlib
import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import BinaryIO
from zlib import error as BadGzip

from filelock import FileLock, Timeout

from reviewfleet.connectors.connector import Connector, Cursor, Listed
from reviewfleet.errors import InputError
from reviewfleet.records.writing import PRIVATE, access_of, create

VERSION = 1
_TABLES = f"""
    PRAGMA user_version = {VERSION};
    CREATE TABLE IF NOT EXISTS state (only INTEGER PRIMARY KEY, json TEXT);
    CREATE TABLE IF NOT EXISTS records (
        id TEXT, version TEXT, stamp TEXT, sweep INTEGER, problem TEXT, text TEXT,
        start INTEGER, length INTEGER, digest TEXT, PRIMARY KEY (id, version)
    );
    CREATE INDEX IF NOT EXISTS by_sweep ON records (sweep, problem);
"""


@dataclass
class State:
    """A sweep is one listing of the catalogue, from its first page to its last."""

    source: str
    began: float = 0.0
    is_finished: bool = False
    first_sweep: int = 1  # Of this pull.
    sweep: int = 1
    cursor: Cursor = None
    is_brief: bool = False
    total: int | None = None
    has_moved: bool = False  # The total changed during this sweep.


class Harvest:
    def __init__(self, output: Path) -> None:
        self.output = output = output.resolve()
        self.path = output.with_name(f".{output.name}.pull")
        output.parent.mkdir(parents=True, exist_ok=True)
        # A file of its own, since on Windows a lock on the database would shut SQLite out too.
        self._lock = FileLock(f"{self.path}.lock", blocking=False)
        try:
            self._lock.acquire()
        except Timeout:
            raise InputError(f"another pull is writing {output}") from None
        self.path.touch(0o600)  # It holds the records, which may be closed ones.
        with suppress(OSError):  # An earlier release left it open to all.
            self.path.chmod(0o600)
        self._db = sqlite3.connect(self.path)
        if self._db.execute("PRAGMA user_version").fetchone()[0] > VERSION:
            raise InputError(f"{self.path} is from a later reviewfleet; upgrade, or delete it")
        self._db.executescript(f"PRAGMA synchronous = NORMAL; {_TABLES}")

    def close(self) -> None:
        is_empty = not self.count()
        self._db.close()
        if is_empty:
            self.path.unlink()
        with suppress(OSError):  # Windows refuses, and there filelock deletes it.
            Path(self._lock.lock_file).unlink()
        self._lock.release()

    def state(self) -> State | None:
        row = self._db.execute("SELECT json FROM state").fetchone()
        return row and State(**json.loads(row[0]))

    def save(self, state: State) -> None:
        self._db.execute("REPLACE INTO state VALUES (1, ?)", [json.dumps(asdict(state))])
        self._db.commit()

    def clear(self) -> None:
        self._db.execute("DELETE FROM records")

    def reload(self) -> None:
        """Take the texts back from the output. A record that was edited there is fetched again."""
        places = self._db.execute(
            "SELECT rowid, start, length, digest FROM records WHERE length ORDER BY start"
        ).fetchall()
        with suppress(OSError, EOFError, BadGzip), ExitStack() as stack:
            file = self._zipped(stack, stack.enter_context(self.output.open("rb")))
            for row, start, length, digest in places:
                file.seek(start)
                if _digest(content := file.read(length)) == digest:
                    self._db.execute("UPDATE records SET text = ? WHERE rowid = ?", [content.decode(), row])
        self._db.execute("UPDATE records SET stamp = NULL WHERE text IS NULL")

    def has(self, entry: Listed, state: State) -> bool:
        """Whether the record is here and up to date. If so, it counts for this sweep."""
        return bool(
            self._db.execute(
                "UPDATE records SET sweep = :sweep WHERE id = :id AND version = :version AND problem IS NULL"
                " AND coalesce(stamp = :stamp, sweep >= :first_sweep)",
                asdict(state) | asdict(entry),
            ).rowcount
        )

    def put(self, entry: Listed, sweep: int, problem: str | None = None) -> None:
        self._db.execute(
            "INSERT INTO records (id, version, stamp, sweep, problem, text) VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO"
            " UPDATE SET stamp = excluded.stamp, sweep = excluded.sweep, problem = excluded.problem, text = excluded.text",
            [entry.id, entry.version, entry.stamp, sweep, problem, entry.text],
        )

    def count(self, first_sweep: int = 0) -> int:
        return int(
            self._db.execute("SELECT count(*) FROM records WHERE sweep >= ?", [first_sweep]).fetchone()[0]
        )

    def problems(self, sweep: int) -> list[tuple[str, str]]:
        return self._db.execute(
            "SELECT id, problem FROM records WHERE sweep = ? AND problem NOT NULL", [sweep]
        ).fetchall()

    def unseen(self, state: State) -> list[Listed]:
        """The records that this pull listed before, but not in this sweep."""
        rows = self._db.execute(
            "SELECT id, stamp, NULL, version FROM records WHERE sweep >= :first_sweep AND sweep < :sweep",
            asdict(state),
        )
        return [Listed(*row) for row in rows]

    def write(self, connector: Connector, state: State, target: Path) -> int:
        """Replace `target`, atomically, with the records of the last sweep. Returns their number."""
        self._db.commit()
        self._db.execute(
            "DELETE FROM records WHERE sweep < ? OR problem NOT NULL OR text = ''", [state.sweep]
        )
        if ids := [
            row[0] for row in self._db.execute("SELECT id FROM records GROUP BY id ORDER BY min(rowid)")
        ]:
            draft = self.path.with_name(f"{self.path.name}.part")
            draft.unlink(missing_ok=True)
            if self.output.exists():
                access = access_of([self.output], target)
            else:
                access = PRIVATE if connector.session.key.value else None
            with create(draft, access) as raw:
                with ExitStack() as stack:
                    self._zipped(stack, raw).writelines(self._placed(ids, *connector.frame(len(ids))))
                raw.flush()
                os.fsync(raw.fileno())
            draft.replace(target)
        if ids and target == self.output:
            self.save(replace(state, is_finished=True))
            self._db.execute("VACUUM")
        else:
            self._db.rollback()
        return len(ids)

    def _placed(self, ids: list[str], head: str, tail: str) -> Iterator[bytes]:
        yield head.encode()
        start = len(head.encode())
        for record_id in ids:
            newest = "SELECT text FROM records WHERE id = ? ORDER BY stamp DESC"
            content = self._db.execute(newest, [record_id]).fetchone()[0].encode()
            self._db.execute(
                "UPDATE records SET text = NULL, start = ?, length = ?, digest = ? WHERE id = ?",
                [start, len(content), _digest(content), record_id],
            )
            yield content + b"\n"
            start += len(content) + 1
        yield tail.encode()

    def _zipped(self, stack: ExitStack, file: BinaryIO) -> BinaryIO | gzip.GzipFile:
        if self.output.suffix.lower() != ".gz":
            return file
        return stack.enter_context(gzip.GzipFile("", "wb" if file.writable() else "rb", 6, file, mtime=0))


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
