"""The catalogue's page, for whoever answers for it, and a page to send to each publisher. Neither has scripts."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from itertools import pairwise
from urllib.parse import quote

from reviewfleet.curation.history import History, Scoring
from reviewfleet.findings.fragments import listed, shorten
from reviewfleet.report.overview import fullness, reviews
from reviewfleet.report.score.groups import NO_PUBLISHER, Cost, Group
from reviewfleet.report.score.markup import (
    Html,
    bar,
    document,
    join,
    legend,
    line_chart,
    meter,
    more,
    section,
    table,
    tag,
)
from reviewfleet.report.score.method import (
    DIMENSIONS,
    FULL,
    INDICATORS,
    METHOD,
    RATINGS,
    SCORING,
    UNCONFIRMED,
    Indicator,
    Status,
)
from reviewfleet.report.score.summary import figure, limits, prospects, whose
from reviewfleet.report.terminal import counted

MAX_CAUSES, MAX_PUBLISHERS, MAX_RECORDS, MAX_RUNS, LATEST_RUNS = 12, 10, 10, 60, 6
_AXIS_STEP = 20  # Points. On the whole scale, a year's progress would look flat.
_IN_THE_SHEET = "The spreadsheet has them all."


def catalogue_page(whole: Group, history: History | None, files: Mapping[str, str], caveat: str) -> bytes:
    """`files` has the path from this page to each publisher's files, without their endings."""
    groups = [each for each in whole.publishers if each.datasets]
    return document(
        f"{whole.name}: metadata quality",
        _heading("Metadata quality", whole, caveat),
        _headline(whole),
        _costs(whole, is_own=False),
        _publishers("Who must mend what", groups[:MAX_PUBLISHERS], whole, files),
        more(len(groups) - MAX_PUBLISHERS, "They are listed further down."),
        _dimensions(whole),
        _trend([(each, each.score) for each in history.scores] if history else [], whole),
        _total(whole),
        _other_findings(whole, is_own=False),
        reviews(history) if history and history.runs else "",
        _publishers("The other publishers", groups[MAX_PUBLISHERS:], whole, files),
        fullness([each.record.data for each in whole.datasets]),
        _method(),
    )


def publisher_page(group: Group, whole: Group, history: History | None, sheet: str, caveat: str) -> bytes:
    scores = history.scores if history else []
    average = f"The catalogue as a whole scores {figure(whole.score)}."
    return document(
        f"{group.name}: metadata quality",
        _heading(f"Metadata quality in {whole.name}", group, caveat),
        _headline(group, average),
        tag(
            "p",
            "The spreadsheet ",
            tag("a", sheet, href=quote(sheet)),
            " lists each record and field to mend.",
        ),
        _costs(group, is_own=True),
        _other_findings(group, is_own=True),
        _lowest(group),
        _dimensions(group),
        _trend(
            [(each, each.publishers[group.name]) for each in scores if group.name in each.publishers], group
        ),
        _method(),
    )


def _heading(above: str, group: Group, caveat: str) -> Html:
    about = f"{counted(len(group.datasets), 'record')}, scored on {datetime.now(UTC):%Y-%m-%d}."
    warning = tag("p.warning", caveat) if caveat else ""
    return tag("header", tag("p.note", above), tag("h1", group.name), tag("p.note", about), warning)


def _shares(group: Group, of: Sequence[Indicator] = INDICATORS) -> Html:
    parts = {status.value: group.points(status, of=of) for status in Status}
    return bar(parts, sum(each.points for each in of))


def _headline(group: Group, *others: str) -> Html:
    widths = (end - start for start, end in pairwise([*RATINGS.values(), FULL]))
    bands = (
        tag("span", name, style=f"width:{width / FULL:.2%}")
        for name, width in zip(RATINGS, widths, strict=True)
    )
    key = {
        status.value: f"{figure(points)} {status.replace('_', ' ')}"
        for status in Status
        if (points := group.points(status))
    }
    total = tag("div.total", tag("strong", figure(group.score)), f" of {group.out_of}")
    return tag(
        "div.headline",
        tag("div", total, tag("div.verdict", group.verdict)),
        tag("div", tag("div.bands", *bands), _shares(group), legend(key)),
        tag(
            "div.prospects",
            tag("p", " ".join([*prospects(group), *others])),
            tag("ul.notes", *(tag("li", each) for each in limits(group))),
        ),
    )


def _examples(cost: Cost) -> str:
    return listed([f"“{shorten(each.name, 60)}”" for each in cost.cause.records], 2)


def _costs(group: Group, *, is_own: bool) -> Html:
    title, costs = "What to mend first" if is_own else "What costs the most points", group.costs
    if not costs:
        return section(title, "Of the points that can be judged, none are lost.")
    rows = (
        (
            join(
                [
                    each.cause.title,
                    tag("small", each.advice, f" Fixes on offer: {each.fixes:,}." * bool(each.fixes)),
                ]
            ),
            figure(each.points),
            bar({"lost": each.points}, costs[0].points),
            f"{len(each.cause.records):,}",
            _examples(each) if is_own else whose(each),
        )
        for each in costs[:MAX_CAUSES]
    )
    columns = {"Cause": "main", "Points": "number", "": "drawn", "Records": "number"}
    return section(
        title,
        "The points are what each cause takes off the score.",
        table(columns | {"Such as" if is_own else "Whose": "aside"}, rows),
        more(len(costs) - MAX_CAUSES, _IN_THE_SHEET * is_own),
    )


