"""The project's folder, and how the files that a curator keeps there are read and locked."""

import json
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from reviewfleet.errors import InputError
from teamgate.documents import DocumentError, read_text

COPIES = Path("corrected")
_GIT_MARKERS = ("<<<<<<<", "=======", ">>>>>>>", "|||||||")

Model = TypeVar("Model", bound=BaseModel)


def project_folder(working: Path = Path()) -> Path:
    """Where decisions are kept, and records' keys start: the configuration's folder if one is named, or `working`."""
    return Path(named).parent if (named := os.environ.get("REVIEWFLEET_CONFIG")) else working


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Waits until no other process or thread is changing what reviewfleet keeps in the folder."""
    import filelock  # Slow to load, and `check` locks nothing.

    with ExitStack() as held:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            if filelock.has_fcntl:  # Locking the folder itself leaves no file among the user's.
                held.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
                filelock.lock_descriptor(descriptor)
            else:
                held.enter_context(filelock.FileLock(folder / ".reviewfleet.lock"))
        except OSError as error:
            raise InputError(f"can't write in {folder}: {error.strerror}") from None
        yield


def text_of(path: Path) -> str:
    try:
        return read_text(path)
    except DocumentError as error:
        raise InputError(str(error)) from None


def json_lines(path: Path, noun: str) -> Iterator[tuple[str, Any]]:
    """Each line's place and value. Where git has marked a conflict, both sides count."""
    for number, line in enumerate(text_of(path).split("\n"), 1):
        if line.strip() and not line.startswith(_GIT_MARKERS):
            place = f"{path}, line {number}"
            try:
                yield place, json.loads(line)
            except (ValueError, RecursionError):
                raise InputError(f"{place}: not valid JSON; each line is one {noun}") from None


def validated(model: type[Model], fields: object, place: str) -> Model:
    try:
        return model.model_validate(fields)
    except ValidationError as invalid:
        first = invalid.errors()[0]
        key = ".".join(map(str, first["loc"]))
        raise InputError(": ".join(filter(None, (place, key, first["msg"])))) from None
