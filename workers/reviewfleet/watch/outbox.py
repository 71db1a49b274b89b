"""Sending messages through Apprise. One that is stored names its variable, and never holds the URL."""

import logging
import os
import secrets
import time
from typing import Any, Literal

from pydantic import BaseModel, Field

from reviewfleet.errors import ConfigError
from reviewfleet.store import Store

FIRST_WAIT, LONGEST_WAIT = 2, 900  # Seconds between tries.
GIVE_UP_DAYS = 30

log = logging.getLogger(__name__)


class Message(BaseModel):
    format: Literal[1] = 1
    id: str = Field(default_factory=lambda: secrets.token_hex(8))
    written: float = Field(default_factory=time.time)
    variable: str = ""
    title: str
    body: str
    kind: Literal["info", "warning", "failure"] = "info"
    reached: list[int] = []  # Which of the variable's URLs have it.
    tries: int = 0
    not_before: float = 0

    def to(self, variables: tuple[str, ...]) -> list["Message"]:
        return [
            Message(variable=each, title=self.title, body=self.body, kind=self.kind)
            for each in dict.fromkeys(variables)
        ]


def services_in(variable: str) -> list[Any]:
    if not (urls := os.environ.get(variable, "").strip()):
        raise ConfigError(f"the variable {variable} is not set; give it an Apprise URL, such as mailto://…")
    import apprise  # Slow to load.

    for name in ("apprise", "urllib3"):  # Their warnings quote URLs.
        logging.getLogger(name).propagate = False
        logging.getLogger(name).handlers = [logging.NullHandler()]
    services = apprise.Apprise()
    if not (services.add(urls) and len(services)):
        raise ConfigError(f"the variable {variable} holds something that is not an Apprise URL")
    return list(services)


def send(message: Message) -> bool:
    """To those of its variable's URLs that don't have it yet."""
    import apprise

    try:
        services = services_in(message.variable)
    except ConfigError as error:
        log.warning("A message can't be sent: %s.", error)
        return False
    for at, service in enumerate(services):
        if at in message.reached:
            continue
        # Told that it is text, Apprise escapes it for a service that reads HTML or Markdown.
        if apprise.Apprise(service).notify(message.body, message.title, message.kind, body_format="text"):
            message.reached.append(at)
        else:
            log.warning("A message to %s (%s) could not be sent.", message.variable, service.service_name)
    return len(message.reached) >= len(services)


def waiting(store: Store, entry_id: str) -> list[Message]:
    stored = map(Message.model_validate_json, store.watches.outbox(entry_id).values())
    return sorted(stored, key=lambda each: each.written)


def deliver(store: Store, entry_id: str, *, at_once: bool) -> int:
    """Tries the stored messages, each address's in order, and returns how many are left. It needs the entry's turn."""
    held: set[str] = set()
    left = 0
    for message in waiting(store, entry_id):
        is_tried = message.variable not in held and (at_once or message.not_before <= time.time())
        if is_tried and send(message):
            store.watches.drop_message(entry_id, message.id)
            continue
        if is_tried and time.time() - message.written > GIVE_UP_DAYS * 86_400:
            log.warning(
                "Gave up a message to %s after %d days: %s", message.variable, GIVE_UP_DAYS, message.title
            )
            store.watches.drop_message(entry_id, message.id)
            continue
        if is_tried:
            message.not_before = time.time() + min(FIRST_WAIT * 2**message.tries, LONGEST_WAIT)
            message.tries += 1
            store.watches.keep_message(entry_id, message.id, message.model_dump_json())
        if not message.reached:  # One URL that is down must not hold up the variable's others.
            held.add(message.variable)
        left += 1
    return left
