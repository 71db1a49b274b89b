"""Writing a file so that nothing is lost."""

import os
import secrets
import shutil
from contextlib import suppress
from pathlib import Path

from reviewfleet.errors import InputError


def write_atomically(path: Path, content: bytes) -> None:
    """A reader, or a crash, sees the old file or the new one. A link stays a link, and the mode is kept."""
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{secrets.token_hex(4)}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        with suppress(OSError):
            draft.unlink()
        raise InputError(f"can't write {path}: {error.strerror}") from None
