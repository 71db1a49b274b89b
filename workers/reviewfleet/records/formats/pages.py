"""Saved pages of a server's list, and whether those that were read add up to all of it."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from reviewfleet.records.record import BadRecord, Source, bad_record


@dataclass(frozen=True)
class Paging:
    """What a page says about its list."""

    kind: str | None = None  # As `pull` names the server, if it can fetch from it.
    total: int | None = None
    asked: str | None = None  # The token or address that fetched it, unless it is the first.
    next: str | None = None


@dataclass(frozen=True)
class Page(BadRecord):
    """A fault, unless the list's other pages are read too."""

    paging: Paging
    members: frozenset[Hashable]  # So that a page saved twice counts once.


def page_at(source: Source, paging: Paging, members: Iterable[Hashable]) -> Page:
    held = frozenset(members)
    fault = bad_record(source, _shortfall(paging, len(held), 1))
    return Page(fault.label, source, fault.error, paging, held)


def count_in(value: object) -> int | None:
    """Servers give counts as numbers or as text."""
    text = str(value).strip().removesuffix(".0") if type(value) in (int, float, str) else ""
    return int(text) if text.isdecimal() and len(text) < 20 else None


def unfinished(pages: Sequence[Page]) -> Iterator[Page]:
    """One fault for each list of which pages are missing. Pages are of one list if they give the same total."""
    lists: dict[tuple[str | None, int | None], list[Page]] = defaultdict(list)
    for page in _unchained(pages):
        lists[page.paging.kind, page.paging.total].append(page)
    whole = set()
    for (kind, total), alike in lists.items():
        ends = [
            page for page in lists.get((kind, None), ()) if not page.paging.next
        ]  # They may give no total.
        if total is None:
            continue
        # A server may guess its total too low, so a page that names a next one needs a last one.
        if all(page.paging.next for page in alike + ends):
            continue
        if _held(alike) >= total:
            whole.add((kind, total))
        elif _held(alike + ends) >= total:
            whole.add((kind, total))
            lists[kind, None][:] = [page for page in lists[kind, None] if page.paging.next]
    for key, alike in lists.items():
        if key not in whole and any(page.paging != Paging(page.paging.kind) for page in alike):
            assert alike[0].source
            fault = bad_record(alike[0].source, _shortfall(alike[0].paging, _held(alike), len(alike)))
            yield replace(alike[0], error=fault.error)


def _unchained(pages: Sequence[Page]) -> list[Page]:
    """Without the pages that lead, each to the next, from a list's start to its end."""
    by_token = {page.paging.asked: page.paging for page in pages if page.paging.asked}
    chained: set[Paging] = set()
    for link in {page.paging for page in pages if page.paging.next and not page.paging.asked}:
        chain = {link}
        while link.next in by_token and by_token[link.next] not in chain:
            chain.add(link := by_token[link.next])
        if not link.next:
            chained |= chain
    return [page for page in pages if page.paging not in chained]


def _held(pages: Iterable[Page]) -> int:
    return len({member for page in pages for member in page.members})


def _shortfall(paging: Paging, held: int, pages: int) -> str:
    what = (
        "this is one page of a longer list"
        if pages == 1
        else f"this is one of {pages:,} pages of a longer list"
    )
    counts = f"{held:,} of its {'' if paging.total is None or paging.total <= held else f'{paging.total:,} '}records"
    pull = (
        f"fetch them all with `reviewfleet pull {paging.kind}+URL --output FILE`, or " if paging.kind else ""
    )
    return f"{what}, with only {counts}; {pull}save every page in one folder and give that"
