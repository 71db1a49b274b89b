"""The parts that the pages are built of. Any text is escaped, unless it came from `tag`."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from html import escape
from importlib.resources import files
from itertools import pairwise

from reviewfleet.report.terminal import printable


class Html(str):
    """Markup that is safe as it is."""


def join(parts: Iterable[str]) -> Html:
    return Html("".join(each if isinstance(each, Html) else escape(printable(each)) for each in parts))


def tag(name: str, /, *children: str, **attributes: object) -> Html:
    """`name` may have classes after dots, as in "td.number"."""
    name, *classes = name.split(".")
    given = ({"class": " ".join(classes)} if classes else {}) | attributes
    written = "".join(
        f' {key.replace("_", "-")}="{escape(printable(str(value)))}"' for key, value in given.items()
    )
    return Html(f"<{name}{written}>{join(children)}</{name}>")


def document(title: str, *parts: str) -> bytes:
    style = (files(__package__) / "page.css").read_text("utf-8")
    return f"""<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
{tag("title", title)}<style>{style}</style>
{tag("main", *parts)}</html>""".encode()


def section(title: str, lead: str, *parts: str) -> Html:
    return tag("section", tag("h2", title), tag("p.lead", lead) if lead else "", *parts)


def table(columns: Mapping[str, str], rows: Iterable[Sequence[str]]) -> Html:
    """`columns` gives each heading its class. On a narrow screen, a cell carries its heading with it."""
    head = tag("tr", *(tag(f"th.{kind}", title, scope="col") for title, kind in columns.items()))
    body = (
        tag(
            "tr",
            *(
                tag(f"td.{kind}", cell, data_title=title)
                for (title, kind), cell in zip(columns.items(), row, strict=True)
            ),
        )
        for row in rows
    )
    return tag("table", tag("thead", head), tag("tbody", *body))


def more(count: int, where: str = "") -> str:
    return tag("p.note", f"And {count:,} more. {where}") if count > 0 else ""


def bar(parts: Mapping[str, float], whole: float) -> Html:
    """`parts` are lengths by their classes. The figures always stand beside it."""
    spans = (tag(f"i.{kind}", style=f"width:{size / whole:.2%}") for kind, size in parts.items() if size)
    return tag("span.bar", *spans, aria_hidden="true")


def meter(name: str, drawn: Html, value: str, kind: str = "row") -> Html:
    return tag(f"div.meter.{kind}", tag("span", name), drawn, tag("span.value", value))


def line_chart(
    label: str, days: Sequence[datetime], series: Mapping[str, Sequence[float]], top: float, bottom: float = 0
) -> Html:
    """Runs are evenly spaced. Places are percentages, so the text keeps its size at any width."""
    across = [f"{100 * at / max(len(days) - 1, 1):.1f}%" for at in range(len(days))]
    parts = []
    for share in (0, 0.5, 1):
        y = f"{100 - 100 * share}%"
        parts.append(tag("line.grid", x1=0, x2="100%", y1=y, y2=y))
        if share != 0.5:
            parts.append(
                tag("text", f"{bottom + (top - bottom) * share:,.0f}", x=-10, y=y, dy=4, text_anchor="end")
            )
    for kind, values in series.items():
        points = [
            (x, f"{100 - 100 * (value - bottom) / (top - bottom):.1f}%")
            for x, value in zip(across, values, strict=True)
        ]
        lines = (tag("line", x1=x1, y1=y1, x2=x2, y2=y2) for (x1, y1), (x2, y2) in pairwise(points))
        parts.append(tag(f"g.{kind}", *lines, *(tag("circle", cx=x, cy=y, r=3) for x, y in points)))
    parts.append(tag("text", f"{days[0]:%Y-%m-%d}", x=0, y="100%", dy=20))
    parts.append(tag("text", f"{days[-1]:%Y-%m-%d}", x="100%", y="100%", dy=20, text_anchor="end"))
    return tag("div.chart", tag("svg", *parts, role="img", aria_label=label))


def legend(titles: Mapping[str, str]) -> Html:
    return tag("p.legend", *(tag("span", tag(f"i.{kind}"), title) for kind, title in titles.items()))