def _publishers(title: str, groups: Sequence[Group], whole: Group, files: Mapping[str, str]) -> str:
    if not groups or (not files and [each.name for each in whole.publishers] == [NO_PUBLISHER]):
        return ""

    def named(group: Group) -> str:
        if not (file := quote(files.get(group.name, ""))):
            return join([group.name, tag("small", group.verdict)])
        sheet = tag("a", "spreadsheet", href=f"{file}.xlsx")
        return join([tag("a", group.name, href=f"{file}.html"), tag("small", f"{group.verdict} · ", sheet)])

    rows = (
        (
            named(each),
            f"{len(each.records):,}",
            figure(each.score),
            _shares(each),
            figure(each.after_fixes),
            figure(whole.lost_to(each)),
            _first(each),
        )
        for each in groups
    )
    columns = {
        "Publisher": "main.narrow",
        "Records": "number",
        "Score": "number",
        "": "drawn",
        "After fixes": "number",
        "Cost": "number",
    }
    lead = "The cost is what a publisher's records take off the catalogue's score. The highest comes first."
    return section(title, lead, table(columns | {"Mend first": "aside"}, rows))


def _first(group: Group) -> Html:
    return join(
        join(
            [
                each.cause.title,
                tag("small", f"{counted(len(each.cause.records), 'record')}, {figure(each.points)} points"),
            ]
        )
        for each in group.costs[:1]
    )


def _lowest(group: Group) -> str:
    worst = sorted((each for each in group.datasets if each.losses), key=lambda each: each.score)
    rows = (
        (
            each.name,
            str(each.score),
            _shares(Group("", [each])),
            " ".join(loss.cause for loss in each.losses[:3]),
        )
        for each in worst[:MAX_RECORDS]
    )
    columns = {"Record": "main", "Score": "number", "": "drawn", "Mend first": "aside"}
    rest = more(len(worst) - MAX_RECORDS, _IN_THE_SHEET)
    return section("The records with the lowest scores", "", table(columns, rows), rest) if worst else ""


def _dimensions(group: Group) -> Html:
    def row(title: str, of: Sequence[Indicator], kind: str) -> Html:
        most = sum(each.points for each in of)
        value = f"{figure(group.points(*SCORING, of=of))} of {most}"
        for status in (Status.NOT_KNOWN, Status.NOT_MEASURED):
            value = status.replace("_", " ") if group.points(status, of=of) == most else value
        return meter(title, _shares(group, of), value, kind)

    cards = (
        tag(
            "div.card", row(name.capitalize(), own, "head"), *(row(each.title, [each], "row") for each in own)
        )
        for name, own in DIMENSIONS.items()
    )
    key = legend({status.value: status.replace("_", " ") for status in Status if group.points(status)})
    return section("Where the points come from", "", key, tag("div.cards", *cards))


def _trend(runs: Sequence[tuple[Scoring, float]], group: Group) -> Html:
    """Scores with links and without are never on one line."""
    scales = sorted({run.out_of for run, _ in runs}, key=lambda each: each != group.out_of)
    parts = [
        part
        for scale in scales
        for part in _scores([each for each in runs if each[0].out_of == scale][-MAX_RUNS:])
    ]
    return section(
        "The score over time", "" if len(runs) > 1 else "The trend starts with the second run.", *parts
    )


def _scores(runs: Sequence[tuple[Scoring, float]]) -> Iterator[Html]:
    (first, start), (last, end) = runs[0], runs[-1]
    title = f"{'With' if last.out_of == FULL else 'Without'} links, of {last.out_of} points"
    if len(runs) == 1:
        yield tag("p", f"{title}: {figure(end)} on {last.when:%Y-%m-%d}.")
        return
    yield tag("h3", f"{title}: {end - start:+.1f} since {first.when:%Y-%m-%d}")
    scores = [score for _, score in runs]
    top, bottom = (max(scores) // _AXIS_STEP + 1) * _AXIS_STEP, min(scores) // _AXIS_STEP * _AXIS_STEP
    yield line_chart(title, [run.when for run, _ in runs], {"earned": scores}, top, bottom)
    latest = (f"{figure(score)} on {run.when:%Y-%m-%d}" for run, score in runs[: -LATEST_RUNS - 1 : -1])
    yield tag("p.note", f"The latest runs scored {', '.join(latest)}.")


def _total(whole: Group) -> Html:
    found = [each.found for each in whole.records if each.found]
    total = f"{counted(sum(found), 'finding')} in {counted(len(found), 'record')}"
    return section("Findings", f"The checks give {total}, not counting what is rejected or put off.")


def _other_findings(group: Group, *, is_own: bool) -> str:
    others = [each for each in group.causes if not each.points]
    rows = (
        (
            join([shorten(each.cause.title), tag("small", f"In {shorten(listed(each.cause.fields), 120)}.")]),
            f"{len(each.cause.records):,}",
            f"{each.fixes:,}" if each.fixes else "",
            _examples(each) if is_own else whose(each),
        )
        for each in others[:MAX_CAUSES]
    )
    columns = {
        "Cause": "main",
        "Records": "number",
        "Fixes": "number",
        "Such as" if is_own else "Whose": "aside",
    }
    lead = "The method takes no points off for these, but readers meet them. The most serious come first."
    rest = more(len(others) - MAX_CAUSES, _IN_THE_SHEET * is_own)
    return section("Other things to mend", lead, table(columns, rows), rest) if others else ""


def _method() -> Html:
    bands = ", ".join(f"{name} at {start}" for name, start in RATINGS.items() if start)
    notes = (
        f"Each record can earn {FULL} points, and a group's score is the mean of its records'. The ratings start"
        f" as follows: {bands}.",
        *UNCONFIRMED,
        "Where a distribution has only one link, it earns the download points if it is to a file.",
        "The fixes on offer are those that the rules are sure of, and that nobody has rejected.",
    )
    return section("How this is scored", METHOD, tag("ul.notes", *(tag("li", each) for each in notes)))
