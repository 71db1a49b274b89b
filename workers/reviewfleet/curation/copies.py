"""The folder of corrected copies. A hidden list says which of its files `apply` wrote; no other is ever deleted."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePath
from typing import Literal

from pydantic import BaseModel, ValidationError, field_validator

from reviewfleet.curation.originals import mark, set_aside
from reviewfleet.curation.project import locked
from reviewfleet.errors import InputError
from reviewfleet.records.own_files import COPIES_LIST
from reviewfleet.records.writing import access_of, drafted, write_atomically


class _Copy(BaseModel):
    original: str  # From the folder, so that the project can be moved.
    sha256: list[str]  # While a copy is being replaced, either content is ours.


class _List(BaseModel):
    format: Literal["reviewfleet-copies"] = "reviewfleet-copies"
    version: Literal[1] = 1
    copies: dict[str, _Copy] = {}

    @field_validator("copies")
    @classmethod
    def _are_inside(cls, copies: dict[str, _Copy]) -> dict[str, _Copy]:
        if any(PurePath(name).is_absolute() or ".." in PurePath(name).parts for name in copies):
            raise ValueError("a copy is outside the folder")
        return copies


class Copies:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._copies = self._read()

    def originals(self) -> dict[Path, Path]:
        """By copy, for those that are still there."""
        found = {self.folder / name: each.original for name, each in self._copies.items()}
        return {copy: (self.folder.resolve() / to).resolve() for copy, to in found.items() if copy.is_file()}

    def is_own(self, copy: Path, original: Path) -> bool:
        """Whether the file is still as `apply` wrote it, and from this original."""
        known = self._copies.get(self._name(copy))
        if not known or known.original != self._way_to(original) or copy.is_symlink():
            return False
        return holds(copy, *known.sha256)

    def is_in_the_way(self, copy: Path, original: Path, content: bytes) -> bool:
        return os.path.lexists(copy) and not self.is_own(copy, original) and not holds(copy, mark(content))

    @contextmanager
    def changing(self, coming: dict[Path, tuple[Path, bytes]]) -> Iterator[None]:
        """The copies to come are listed first, so that a crash leaves none that looks like the user's."""
        with locked(self.folder):
            self._copies = self._read()
            for copy, (original, content) in coming.items():
                marks = self._copies[self._name(copy)].sha256 if self.is_own(copy, original) else []
                self._note(copy, original, *marks, mark(content))
            self._save()
            yield
            self._save()

    def write(self, copy: Path, original: Path, content: bytes) -> Path | None:
        """Returns the new name of a file that was in the way."""
        copy.parent.mkdir(parents=True, exist_ok=True)
        access = access_of([original, copy] if copy.is_file() else [original], copy.parent / COPIES_LIST)
        with drafted(copy, content, access) as draft:
            kept = set_aside(copy, copy) if self.is_in_the_way(copy, original, content) else None
            draft.replace(copy)
        self._note(copy, original, mark(content))
        return kept

    def remove(self, copy: Path, original: Path, *, keep: bool) -> Path | None:
        """Returns its new name, if it is kept."""
        kept = set_aside(copy, copy) if keep or not self.is_own(copy, original) else None
        copy.unlink(missing_ok=True)
        self._copies.pop(self._name(copy), None)
        with suppress(OSError):
            for above in PurePath(self._name(copy)).parents[:-1]:
                (self.folder / above).rmdir()
        return kept

    def _name(self, copy: Path) -> str:
        return copy.relative_to(self.folder).as_posix()

    def _way_to(self, original: Path) -> str:
        return os.path.relpath(original.resolve(), self.folder.resolve())

    def _note(self, copy: Path, original: Path, *marks: str) -> None:
        self._copies[self._name(copy)] = _Copy(original=self._way_to(original), sha256=list(marks))

    def _read(self) -> dict[str, _Copy]:
        path = self.folder / COPIES_LIST
        try:
            return _List.model_validate_json(path.read_bytes()).copies
        except (FileNotFoundError, NotADirectoryError):
            return {}
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}; choose another --output-dir") from None
        except ValidationError:
            raise InputError(
                f"{path} is damaged, or is from a later reviewfleet; upgrade, or delete it"
            ) from None

    def _save(self) -> None:
        path = self.folder / COPIES_LIST
        if not self._copies:
            return path.unlink(missing_ok=True)
        originals = (self.folder / each.original for each in self._copies.values())
        text = _List(copies=self._copies).model_dump_json(indent=1)
        write_atomically(
            path, f"{text}\n".encode(), access_of([each for each in originals if each.exists()], path)
        )


def holds(path: Path, *marks: str) -> bool:
    try:
        return mark(path.read_bytes()) in marks
    except OSError:
        return False
