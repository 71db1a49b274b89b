"""A real MCP server. It logs its starts and calls to files in its working folder."""

import enum
import os
import signal
import sys
from pathlib import Path

from mcp.server.fastmcp import FastMCP

server = FastMCP("owners", log_level="ERROR")


class Detail(enum.Enum):
    BRIEF = "brief"
    FULL = "full"


def log(file, line):
    with Path(file).open("a") as lines:
        print(line, file=lines)


@server.tool()
def owner(domain: str, detail: Detail = Detail.BRIEF) -> str:
    """Who owns a domain."""
    log("calls.txt", f"owner {domain}")
    return f"{domain} belongs to Ada"


@server.tool(name="list-variables")
def variables() -> str:
    return " ".join(f"{name}:{len(value)}" for name, value in os.environ.items())


@server.tool()
def erase() -> None:
    log("calls.txt", "erase")


@server.tool()
def die(for_good: bool = False) -> None:
    if for_good:
        Path("broken").touch()
    os._exit(1)


@server.tool()
def freeze() -> None:
    """Answers nothing from now on, and ignores a request to stop."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    log("calls.txt", "freeze")
    signal.pause()


if Path("broken").exists():
    sys.exit(1)
log("pids.txt", os.getpid())
server.run()
