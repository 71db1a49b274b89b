"""A score in sentences, as a table for the terminal, and as JSON."""

from collections.abc import Iterator, Sequence
from typing import Any

from rich import box
from rich.console import RenderableType
from rich.table import Table

from reviewfleet.findings.causes import FIRST_SCREEN
from reviewfleet.findings.fragments import listed, shorten
from reviewfleet.report.score.groups import NO_PUBLISHER, Cost, Group
from reviewfleet.report.score.method import (
    DIMENSIONS,
    INDICATORS,
    METHOD,
    OF_LINKS,
    SCORING,
    UNCONFIRMED,
    Status,
    rating_of,
)
from reviewfleet.report.terminal import counted, plain

_FEW = 3


def figure(points: float) -> str:
    return "<0.1" if 0 < points < 0.05 else f"{points:.1f}"


def prospects(group: Group) -> Iterator[str]:
    """What the score could be."""
    if not group.fixes:
        yield "No ready fixes are on offer."
    else:
        fixes = f"the {group.fixes:,} fixes on offer" if group.fixes > 1 else "the one fix on offer"
        is_same = figure(group.after_fixes) == figure(group.score)
        yield f"After {fixes}, the score would {'still ' * is_same}be {figure(group.after_fixes)}."
    if worst := group.costs[:_FEW]:
        reach = group.score + sum(each.points for each in worst)
        rise = f", which is {rating_of(reach)}" if group.rating not in (None, rating_of(reach)) else ""
        causes = f"the {len(worst)} costliest causes" if len(worst) > 1 else "the one cause of lost points"
        yield f"Mending {causes} would bring it up to {figure(reach)}{rise}."


def limits(group: Group) -> Iterator[str]:
    """What the score does not say."""
    if group.points(Status.NOT_MEASURED):
        yield f"{OF_LINKS} points are not measured, because the links were not tried."
    if points := group.points(Status.ASSUMED):
        yield f"{figure(points)} of the points are assumed, for links that gave no verdict, as behind a login."
    if names := [each.title.lower().replace("dcat-ap", "DCAT-AP") for each in group.not_known]:
        yield (
            f"{figure(group.points(Status.NOT_KNOWN))} points are not known, because no field was found to judge"
            f" them by: {listed(names, 9)}. They are neither earned nor counted against a publisher."
        )
    if not group.rating:
        yield "With most of the points not known, there is no rating."
    if others := len(group.records) - len(group.datasets):
        yield f"The score leaves out {counted(others, 'record')} about other things than datasets."


def whose(cost: Cost, most: int = 2) -> str:
    return listed([f"{shorten(name, 60)} ({count:,})" for name, count in cost.publishers], most)


def to_json(whole: Group, groups: Sequence[Group], *, by_record: bool, unreadable: int) -> dict[str, Any]:
    indicators = [
        {"name": each.name, "dimension": each.dimension, "points": each.points}
        | {status.value: whole.counts[each, status] for status in Status}
        for each in INDICATORS
    ]
    return whole.to_json() | {
        "unreadable": unreadable,
        "indicators": indicators,
        "unconfirmed": list(UNCONFIRMED),
        "groups": [each.to_json() | (_of_record(each) if by_record else {}) for each in groups],
    }


def _of_record(group: Group) -> dict[str, Any]:
    (scored,) = group.records
    source = scored.record.source
    return {
        "key": scored.record.key,
        "source": source and source.to_json(),
        "publisher": scored.publisher or None,
    }


def tables(whole: Group, groups: Sequence[Group], noun: str, most: int | None) -> Iterator[RenderableType]:
    score = f"{figure(whole.score)} of {whole.out_of} points"
    yield plain(
        f"{whole.name}: {score}, over {counted(len(whole.datasets), 'record')}. {whole.verdict}.", "bold"
    )
    yield plain(" ".join(prospects(whole)))
    yield _table(
        ("Dimension", "#Score", "#Of", "#Lost", "#Not known", "#Not measured"),
        [
            [name.capitalize(), figure(whole.points(*SCORING, of=own)), str(sum(each.points for each in own))]
            + [
                figure(points) if (points := whole.points(status, of=own)) else ""
                for status in (Status.LOST, Status.NOT_KNOWN, Status.NOT_MEASURED)
            ]
            for name, own in DIMENSIONS.items()
        ],
    )
    if costs := whole.costs:
        rows = [
            [figure(each.points), each.cause.title, f"{len(each.cause.records):,}", whose(each, 1)]
            for each in costs[:FIRST_SCREEN]
        ]
        yield _table(("#Points", "What costs the most", "#Records", "Whose"), rows, len(costs))
    if [each.name for each in groups] != [NO_PUBLISHER] or most is None:
        header = (noun.capitalize(), "#Records", "#Score", "#After fixes", "Mend first")
        yield _table(header, list(map(_row, groups[:most])), len(groups), f"; --by {noun} lists them all")
    yield from map(plain, limits(whole))
    yield plain(
        f"{METHOD} Today's weights, the lists of formats and which distribution counts are unconfirmed."
    )


def _row(group: Group) -> list[str]:
    scores = [figure(group.score), figure(group.after_fixes)] if group.datasets else ["", ""]
    first = "".join(f"{each.cause.title} ({figure(each.points)})" for each in group.costs[:1])
    return [shorten(group.name, 60), f"{len(group.records):,}", *scores, first]


def _table(header: Sequence[str], rows: list[list[str]], total: int = 0, hint: str = "") -> Table:
    """A heading that starts with # is that of a column of numbers."""
    more = f"And {total - len(rows):,} more{hint}.\n" if total > len(rows) else None
    table = Table(box=box.SIMPLE_HEAD, caption=more, caption_justify="left")
    for title in header:
        is_number = title.startswith("#")
        table.add_column(
            title.lstrip("#"), justify="right" if is_number else "left", no_wrap=is_number, overflow="fold"
        )
    for row in rows:
        table.add_row(*map(plain, row))
    return table
