"""Gzip around a file of records. The content decides, since a browser may unpack a download and keep its name."""

import gzip
import io
import zlib
from pathlib import Path
from typing import BinaryIO, cast

from reviewfleet.errors import InputError
from reviewfleet.records.values import MAX_DOCUMENT_BYTES

HEAD = 16384

_MAGIC = b"\x1f\x8b"
_BLOCK = 2**20


def unpacking(file: BinaryIO) -> BinaryIO:
    """The file's own bytes, as a stream. An archive is tested first, so that no record comes from a damaged one."""
    if not file.seekable():
        return file
    start = file.tell()
    packed = file.read(len(_MAGIC)) == _MAGIC
    file.seek(start)
    if not packed:
        return file
    _test(file)
    file.seek(start)
    return cast(BinaryIO, gzip.GzipFile(fileobj=file, mode="rb"))


def unpacked(raw: bytes) -> bytes:
    return unpacking(io.BytesIO(raw)).read()


def head_of(path: Path) -> bytes:
    """Enough of a file to see what kind it is."""
    with path.open("rb") as file:
        return unpacking(file).read(HEAD)


def packed_like(original: bytes, content: bytes) -> bytes:
    """With no time in the header, the same content always gives the same bytes."""
    return gzip.compress(content, 6, mtime=0) if original.startswith(_MAGIC) else content


def _test(file: BinaryIO) -> None:
    try:
        with gzip.GzipFile(fileobj=file, mode="rb") as archive:
            while archive.read(_BLOCK):
                if archive.tell() > MAX_DOCUMENT_BYTES:
                    limit = MAX_DOCUMENT_BYTES // 2**20
                    raise InputError(f"it unpacks to more than the limit of {limit:,} MB; split it")
    except EOFError:
        raise InputError("the gzip archive is cut off; download or pack it again") from None
    except (gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"the gzip archive is damaged ({error}); download or pack it again") from None
