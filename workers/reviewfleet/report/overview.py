"""One page on the state of a catalogue, for whoever answers for it. It has no scripts, and prints well."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from itertools import accumulate
from pathlib import Path

from reviewfleet.curation.fates import WORDS
from reviewfleet.curation.history import History, RunTotals

MAX_BARS, MAX_FIXED, MAX_RUNS = 25, 50, 60
_SERIES = {"open": "#b3261e", "fixed": "#1b7f3b", "rejected": "#5f6368"}
_WIDTH, _HEIGHT, _MARGIN = 720, 220, 44
_STYLE = """
body{font:15px/1.45 system-ui,sans-serif;color:#1f2328;max-width:62rem;margin:2rem auto;padding:0 1rem}
h1{margin-bottom:0;overflow-wrap:anywhere} h2{font-size:1.05rem;margin-top:2rem} p,.tile span{color:#57606a}
.tiles,.pair{display:flex;flex-wrap:wrap;gap:1rem}.pair>*{flex:1 1 22rem}
.tile{border:1px solid #d0d7de;border-radius:8px;padding:.6rem 1rem}.tile b{display:block;font-size:1.6rem}
table{border-collapse:collapse;width:100%} th{text-align:left} td,th{padding:.15rem .5rem .15rem 0;overflow-wrap:anywhere}
.count{text-align:right;white-space:nowrap}.bar{width:40%}.bar div{background:#3b6ea8;height:.8rem;min-width:1px}
svg{width:100%;max-width:45rem;font-size:12px} *{print-color-adjust:exact}
"""


def render_overview(history: History) -> str:
    last = history.runs[-1]
    name = escape(", ".join(Path(path).name for path in history.paths))
    tiles = {
        "records": last.records,
        "records with findings": last.affected,
        "open findings": last.open,
        "new in this run": last.new,
        "fixed since the last run": last.fixed,
        "rejected": last.rejected,
    } | ({"records not reviewed": last.unreviewed} if last.unreviewed else {})
    tiles |= {f"earlier findings {WORDS[fate]}": count for fate, count in last.unfixed.items()}
    shown = "".join(
        f'<div class="tile"><b>{count:,}</b><span>{title}</span></div>' for title, count in tiles.items()
    )
    fixed = [(each.key, each.path, each.wrong) for each in history.fixed[:MAX_FIXED]]
    runs = [
        (f"{run.when:%Y-%m-%d %H:%M}", run.records, run.open, run.new, run.fixed, run.rejected)
        for run in history.runs
    ]
    return f"""<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{name}: overview</title><style>{_STYLE}</style>
<h1>{name}</h1><p>Reviewed on {last.when:%Y-%m-%d at %H:%M} UTC, as batch {escape(last.batch_id)}.</p>
<div class="tiles">{shown}</div>
<h2>Findings over time</h2>{_chart(history.runs)}
{_table(("Run (UTC)", "Records", "Open", "New", "Fixed", "Rejected"), runs[::-1][:10])}
<div class="pair"><div><h2>Findings by rule</h2>{_bars(history.by_rule)}</div>
<div><h2>Findings by field</h2>{_bars(history.by_field)}</div></div>
<h2>How full each field is</h2>{_bars(history.filled, last.records)}
<h2>Fixed since the last run</h2>{_table(("Record", "Field", "What it said"), fixed)}{_more(len(history.fixed) - MAX_FIXED)}
</html>"""


def _bars(counts: Mapping[str, int], whole: int = 0) -> str:
    """As shares of `whole`, if there is one. Then every field is shown."""
    shown = list(counts.items())[: None if whole else MAX_BARS]
    most = whole or max(counts.values(), default=1)
    rows = (
        f'<tr><td>{escape(name)}<td class="count">{f"{100 * count // whole}%" if whole else f"{count:,}"}'
        f'<td class="bar"><div style="width:{count / most:.1%}"></div>'
        for name, count in shown
    )
    return f"<table>{''.join(rows)}</table>{_more(len(counts) - len(shown))}" if shown else "<p>None.</p>"


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    body = "".join("<tr>" + "".join(f"<td>{escape(str(cell))}" for cell in row) for row in rows)
    return (
        f"<table><tr>{''.join(f'<th>{title}' for title in header)}{body}</table>" if body else "<p>None.</p>"
    )


def _more(count: int) -> str:
    return f"<p>And {count:,} more.</p>" if count > 0 else ""


def _chart(runs: Sequence[RunTotals]) -> str:
    """Runs are evenly spaced. Fixed findings add up, since each is fixed once."""
    totals = list(accumulate(run.fixed for run in runs))[-MAX_RUNS:]
    runs = runs[-MAX_RUNS:]
    series = {"open": [run.open for run in runs], "fixed": totals, "rejected": [run.rejected for run in runs]}
    most, step = max(1, *map(max, series.values())), (_WIDTH - 2 * _MARGIN) / max(len(runs) - 1, 1)
    top, bottom = _MARGIN - 14, _HEIGHT - 24
    parts = [
        f'<path d="M{_MARGIN} {top}V{bottom}H{_WIDTH - _MARGIN}" fill="none" stroke="#d0d7de"/>',
        f'<text x="{_MARGIN - 6}" y="{top + 4}" text-anchor="end">{most:,}</text>',
        f'<text x="{_MARGIN - 6}" y="{bottom}" text-anchor="end">0</text>',
        f'<text x="{_MARGIN}" y="{_HEIGHT - 6}">{runs[0].when:%Y-%m-%d}</text>',
        f'<text x="{_WIDTH - _MARGIN}" y="{_HEIGHT - 6}" text-anchor="end">{runs[-1].when:%Y-%m-%d}</text>',
    ]
    for number, (name, colour) in enumerate(_SERIES.items()):
        points = [
            (_MARGIN + at * step, bottom - (bottom - top) * count / most)
            for at, count in enumerate(series[name])
        ]
        line = " ".join(f"{x:.0f},{y:.0f}" for x, y in points)
        parts.append(f'<polyline points="{line}" fill="none" stroke="{colour}" stroke-width="2"/>')
        parts += (f'<circle cx="{x:.0f}" cy="{y:.0f}" r="3" fill="{colour}"/>' for x, y in points)
        title = "fixed so far" if name == "fixed" else name
        parts.append(f'<text x="{_MARGIN + 110 * number}" y="14" fill="{colour}">● {title}</text>')
    label = "Open, fixed and rejected findings in each run. The table below has the figures."
    return f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" aria-label="{label}">{"".join(parts)}</svg>'
