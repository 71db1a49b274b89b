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
from reviewfleet.links.addresses import host_of, normal
from reviewfleet.report.terminal import counted, plain
from reviewfleet.store import Store
from reviewfleet.store.breakers import Breakers, BreakerView
from reviewfleet.store.constants import FLEET_QUEUE
from teamgate.documents import unknown

RECENT = 4
_COLOURS = {"closed": "green", "half-open": "yellow", "unused": "dim"}


def breakers(
    form: FormatOption = Format.TABLE,
    hold: Annotated[
        str | None, Option(metavar="NAME", help="Keep this breaker open until it is reset.")
    ] = None,
    reset: Annotated[str | None, Option(metavar="NAME", help="Close this breaker.")] = None,
    reason: Annotated[str, Option(help="Why it is held, for whoever waits.")] = "held open by an operator",
    hosts: Annotated[
        bool, Option("--hosts", help="Those of links' hosts, and not of models and agents.")
    ] = False,
) -> None:
    if hosts:
        return _of_hosts(open_store(), form, hold, reset, reason)
    board = open_store().breakers
    if hold:
        board.hold(name := _find(hold, board), reason)
        say(f"Holding {name} open. `reviewfleet breakers --reset {name}` lifts the hold.")
    if reset:
        board.shared.reset(name := _find(reset, board))
        say(f"Closed {name}.")
    views = board.views()
    if form != Format.TABLE:
        print_json((view.to_json() for view in views), form)
    elif views:
        print_results(line for view in views for line in _lines(view))
    else:
        say("No breakers yet. A model's appears when a worker starts, and an agent's at its first turn.")


def _of_hosts(store: Store, form: Format, hold: str | None, reset: str | None, reason: str) -> None:
    for wanted, why in ((hold, reason), (reset, None)):
        if wanted and not (address := normal(wanted if "://" in wanted else f"https://{wanted}")):
            raise InputError(f"{wanted!r} is no host; write its name, such as example.org")
        if wanted and address:
            store.links.change(host_of(address), why)
    views = store.links.hosts([FLEET_QUEUE])
    if form != Format.TABLE:
        return print_json((view.to_json() for view in views), form)
    stopped = [view for view in views if view.condition != "closed"]
    print_results(
        Text(f"{view.condition:<12}", "red") + plain(f"{view.name}  {view.circuit.cause}") for view in stopped
    )
    say(f"{counted(len(views) - len(stopped), 'other host' if stopped else 'host')} with a closed breaker.")


def _find(wanted: str, board: Breakers) -> str:
    """A full name, or a model's or an agent's own name if only one breaker has it."""
    names = board.shared.names()
    found = [name for name in names if wanted == name or f":{name.rpartition('@')[0]}".endswith(f":{wanted}")]
    found = sorted(set(found) - board.unused(found)) or found
    if len(found) > 1:  # Only now are views worth it: they count every record in the fleet.
        views = (view for view in board.views() if view.name in found)
        choices = (view.name + (f" ({view.manifest})" if view.manifest else "") for view in views)
        raise InputError(f"{wanted!r} could be any of: {', '.join(choices)}")
    if not found:
        raise InputError(unknown("breaker", wanted, names))
    return found[0]


def _lines(view: BreakerView) -> Iterator[RenderableType]:
    facts = [
        counted(view.failures, "failure") if view.failures else "",
        f"next probe in {view.next_probe_in:.0f} s" if view.next_probe_in is not None else "",
        f"{counted(view.parked, 'record')} parked" if view.parked else "",
    ]
    state = Text(f"{view.condition:<12}", _COLOURS.get(view.condition, "red"))
    yield state + plain(view.name, "bold") + plain("  " + ", ".join(filter(None, facts)))
    details = [f"agents: {', '.join(view.agents)}"] if view.agents and view.kind == "model" else []
    details += [f"manifest: {view.manifest}"] if view.manifest else []
    details += [f"held because: {view.hold_reason}"] if view.hold_reason else []
    details += [f"stopped by: {view.blocked_by}"] if view.blocked_by else []
    when = f", at {_moment(view.last_error_at)}" if view.last_error_at else ""
    details += [f"last error{when}: {view.last_error}"] if view.last_error else []
    details += [
        f"{_moment(change['at'])} {change['state']}: {change['reason']}"
        for change in view.transitions[-RECENT:]
    ]
    yield from (plain(f"{'':<12}{detail}", "dim") for detail in details)


def _moment(at: float) -> str:
    return f"{datetime.fromtimestamp(at).astimezone():%Y-%m-%d %H:%M:%S %z}"
