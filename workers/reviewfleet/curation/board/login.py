"""Who may use a board that has a login, and what they may do in a colleague's name."""

import os
import secrets
from base64 import b64decode
from collections.abc import Sequence
from hashlib import sha256

from reviewfleet.curation.ledger import RETYPED, Entry, Ledger
from reviewfleet.curation.plans import Plan
from reviewfleet.errors import InputError

USERS = "REVIEWFLEET_BOARD_USERS"
_SHORTEST_PASSWORD = 12  # Nothing limits the tries.
_OTHER_TAB = " (another tab)"  # As in ledger.js.


class Forged(InputError):
    pass


class Login:
    def __init__(self, passwords: dict[str, str]) -> None:
        self._digests = {
            name: _digest(f"{name}:{each}".encode(errors="replace")) for name, each in passwords.items()
        }
        self._settled: set[tuple[str, Entry]] = set()  # Who has withdrawn which colleague's decision.

    @classmethod
    def from_environment(cls) -> "Login | None":
        if not (listed := os.environ.get(USERS, "").strip()):
            return None
        passwords: dict[str, str] = {}
        for number, pair in enumerate(listed.split(","), 1):
            name, colon, password = pair.strip().partition(":")
            # The errors quote nothing, since any part may be a password.
            if not (name and colon) or name.endswith(_OTHER_TAB):
                raise InputError(
                    f"{USERS}: item {number} is not NAME:PASSWORD; a password can't hold a comma"
                )
            if name in passwords:
                raise InputError(f"{USERS}: item {number} has the name of an earlier one")
            if len(password) < _SHORTEST_PASSWORD:
                raise InputError(
                    f"{USERS}: the password of item {number} needs {_SHORTEST_PASSWORD} characters or more"
                )
            passwords[name] = password
        return cls(passwords)

    @property
    def names(self) -> list[str]:
        return list(self._digests)

    def user(self, authorization: str) -> str | None:
        """Every user is compared, and by digests, so the time tells neither a name nor a length."""
        scheme, _, encoded = authorization.partition(" ")
        try:
            given = _digest(b64decode(encoded, validate=True))
        except ValueError:
            return None
        fitting = [name for name, each in self._digests.items() if secrets.compare_digest(each, given)]
        return fitting[0] if fitting and scheme.lower() == "basic" else None

    def vouch(
        self,
        user: str,
        ledger: Ledger,
        withdraw: Sequence[Entry],
        add: Sequence[Entry],
        plans: Sequence[Plan],
    ) -> None:
        """Raises Forged. Only settling a dispute, which says who did it, and undoing that touch a colleague's lines."""
        names, remark = (user, user + _OTHER_TAB), f"{user} settled this place for them"
        own = [each for each in add if each.who in names]
        places, views = {(each.key, each.path) for each in own}, {(each.subject, each.view) for each in own}
        general = {each.who for each in ledger if not each.path}
        subjects = {each.subject for each in own if ledger.standing(each.subject).is_disputed}
        # A dispute about a retyped field is among lines with different subjects.
        retyped = {(each.key, each.path) for each in ledger if each.rule.startswith(RETYPED)}
        settling = places & (retyped | {(each.key, each.path) for each in subjects})

        def may_add(entry: Entry) -> bool:
            is_exception = entry.reason == remark and entry.path and entry.who in general
            is_settled = (entry.key, entry.path) in settling and (entry.subject, entry.view) in views
            return (user, entry) in self._settled or bool(is_exception and is_settled)

        def may_withdraw(entry: Entry) -> bool:
            is_settled = (entry.key, entry.path) in settling if entry.path else entry.subject in subjects
            return is_settled or entry.reason == remark

        # The stored lines are judged, and not what the page says of them.
        asked = {(each.subject, each.who, each.view, each.when) for each in withdraw if each.who not in names}
        theirs = [each for each in ledger if (each.subject, each.who, each.view, each.when) in asked]
        forged = [
            *(each for each in add if each.who not in names and not may_add(each)),
            *(each for each in theirs if not may_withdraw(each)),
            *(each for each in plans if each.who != user),
        ]
        if forged:
            raise Forged(
                f"you are logged in as {user}, and can't decide for {forged[0].who or 'somebody else'}"
            )
        self._settled.update((user, each) for each in theirs)


def _digest(credentials: bytes) -> bytes:
    return sha256(credentials).digest()
