"""`reviewfleet.check`: what the `check` command does, with values in place of arguments and printing."""

import asyncio
import copy
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from pathlib import Path
from threading import Event
from typing import Any, TypeVar

from reviewfleet.checks.house_rules import HouseRules
from reviewfleet.checks.unchecked import inferred, unchecked
from reviewfleet.config import LinkConfig, load_config
from reviewfleet.curation.baseline import passing, read_baseline, write_baseline
from reviewfleet.curation.ledger import Ledger
from reviewfleet.curation.project import project_folder
from reviewfleet.errors import InputError
from reviewfleet.library.results import Results
from reviewfleet.links.answer import Answer
from reviewfleet.links.tally import Tally
from reviewfleet.records import changes
from reviewfleet.records.frames import is_frame, is_series, records_from
from reviewfleet.records.keys import with_keys
from reviewfleet.records.record import BadRecord, Record
from reviewfleet.report.checking import (
    Checker,
    Entry,
    Progress,
    of_causes,
    read_catalogue,
    sift,
    spec_of_checks,
)

T = TypeVar("T")
File = str | os.PathLike[str]


def check(
    records: Any,
    *,
    catalogue: Any = None,
    possible: bool = False,
    cause: str | Sequence[str] = (),
    links: bool = False,
    fresh: bool = False,
    profile: File | None = None,
    no_advice: bool = False,
    manifest: File | None = None,
    words: File | None = None,
    fail_on: int = 1,
    baseline: File | None = None,
    update_baseline: bool = False,
    changed_since: str | None = None,
    encoding: str | None = None,
    two_columns: str | None = None,
) -> Results:
    """Run the rules on a DataFrame, on one or more records, or on files and folders. It needs no model or Redis.

    The options are those of `reviewfleet check`. Raises InputError or ConfigError.
    """
    if type(fail_on) is not int or not 1 <= fail_on <= 5:
        raise InputError(f"fail_on must be a severity from 1 to 5, not {fail_on!r}")
    if two_columns not in (None, "rows", "fields"):
        raise InputError(f"two_columns must be 'rows' or 'fields', not {two_columns!r}")
    if update_baseline and not baseline:
        raise InputError("update_baseline needs baseline=FILE, to know which file to write")
    records, catalogue = _listed(records), _listed([] if catalogue is None else catalogue)
    paths, baseline_file = _paths(records), Path(baseline) if baseline else None
    if changed_since is not None and not paths:
        raise InputError("changed_since compares files with git, so it needs paths")
    spec = spec_of_checks(
        os.fspath(manifest) if manifest else None,
        Path(words) if words else None,
        links=links,
        profile=os.fspath(profile) if profile else None,
        no_advice=no_advice,
    )
    known = read_baseline(baseline_file) if baseline_file and not update_baseline else []
    entries, reported = _read(records, catalogue, encoding, two_columns, baseline_file)
    if changed_since is not None:
        reported = changes.changed_since(changed_since, paths, reported, encoding, two_columns)

    config, ledger = load_config(), Ledger.load()
    checker = _in_thread(lambda progress: Checker(entries, reported, spec, config, ledger, progress))
    answers = _in_thread(lambda progress: _ask(checker.links(), config.links, fresh, progress))
    checked = _in_thread(lambda progress: checker.run(answers, progress))
    found = {each.record.key: each.sure for each in checked if isinstance(each.record, Record)}
    if baseline_file and update_baseline:
        known = write_baseline(baseline_file, checker.roster, found, keep_others=len(found) < len(entries))
    sift(checked, passing(known, checker.roster, found).marks, possible=possible)
    if cause:
        checked = of_causes(checked, [cause] if isinstance(cause, str) else cause)
    outages = [
        f"Our own network, DNS or proxy seems to be down ({detail}), so not all links were checked."
        for detail, _ in Tally.of(answers.values()).our_faults.most_common(1)
    ]
    # As with an empty file, a filter that has left nothing is no clean catalogue.
    lacking = outages if paths or reported else ["There were no records to check."]
    notes = [*lacking, *_notes(checker, entries)]
    given = None if paths else _snapshot(records, reported)
    return Results(checked, given, notes, fail_on=fail_on, is_complete=not lacking)


