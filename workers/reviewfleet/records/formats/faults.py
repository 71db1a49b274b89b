"""Bad places in a file. They are masked, so that the parser goes on and only the records that hold them fail."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby, islice
from typing import NamedTuple

from reviewfleet.errors import InputError
from reviewfleet.records.encoding import ADVICE, UNDECODED, Encoding
from reviewfleet.records.formats.written import Lines
from reviewfleet.records.record import BadRecord, Source
from reviewfleet.records.text import replaced

MAX_FAULTS = 100  # Where each one costs a pass over the file.

_MOST_MASKS = 100_000
_IN_LINE = re.compile(r"[^\r\n]")


class LineError(InputError):
    """A problem at one line of a file."""

    def __init__(self, line: int, problem: str) -> None:
        super().__init__(problem)
        self.line = line


class Fault(NamedTuple):
    start: int
    line: int
    problem: str

    def of(self, source: Source) -> BadRecord:
        """The record at `source`, with an error that names the fault's own line."""
        return BadRecord(
            str(source), source, f"{Source(source.file, self.line, source.steps)}: {self.problem}"
        )


def masked(
    text: str, bad: Iterable[re.Match[str]], problem: Callable[[re.Match[str]], str], encoding: Encoding
) -> tuple[str, list[Fault]]:
    """A text of the same length, with an underscore for the first character of each bad match."""
    if not (matches := list(islice(bad, _MOST_MASKS + 1))):
        return text, []
    lines, undecoded = Lines(text), f"the text is not valid {encoding.name}; {ADVICE}"
    faults = [
        Fault(each.start(), lines.at(each.start()), undecoded if UNDECODED.match(each[0]) else problem(each))
        for each in matches
    ]
    if len(faults) > _MOST_MASKS:
        raise LineError(faults[0].line, f"{faults[0].problem}; it has over {_MOST_MASKS:,} such faults")
    return replaced(text, ((each.start, each.start + 1, "_") for each in faults)), faults


def blanked(text: str) -> str:
    """Spaces, in the same lines."""
    return _IN_LINE.sub(" ", text)


def within(faults: Sequence[Fault], start: int, end: int) -> Sequence[Fault]:
    """`faults` are in order."""
    return faults[bisect_left(faults, (start,)) : bisect_left(faults, (end,))]


def outside_records(faults: Iterable[Fault], file: str) -> Iterator[BadRecord]:
    """Faults that spoil no record still make the file invalid. One for each line is enough to find them."""
    for line, alike in groupby(sorted(faults), lambda fault: fault.line):
        yield next(alike).of(Source(file, line))
