"""Who asks each of a batch's questions about possible findings, and the verdicts, which later batches reuse."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import chain
from typing import Any

from reviewfleet.agents.doubts.verdicts import FORM, MOST_OF_A_CAUSE, Verdict
from reviewfleet.agents.services import Standing
from reviewfleet.agents.spec import Spec
from reviewfleet.errors import CannotStart
from reviewfleet.records.digests import digest
from reviewfleet.store.connection import Connection, pages_of
from reviewfleet.store.constants import OVER_CAP
from reviewfleet.store.leases import Lease
from reviewfleet.store.profile import Profile


class Terms:
    """What decides a verdict besides its question, and how many may be asked."""

    def __init__(self, profile: Profile, spec: Spec, records: int) -> None:
        critic = spec.manifest.confirmer
        model = critic and profile.model(spec.model_of(critic)).get("fingerprint")
        self.scope = digest(critic and critic.system_message, model, spec.instructions, FORM, length=12)
        self.kept_for = profile.retention
        self.most = spec.manifest.max_questions
        self.is_catalogue = records > 0
        # It stands for as long as it reads the same, so a catalogue of another size gets its turn again.
        self.over_cap = Verdict(
            OVER_CAP,
            f"it is past the cap of {self.most:,} questions, or {MOST_OF_A_CAUSE} of one cause"
            + f", for these {records:,} records" * self.is_catalogue,
        ).to_json()


class Questions:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def exchange(
        self,
        lease: Lease,
        terms: Terms,
        causes: Mapping[str, str],
        verdicts: Mapping[str, str],
        is_lasting: bool,
    ) -> Standing:
        """Store the `verdicts`, and claim the other questions that nobody has. All are named by key."""
        found = self._connection.script(
            "questions",
            *(lease.unit_id, lease.token, terms.scope, terms.kept_for, int(lease.fresh), int(is_lasting)),
            *(terms.most, MOST_OF_A_CAUSE, terms.over_cap, int(terms.is_catalogue)),
            *chain.from_iterable((key, cause, verdicts.get(key, "")) for key, cause in causes.items()),
        )
        if found is None:
            raise CannotStart("its lease is lost")
        standings = dict(zip(causes, found, strict=True))
        askers = {key: each[1:] for key, each in standings.items() if each.startswith("@")}
        return Standing(
            {key: each for key, each in standings.items() if key not in askers},
            [key for key, unit in askers.items() if unit == lease.unit_id],
            next((unit for unit in askers.values() if unit != lease.unit_id), ""),
        )

    def is_asking(self, unit_id: str) -> bool:
        return bool(self._connection.script("questions", unit_id, patience=0))

    def known(self, terms: Terms, keys: Sequence[str]) -> set[str]:
        """Those that a review would not ask again."""
        stored = (self._connection.request(partial(_read, terms.scope, page)) for page in pages_of(keys))
        pairs = zip(keys, chain.from_iterable(stored), strict=True)
        return {key for key, each in pairs if each and (each == terms.over_cap or OVER_CAP not in each)}


def _read(scope: str, keys: Sequence[str], client: Any) -> Any:
    return client.mget([f"rf:verdict:{scope}:{key}" for key in keys])
