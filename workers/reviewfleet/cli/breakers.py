"""The `breakers` command."""

from collections.abc import Iterator
from datetime import datetime
from typing import Annotated

from rich.console import RenderableType
from rich.text import Text
from typer import Option

from reviewfleet.cli.console import Format, print_json, print_results, say
from reviewfleet.cli.options import FormatOption
from reviewfleet.errors import InputError
from reviewfleet.fleet.queues import open_store
from reviewfleet.report.terminal import counted, plain
from reviewfleet.store.breakers import BreakerView
from teamgate.documents import unknown

RECENT = 4
_COLOURS = {"closed": "green", "open": "red", "half-open": "yellow"}


def breakers(
    form: FormatOption = Format.TABLE,
    hold: Annotated[
        str | None, Option(metavar="NAME", help="Keep this breaker open until it is reset.")
    ] = None,
    reset: Annotated[str | None, Option(metavar="NAME", help="Close this breaker.")] = None,
    reason: Annotated[str, Option(help="Why it is held, for whoever waits.")] = "held open by an operator",
) -> None:
    board = open_store().breakers
    if hold:
        board.shared.hold(name := _find(hold, board.shared.names()), reason)
        say(f"Holding {name} open. `reviewfleet breakers --reset {name}` lifts the hold.")
    if reset:
        board.shared.reset(name := _find(reset, board.shared.names()))
        say(f"Closed {name}.")
    views = board.views()
    if form != Format.TABLE:
        print_json((view.to_json() for view in views), form)
    elif views:
        print_results(line for view in views for line in _lines(view))
    else:
        say("No breakers yet. A model's appears when a worker starts, and an agent's at its first turn.")


def _find(wanted: str, names: list[str]) -> str:
    """A full name, or a model's or an agent's own name if only one breaker has it."""
    found = [name for name in names if wanted == name or f":{name.rpartition('@')[0]}".endswith(f":{wanted}")]
    if len(found) > 1:
        raise InputError(f"{wanted!r} could be any of: {', '.join(found)}")
    if not found:
        raise InputError(unknown("breaker", wanted, names))
    return found[0]


def _lines(view: BreakerView) -> Iterator[RenderableType]:
    facts = [
        counted(view.failures, "failure") if view.failures else "",
        f"next probe in {view.next_probe_in:.0f} s" if view.next_probe_in is not None else "",
        f"{counted(view.parked, 'job')} parked" if view.parked else "",
    ]
    state = Text(f"{'held open' if view.held else view.state:<10}", _COLOURS[view.state])
    yield state + plain(view.name, "bold") + plain("  " + ", ".join(filter(None, facts)))
    details = [f"agents: {', '.join(view.agents)}"] if view.agents and view.kind == "model" else []
    details += [f"last error: {view.last_error}"] if view.last_error else []
    details += [
        f"{datetime.fromtimestamp(change['at']):%Y-%m-%d %H:%M:%S} {change['state']}: {change['reason']}"
        for change in view.transitions[-RECENT:]
    ]
    yield from (plain(f"{'':<10}{detail}", "dim") for detail in details)
