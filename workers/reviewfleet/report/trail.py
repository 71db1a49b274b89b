"""A job's trail, for the terminal."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from rich.table import Table
from rich.text import Text

from reviewfleet.report.terminal import counted, plain

MAX_REPLY = 300
CALL_FACTS = ("model", "prompt_tokens", "completion_tokens", "cached_tokens", "seconds")


def trail_table(events: list[dict[str, Any]]) -> Table:
    table = Table.grid(padding=(0, 2))
    table.add_column(style="dim", justify="right", no_wrap=True)
    table.add_column(style="bold", no_wrap=True)
    table.add_column(overflow="fold")
    began = events[0].get("at") if events else None  # Format 1 kept no times.
    for event in events:
        elapsed = f"{event['at'] - began:.2f} s" if began else ""
        table.add_row(elapsed, plain(event["agent"]), Text("\n").join(_lines(event)))
    return table


def calls_so_far(journal: Mapping[str, Any], agents: Sequence[str]) -> list[dict[str, Any]]:
    """The finished calls of a job that has no trail, because it has not ended or was cancelled."""
    steps = {key.partition(":")[2]: value for key, value in journal.items()}
    rank = {name: number for number, name in enumerate(agents)}  # The journal keeps no order.
    steps = {
        step: steps[step]
        for step in sorted(steps, key=lambda step: (rank.get(step.partition("/")[0], -1), step))
    }
    return [
        {"event": "call", "agent": step.partition("/")[0], "step": step, "reply": value.get("text", "")}
        | {name: value.get(name, 0) for name in CALL_FACTS}
        for step, value in steps.items()
        if isinstance(value, dict) and "model" in value
    ]


def _lines(event: dict[str, Any]) -> Iterator[Text]:
    match event["event"]:
        case "call":
            cached = f" ({event['cached_tokens']:,} cached)" if event.get("cached_tokens") else ""
            tokens = f"{event['prompt_tokens']:,} tokens in{cached}, {event['completion_tokens']:,} out"
            replayed = ", replayed from the journal" if event.get("replayed") else ""
            replayed += f", for a pack of {event['records']}" if event.get("records", 1) > 1 else ""
            yield plain(f"{event['model']}, {tokens}, {event['seconds']:.2f} s{replayed}")
            if reply := " ".join(event["reply"].split()):
                yield plain(reply if len(reply) <= MAX_REPLY else f"{reply[:MAX_REPLY]}…", "dim")
        case "recalled":
            yield plain(f"{event['model']} has answered this before, so it is not asked again")
        case "checks":
            yield plain(f"{', '.join(event['names'])}: {counted(event['findings'], 'candidate')}")
        case "dropped":
            yield plain(f"dropped: {event['reason']}", "yellow")
            yield plain(event["finding"], "dim")
        case "verdict":
            word = "allowed" if event["allowed"] else "would be denied" if event["shadow"] else "denied"
            why = ": ".join(filter(None, [event["rule"], event["reason"]]))
            yield plain(
                f"{event['tool']} {event['arguments']} {word} ({why})", "" if event["allowed"] else "red"
            )
        case "tool":
            yield plain(
                f"{event['tool']} {'failed' if event['failed'] else 'gave'}: {event['result'][:MAX_REPLY]}",
                "dim",
            )
        case "mark":
            text = "marked available" if event["available"] else f"marked unavailable: {event['reason']}"
            yield plain(text, "green" if event["available"] else "red")
        case "handoff":
            yield plain(
                f"→ {event['to']}" + (f": {event['instructions']}" if event["instructions"] else ""), "cyan"
            )
        case _:
            yield plain(event.get("text", event))
