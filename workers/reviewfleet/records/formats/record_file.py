"""What a format has to do. To add one, subclass `RecordFile` and name the class in `MODULES`."""

import io
import json
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, BinaryIO, ClassVar, Self

from reviewfleet.errors import InputError
from reviewfleet.records.encoding import Encoding
from reviewfleet.records.formats.splicing import Original
from reviewfleet.records.formats.written import SheetCell, Written
from reviewfleet.records.paths import Steps, format_path
from reviewfleet.records.record import Entries, Source
from reviewfleet.records.values import MAX_DOCUMENT_BYTES, MAX_RECORD_BYTES

EMPTY = "it is empty: there are no records to review"
SIDE_EFFECTS = "these changes can't be written without changing other values; edit it by hand"


@dataclass(frozen=True)
class Change:
    """Give one field a new value. `source` is the record's, as `read` gives it for the same bytes."""

    source: Source
    steps: Steps
    value: Any

    def refusal(self, problem: object) -> InputError:
        return InputError(f"{self.source}: can't change {format_path(self.steps)}: {problem}")

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """An InputError in the block refuses the change."""
        try:
            yield
        except InputError as error:
            raise self.refusal(error) from None

    def plain_value(self) -> Any:
        try:
            return json.loads(json.dumps(self.value, allow_nan=False, ensure_ascii=False).encode())
        except (TypeError, ValueError, RecursionError):
            raise InputError("the new value is not one that JSON can hold") from None


class RecordFile(ABC):
    """One file, opened to read its records, place their fields or correct them. Each may raise InputError."""

    repeats: ClassVar[bool] = False  # Whether a field becomes a list by being given again.

    def __init__(self, stream: BinaryIO, name: str, encoding: Encoding) -> None:
        self.stream, self.name, self.encoding = stream, name, encoding
        self.parse()

    def parse(self) -> None:  # noqa: B027
        """The work that all three need."""

    @abstractmethod
    def entries(self) -> Entries:
        """Each record, from `record_at`. A broken one is a `bad_record`, and spoils no other."""

    @abstractmethod
    def find(self, source: Source, record: dict[str, Any], steps: Steps) -> Written | SheetCell:
        """The field, or the nearest thing that should hold it. Raises LookupError if the record is gone."""

    @abstractmethod
    def corrected(self, changes: Sequence[Change]) -> bytes:
        """The file with the changes made and nothing else touched, as `original.spliced` writes it.

        Each change is to a field that exists, or to a new key or last item directly inside one.
        """

    @cached_property
    def raw(self) -> bytes:
        raw = self.stream.read(MAX_DOCUMENT_BYTES + 1)
        if len(raw) > MAX_DOCUMENT_BYTES:
            limit = MAX_DOCUMENT_BYTES // 2**20
            raise InputError(f"the file is larger than the limit of {limit} MB; split it")
        return raw

    @cached_property
    def original(self) -> Original:
        return Original(self.raw, self.encoding)

    @property
    def text(self) -> str:
        return self.original.text

    def refuse_large(self, kind: str) -> None:
        """For a format whose parser takes many times the file's size."""
        if len(self.text) > MAX_RECORD_BYTES:
            raise InputError(f"a {kind} file can't be larger than {MAX_RECORD_BYTES // 2**20} MB; split it")

    def read_back(self, corrected: bytes) -> Self:
        return type(self)(io.BytesIO(corrected), self.name, self.encoding)