def _listed(given: Any) -> Any:
    """A frame stays one. What is no list is left for `records_from` to refuse."""
    if isinstance(given, str | os.PathLike | Mapping):
        return [given]
    if is_series(given) and any(map(_is_mere_text, given)):
        raise InputError(
            "this Series holds neither records nor paths; "
            "for one row give frame.iloc[[0]], and for one column frame[['title']]"
        )
    is_list = isinstance(given, Iterable) and not (isinstance(given, bytes) or hasattr(given, "columns"))
    return list(given) if is_list else given


def _paths(given: Any) -> list[str]:
    paths = [os.fspath(each) for each in given if _is_path(each)] if isinstance(given, list) else []
    if paths and len(paths) < len(given):
        raise InputError(f"give paths or records, not both; {paths[0][:80]!r} was taken for a path")
    return paths


def _is_path(value: object) -> bool:
    return isinstance(value, os.PathLike) or (
        isinstance(value, str) and not value.lstrip("\ufeff \t\r\n").startswith("{")
    )


def _is_mere_text(value: object) -> bool:
    """`Path.exists` would raise on a long description."""
    return isinstance(value, str) and _is_path(value) and not os.path.exists(value)  # noqa: PTH110


def _read(
    records: Any, catalogue: Any, encoding: str | None, two_columns: str | None, skip: Path | None
) -> tuple[list[Entry], list[Entry]]:
    """All the entries, and those to report on."""
    paths, context = _paths(records), _paths(catalogue)
    if paths and (context or not len(catalogue)):
        return read_catalogue(paths, context, encoding, two_columns, skip)[:2]
    own, others = (
        read_catalogue(files, (), encoding, two_columns, skip).entries if files else records_from(given)
        for given, files in ((records, paths), (catalogue, context))
    )
    # Some rows of a frame, with the whole frame as their catalogue, are not their own duplicates.
    seen = {repr(each.data) for each in own if isinstance(each, Record)} if others else set()
    others = [each for each in others if not (isinstance(each, Record) and repr(each.data) in seen)]
    entries = with_keys([*own, *others], project_folder())
    return entries, entries[: len(own)]


def _snapshot(given: Any, reported: Sequence[Entry]) -> Any:
    """What was checked, whatever the caller does to it afterwards."""
    if is_frame(given):
        return given.copy()
    return [
        each
        if isinstance(entry, BadRecord)
        else copy.deepcopy(dict(each) if isinstance(each, Mapping) else each)
        for each, entry in zip(given, reported, strict=True)
    ]


def _in_thread(work: Callable[[Progress], T]) -> T:
    """A notebook has an event loop running. And with a second thread, the caller's process is never forked."""
    interrupted = Event()

    def stop_if_asked(*_: object) -> None:
        if interrupted.is_set():
            raise CancelledError

    with ThreadPoolExecutor(1) as pool:
        try:
            return pool.submit(work, stop_if_asked).result()
        finally:
            interrupted.set()


def _ask(addresses: set[str], config: LinkConfig, fresh: bool, progress: Progress) -> dict[str, Answer]:
    if not addresses:
        return {}
    from reviewfleet.links.local import ask_here  # It loads aiohttp.

    return asyncio.run(
        ask_here(addresses, config, fresh=fresh, on_progress=lambda _: progress("Asking", 0, 0))
    )


def _notes(checker: Checker, entries: Sequence[Entry]) -> Iterator[str]:
    spec, reported = checker.spec, {id(each) for each in checker.reported}
    if spec.manifest.agents:
        yield "Only the manifest's checks ran. MetadataReviewerClient runs its agents too."
    for each in entries:
        if isinstance(each, BadRecord) and id(each) not in reported:
            yield f"Left out of the catalogue: {each.error}"
    records = (each for each in checker.reported if isinstance(each, Record))
    yield from unchecked(
        records, checker.index, spec.house_rules or HouseRules(), spec.manifest.checks, checker.unread
    )
    if "completeness" in spec.manifest.checks and (message := inferred(checker.index)):
        yield message
    if checker.links_found and not spec.links:
        yield "The links were not checked; links=True checks them."
