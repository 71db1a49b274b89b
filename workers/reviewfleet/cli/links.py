"""What `check` and `review` say about links, and how `check` asks them."""

import time
from collections import Counter
from collections.abc import Collection, Iterable

from reviewfleet.agents.spec import Spec
from reviewfleet.cli.console import messages, say
from reviewfleet.config import LinkConfig
from reviewfleet.findings.fragments import listed
from reviewfleet.links.addresses import host_of, shown
from reviewfleet.links.answer import Answer, moment
from reviewfleet.links.tally import Tally
from reviewfleet.links.verdicts import State
from reviewfleet.pipeline.rules import wanted_links
from reviewfleet.records.record import BadRecord, Record
from reviewfleet.report.terminal import counted

MAX_MOVES, MANY_MOVED = 5, 3
RECENT = 3_600  # Seconds.


def links_of(entries: Iterable[Record | BadRecord], spec: Spec) -> set[str]:
    return wanted_links((each.data for each in entries if isinstance(each, Record)), spec)


async def ask_links(addresses: Collection[str], config: LinkConfig, *, fresh: bool) -> dict[str, Answer]:
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    from reviewfleet.links.local import ask_here  # It loads aiohttp.

    columns = (TextColumn("Asking"), BarColumn(), TimeElapsedColumn(), TextColumn("{task.description}"))
    with Progress(*columns, console=messages) as progress:
        bar = progress.add_task("", total=len(addresses))
        return await ask_here(
            addresses,
            config,
            fresh=fresh,
            on_progress=lambda now: progress.update(bar, completed=now.links_done, description=str(now)),
        )


def say_links_left(addresses: Collection[str], spec: Spec) -> None:
    if not spec.links and (count := len(addresses)):
        say(f"{counted(count, 'link')} {'was' if count == 1 else 'were'} not checked; --links checks them.")


def say_links_planned(entries: Iterable[Record | BadRecord], spec: Spec) -> None:
    hosts = Counter(map(host_of, links_of(entries, spec) if spec.links else ()))
    for busiest, count in hosts.most_common(1):
        planned = f"{counted(hosts.total(), 'link')} on {counted(len(hosts), 'host')}"
        say(
            f"The estimate leaves out the time for {planned}. The most are on {busiest}, which has {count:,}."
        )


def say_links(answers: Iterable[Answer]) -> bool:
    """Returns whether the run could reach the web."""
    tally = Tally.of(answers)
    if not (total := tally.states.total()):
        return True
    states = ", ".join(f"{tally.states[state]:,} {state}" for state in State if tally.states[state])
    say(f"Checked {counted(total, 'link')} on {counted(len(tally.hosts), 'host')}: {states}.")
    for (old, new), count in tally.moves.most_common(MAX_MOVES):
        if count >= MANY_MOVED:
            say(f"Moved: {count:,} links from {shown(old)} to {shown(new)}.")
    for why, hosts in sorted(tally.unknown.items(), key=lambda pair: -pair[1].total()):
        say(f"Unknown: {hosts.total():,} {why} ({listed([name for name, _ in hosts.most_common()], 3)}).")
    if tally.oldest and time.time() - tally.oldest > RECENT:
        say(
            f"Some answers were kept from an earlier run, the oldest from {moment(tally.oldest)}; --fresh asks again."
        )
    for detail, _ in tally.our_faults.most_common(1):
        left = counted(tally.our_faults.total(), "link")
        say(
            f"Error: our own network, DNS or proxy seems to be down ({detail}), so {left} could not be checked. "
            "Run again when it is back.",
            "red",
        )
    return not tally.our_faults
