"""Bringing the files into line with the decisions. `apply` and the board both write through this."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from reviewfleet.curation.copies import Copies, holds
from reviewfleet.curation.corrections import Correction, corrections
from reviewfleet.curation.originals import forget_old, mark, remember, replace_original
from reviewfleet.curation.project import COPIES
from reviewfleet.errors import InputError
from reviewfleet.findings.decision import Decision
from reviewfleet.findings.fragments import listed
from reviewfleet.records.digests import digest


@dataclass(frozen=True)
class Report:
    text: str
    is_warning: bool = False


class WriteBack:
    """Making one reads the files, and only `write` changes them. The arguments are those of `corrections`."""

    def __init__(
        self,
        decided: Sequence[Decision],
        files: Iterable[str],
        batch_id: str | None,
        *,
        in_place: bool,
        folder: Path = COPIES,
        root: Path = Path(),
        encoding: str | None = None,
        keep: Sequence[Path] = (),
        is_whole: bool = True,
    ) -> None:
        where = None if in_place else folder
        self.corrections = list(corrections(decided, where, root, encoding, keep, None, files, batch_id))
        self.has_failed = False
        self._batch_id, self._in_place, self._copies = batch_id, in_place, Copies(folder)
        self._coming = {
            each.target: (each.original, each.content)
            for each in self.corrections
            if not in_place and each.original and each.target and each.content is not None
        }
        self._reviewed = {each.original.resolve(): each for each in self.corrections if each.original}
        self._others = {
            copy: original
            for copy, original in self._copies.originals().items()
            if copy not in self._coming and copy.resolve() not in self._reviewed
        }
        # A batch that lacks results can't show that a copy has no fix left.
        others = self._others if is_whole else {}
        self.outdated = {copy: to for copy, to in others.items() if self._is_outdated(copy, to)}
        self._is_whole = is_whole

    @property
    def mark(self) -> str:
        """It differs if anything else would be written."""
        written = [(str(each.target), mark(each.content)) for each in self.corrections if each.content]
        return digest(written, list(self.foreseen()))

    def foreseen(self) -> Iterator[str]:
        """What `write` will do besides making the fixes."""
        for each in self.corrections:
            yield from (
                f"{one.record}, {one.path}: the earlier fix will be taken back." for one in each.undone
            )
        for copy, (original, content) in self._coming.items():
            if self._copies.is_in_the_way(copy, original, content):
                yield f"{copy} was edited, or is some other file, so it will be kept under another name."
        for copy, original in self.outdated.items():
            is_kept = self._is_needed(original) or not self._copies.is_own(copy, original)
            yield f"{copy} is out of date, and will be {'kept under another name' if is_kept else 'removed'}."

    def write(self) -> Iterator[Report]:
        """A file that can't be written has its fixes moved to its plan's refusals, and the others go on."""
        forget_old()
        with self._copies.changing(self._coming) if self._coming or self.outdated else nullcontext():
            for copy, original in self.outdated.items():
                yield self._remove(copy, original)
            for each in self.corrections:
                try:
                    yield from self._write(each)
                except (InputError, OSError) as error:
                    why = f"{each.target}: {getattr(error, 'strerror', None) or error}"
                    each.plan.refusals += ((one, why) for fix in each.plan.fixes for one in fix.decisions)
                    self.has_failed, each.plan.fixes = True, []
                    yield Report(f"Not written: {why}.", is_warning=True)
        if not self._in_place:
            yield from self._left_alone()

    def _write(self, each: Correction) -> Iterator[Report]:
        if not (each.original and each.target and each.before and each.content is not None):
            return
        verb = "Replaced" if each.target.exists() else "Wrote"
        if self._in_place:
            if self._batch_id:
                remember(each.original, self._batch_id, each.before, each.content, list(each.made))
            replace_original(each.original, each.before.now, each.content)
        elif kept := self._copies.write(each.target, each.original, each.content):
            yield Report(
                f"{each.target} was edited, or is some other file, so it is kept as {kept}.", is_warning=True
            )
        encoding = (
            f" (in {each.file.encoding.name})" if each.file and not each.file.encoding.is_unicode else ""
        )
        count = len(each.plan.fixes)
        undone = f", and {len(each.undone):,} put back as reviewed" if each.undone else ""
        yield Report(
            f"{verb} {each.target}{encoding}: {count:,} field{'s' * (count != 1)} corrected{undone}."
        )

    def _remove(self, copy: Path, original: Path) -> Report:
        try:
            if kept := self._copies.remove(copy, original, keep=self._is_needed(original)):
                return Report(f"{copy} is out of date, and is kept as {kept}.", is_warning=True)
        except OSError as error:
            self.has_failed = True
            return Report(f"{copy} is out of date, but can't be removed: {error.strerror}.", is_warning=True)
        return Report(f"Removed {copy}, which was out of date.")

    def _is_outdated(self, copy: Path, original: Path) -> bool:
        if not (each := self._reviewed.get(original)) or not original.exists():
            return False
        if each.content is not None:
            return not (self._in_place and holds(copy, mark(each.content)))
        return not _are_equal(copy, original)

    def _is_needed(self, original: Path) -> bool:
        """An original that takes none of its fixes may be damaged, and its copy all that is left."""
        each = self._reviewed[original]
        return bool(each.plan.refusals) and each.content is None

    def _left_alone(self) -> Iterator[Report]:
        """Files that could be taken for this run's copies."""
        left = [
            copy
            for copy, to in self._others.items()
            if not (self._is_whole and to in self._reviewed and to.exists())
        ]
        left += (
            each.target
            for each in self.corrections
            if each.original and each.target and each.content is None and each.target not in self._others
            if each.target.is_file() and not _are_equal(each.target, each.original)
        )
        if left:
            names = listed(list(map(str, left)))
            yield Report(f"Not from these decisions, and left alone: {names}.", is_warning=True)


def _are_equal(one: Path, other: Path) -> bool:
    try:
        return one.read_bytes() == other.read_bytes()
    except OSError:
        return False
