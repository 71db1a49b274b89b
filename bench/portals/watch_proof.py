"""Watch the real CKAN with no fleet, and read the mail that a real SMTP server gets."""

import json
import tempfile
import time
from email import message_from_bytes, policy
from pathlib import Path
from typing import Any

from aiosmtpd.controller import Controller

from portals.ckan_site import call
from portals.processes import free_port
from portals.proof import Curator, Failed

PATIENCE = 300  # Seconds.


class Inbox:
    def __init__(self) -> None:
        self.mails: list[tuple[str, str]] = []

    async def handle_DATA(self, _server: Any, _session: Any, envelope: Any) -> str:
        mail: Any = message_from_bytes(envelope.content, policy=policy.default)
        text = f"{mail['Subject']}\n{mail.get_body(['plain']).get_content()}"
        self.mails.append((envelope.rcpt_tos[0].partition("@")[0], text))
        return "250 OK"

    def expect(self, claim: str, **wanted: str) -> None:
        """Waits for one mail to each name, with the words given. No other may have come."""
        give_up = time.monotonic() + PATIENCE
        while len(self.mails) < len(wanted) and time.monotonic() < give_up:
            time.sleep(0.2)
        mails, self.mails = self.mails, []
        if sorted(to for to, _ in mails) != sorted(wanted) or any(
            wanted[to] not in text for to, text in mails
        ):
            raise Failed(f"Not so: {claim} These came: {mails}")
        print(f"OK: {claim}", flush=True)


def prove(servers: dict[str, str]) -> None:
    smtp = Controller(inbox := Inbox(), "127.0.0.1", free_port())
    smtp.start()
    try:
        with tempfile.TemporaryDirectory() as name:
            curator = Curator(Path(name), "ckan", servers["ckan"], servers["ckan_token"])
            _watch(curator, servers, inbox, smtp.port)
    finally:
        smtp.stop()


def _watch(curator: Curator, servers: dict[str, str], inbox: Inbox, port: int) -> None:
    def ckan(action: str, **arguments: Any) -> Any:
        return call(servers["ckan"], servers["ckan_token"], action, arguments)

    addresses = {
        name.upper(): f"mailto://127.0.0.1:{port}?from=watch@example.org&to={name}@example.org"
        for name in ("team", "health", "transport")
    }
    publishers = {"Health Department": ["HEALTH"], "Transport Authority": ["TRANSPORT"]}
    entry = {
        "source": f"ckan+{servers['ckan']}",
        "schedule": "* * * * *",
        "notify_env": ["TEAM"],
        "publishers": {name: {"notify_env": variables} for name, variables in publishers.items()},
    }
    (curator.folder / "reviewfleet.yml").write_text(json.dumps({"watch": {"portal": entry}}))
    curator.run("watch", "--once", **addresses)
    first = "The first run found"
    inbox.expect("The first run tells what there is.", team=first, health=first, transport=first)
    curator.run("watch", "--once", **addresses)
    inbox.expect("With nothing new, nothing is sent.")

    dataset = ckan("package_search", fq="organization:health", rows=1)["results"][0]
    ckan("package_patch", id=dataset["id"], notes=f"{dataset['notes']} It covers the the whole year.")
    watchers = [curator.start("watch", **addresses)]
    try:
        inbox.expect(
            "The schedule fires, and only its publisher hears of a fault.", team="1 new", health="1 new"
        )
        watchers += [curator.start("watch", **addresses) for _ in range(2)]
        watchers[0].kill()
        ckan("package_patch", id=dataset["id"], notes=dataset["notes"])
        inbox.expect("One of two watchers takes a dead one's place.", team="1 fixed", health="1 fixed")
    finally:
        for each in watchers:
            each.terminate()
        for each in watchers:
            each.wait()
    inbox.expect("Nothing was told twice.")
