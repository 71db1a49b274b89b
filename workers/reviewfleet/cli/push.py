"""The `push` command."""

import shlex
import signal
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from reviewfleet.cli.console import INCOMPLETE, INTERRUPTED, print_results, say
from reviewfleet.cli.decided import read_decided, say_not_made
from reviewfleet.connectors import connect, writable_kinds
from reviewfleet.connectors.connector import JsonConnector, blaming
from reviewfleet.curation.ledger import NAME
from reviewfleet.curation.push.receipt import Receipt, undoing
from reviewfleet.curation.push.wanted import Request, Wanted, request_of
from reviewfleet.curation.push.writing import Outcome, push_record
from reviewfleet.errors import InputError, PortalError
from reviewfleet.findings.finding import Finding
from reviewfleet.report.table import change_lines
from reviewfleet.report.terminal import counted, plain


def push(
    to: Annotated[str, Option(metavar="KIND+URL", help=f"The kinds are {', '.join(writable_kinds())}.")],
    decisions: Annotated[
        list[Path] | None, Argument(metavar="[DECISIONS]...", help=f"Default: the project's {NAME}.")
    ] = None,
    yes: Annotated[bool, Option("--yes", help="Make the changes. Without it, they are only shown.")] = False,
    batch: Annotated[
        str | None, Option(help="The batch whose findings are fixed. Default: this folder's latest.")
    ] = None,
    root: Annotated[Path, Option(help="The folder that the review was run in.")] = Path(),
    receipt: Annotated[
        Path | None, Option(help="A new file for the receipt. Default: push-TIME.receipt.")
    ] = None,
    undo: Annotated[
        Path | None, Option(metavar="RECEIPT", help="Put back what this receipt's push replaced.")
    ] = None,
    keep_going: Annotated[
        bool, Option("--keep-going", help="Go on even if the server alters fields that it was not asked to.")
    ] = False,
) -> None:
    connector = connect(to)
    if not isinstance(connector, JsonConnector):
        raise InputError(
            f"{connector.kind} is only for reading; `reviewfleet apply` corrects the pulled file"
        )
    if undo and (decisions or batch):
        raise InputError("--undo takes all that it needs from the receipt, so name no decisions and no batch")
    key = connector.session.key
    if yes and not key.value:
        raise InputError(f"writing to {connector.url.host} needs its key: {key.advice}")
    if key.is_withheld:
        say(f"No key is sent, so only what is public can be read; {key.advice}.", "yellow")
    kept = Receipt(connector.address, receipt) if yes else None
    undecided: Sequence[str] = ()
    if undo:
        request, unfinished = Request(undoing(undo, connector.address)), 0
    else:
        decided = read_decided(decisions or [], batch, root)
        undecided = decided.undecided
        with blaming(connector):
            request, unfinished = request_of(decided.decisions, connector, root), decided.status
    if not (undo or request.records or request.refusals):
        say(
            "No accepted fix is about this batch's findings. Accept some on the board, or name another --batch.",
            "yellow",
        )
        say_not_made(undecided)
        raise Exit(unfinished)
    if kept and request.records:
        say(f"Each write is first recorded in {kept.path}.")
    outcomes = [Outcome(refusals=request.refusals)]
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with closing(connector.session):
            status = _push_all(connector, request, kept, outcomes, keep_going)
        _summarise(connector, outcomes, kept)
    finally:
        say_not_made(
            undecided, [(one.record, one.path, one.why) for each in outcomes for one in each.refusals]
        )
    raise Exit(
        status or (INCOMPLETE if any(each.refusals or each.altered for each in outcomes) else unfinished)
    )


def _push_all(
    connector: JsonConnector,
    request: Request,
    receipt: Receipt | None,
    outcomes: list[Outcome],
    keep_going: bool,
) -> int:
    for done, fixes in enumerate(request.records):
        left = f"{counted(len(request.records) - done, 'record')} still to do. It is safe to run the same command again"
        try:
            with blaming(connector):
                outcomes.append(outcome := push_record(connector, fixes, receipt))
        except KeyboardInterrupt:
            say(f"Stopped, with {left}.", "yellow")
            return INTERRUPTED
        except PortalError as error:
            if not done and not (receipt and receipt.is_started):
                raise
            say(f"Stopped: {error}. That leaves {left}.", "red")
            return INCOMPLETE
        for wanted in outcome.made:
            _show_change(fixes.record, wanted)
        if outcome.altered:
            paths = ", ".join(sorted(outcome.altered)[:5])
            say(
                f"{fixes.record}: the server also altered {paths}. The receipt has the earlier values.", "red"
            )
            if not keep_going and done + 1 < len(request.records):
                say("Stopped, so that no other record is harmed. --keep-going goes on regardless.", "red")
                return INCOMPLETE
    return 0


def _show_change(record: str, wanted: Wanted) -> None:
    old, new = ("" if value is None else value for value in (wanted.old, wanted.new))
    lines = change_lines(Finding(wanted.path, "", current=old, suggestion=new))
    print_results([plain(f"{record}, {wanted.path}", "bold"), *lines])


def _summarise(connector: JsonConnector, outcomes: list[Outcome], receipt: Receipt | None) -> None:
    fields, records = sum(len(each.made) for each in outcomes), sum(bool(each.made) for each in outcomes)
    others = {
        "already so": sum(each.already_made for each in outcomes),
        "refused": sum(len(each.refusals) for each in outcomes),
    }
    verb = "Changed" if receipt else "Would change"
    say(
        f"{verb} {counted(fields, 'field')} in {counted(records, 'record')} on {connector.url.host}"
        + "".join(f"; {number:,} {name}" for name, number in others.items() if number)
        + "."
    )
    if fields and not receipt:
        say("Nothing was written. Add --yes to make these changes.")
    if receipt and receipt.writes:
        if others["already so"]:
            say("What an earlier push changed is in that push's own receipt.")
        undoing_it = ["reviewfleet", "push", "--undo", str(receipt.path), "--to", connector.address, "--yes"]
        say(f"To undo this: {shlex.join(undoing_it)}")
        if fields and connector.afterword:
            say(connector.afterword)
