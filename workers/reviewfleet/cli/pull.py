"""The `pull` command."""

import signal
import time
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import Annotated

from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from typer import Argument, Exit, Option

from reviewfleet.cli.console import INCOMPLETE, INTERRUPTED, messages, say
from reviewfleet.connectors import KINDS, connect
from reviewfleet.connectors.connector import Connector, Selection
from reviewfleet.connectors.pull import Pulled, Unfinished
from reviewfleet.connectors.pull import pull as pull_catalogue
from reviewfleet.errors import InputError
from reviewfleet.report.terminal import counted

_RESUME = "The same command goes on from where this one stopped."
_LOG_EVERY = 10.0


def pull(
    address: Annotated[str, Argument(metavar="KIND+URL", help=f"The kinds are {', '.join(KINDS)}.")],
    output: Annotated[Path, Option(help="A .jsonl file, or .xml for oai and csw. Add .gz to compress it.")],
    organisation: Annotated[
        str | None, Option("--organisation", "--organization", help="Only this CKAN organisation's datasets.")
    ] = None,
    query: Annotated[str | None, Option(help="Only what the server's search finds.")] = None,
    set_name: Annotated[str | None, Option("--set", help="Only this set, group or collection.")] = None,
    since: Annotated[
        datetime | None, Option(formats=["%Y-%m-%d"], help="Only records that changed on or after this day.")
    ] = None,
    schema: Annotated[
        str | None, Option(help="OAI-PMH's metadata prefix, or CSW's output schema: dc, iso or its address.")
    ] = None,
    update: Annotated[
        bool, Option("--update", help="Refresh an earlier pull, fetching only what changed.")
    ] = False,
    keep_short: Annotated[
        bool, Option("--keep-short", help="If the server withholds records, write the rest to NAME.short.*.")
    ] = False,
) -> None:
    connector = connect(address, Selection(organisation, query, set_name, schema, since and since.date()))
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        pulled = pull_with_progress(connector, output, update=update, keep_short=keep_short)
    except KeyboardInterrupt:
        say(f"Stopped, and {output} is not written. {_RESUME}", "yellow")
        raise Exit(INTERRUPTED) from None
    except Unfinished as error:
        say(f"{output} is not written: {error}. {_RESUME}", "red")
        raise Exit(INCOMPLETE) from None
    if not pulled.written:
        if since and not pulled.shortfall and not output.exists():
            say(f"No record has changed since {since.date()}, so {output} is not written.")
            return
        cause = pulled.shortfall or "the server has no record that matches"
        raise InputError(f"{cause}, so {output} is {'left as it was' if output.exists() else 'not written'}")
    fetched = f", {pulled.fetched:,} of them fetched anew" if update else ""
    unchecked = " The server gave no count to check that against." if pulled.total is None else ""
    say(
        f"Wrote {pulled.file if pulled.shortfall else output}: {counted(pulled.written, 'record')}{fetched}.{unchecked}"
    )
    if pulled.shortfall:
        say(f"It is short: {pulled.shortfall}.", "yellow")
        raise Exit(INCOMPLETE)


def pull_with_progress(connector: Connector, output: Path, *, update: bool, keep_short: bool) -> Pulled:
    key = connector.session.key
    say(f"Pulling {connector.address}" + (f", with the key in {key.variable}." if key.value else "."))
    if key.is_withheld:
        say(f"No key is sent, so only what is public is pulled; {key.advice}.", "yellow")
    with closing(connector.session), _Bar() as bar:
        return pull_catalogue(connector, output, bar.show, update=update, keep_short=keep_short)


class _Bar(Progress):
    """A bar on a terminal, and a line now and then in a log."""

    def __init__(self) -> None:
        columns = (TextColumn("Pulling"), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
        super().__init__(*columns, console=messages, disable=not messages.is_terminal)
        self._task, self._logged = self.add_task("", total=None), -_LOG_EVERY

    def show(self, done: int, total: int | None) -> None:
        self.update(self._task, completed=done, total=total)
        if self.disable and done and time.monotonic() - self._logged >= _LOG_EVERY:
            self._logged = time.monotonic()
            say(f"Pulled {done:,}" + (f" of {total:,}." if total else "."))
