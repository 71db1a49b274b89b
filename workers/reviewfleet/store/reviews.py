"""What is stored of finished reviews, by review key, for planning the next ones."""

import json
from collections.abc import Collection, Iterable, Sequence
from functools import partial
from typing import Any

from reviewfleet.store.connection import Connection, pages_of
from reviewfleet.store.constants import ANSWERS

# Among a record's answers: the records beside which its pack found nothing. One of them may have hushed the model.
PACKMATES = "packmates"
MARK = 12  # The characters of a review key that stand for it there.


def with_packmates(answers: dict[str, Any], marks: Iterable[str]) -> dict[str, Any]:
    return answers | {PACKMATES: " ".join(sorted({*answers.get(PACKMATES, "").split(), *marks}))}


class Reviews:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def look_up(self, keys: Sequence[str]) -> tuple[set[str], set[str]]:
        """The keys whose last review is stored, and apart, those with a packmate that is not among them."""
        present, stored, doubtful = {key[:MARK] for key in keys}, set(), set()
        for page in pages_of(keys):
            for key, is_stored, answers in self._connection.request(partial(_read, page)):
                if any(
                    mark not in present for mark in json.loads(answers or "{}").get(PACKMATES, "").split()
                ):
                    doubtful.add(key)
                elif is_stored:
                    stored.add(key)
        return stored, doubtful

    def forget(self, keys: Collection[str]) -> None:
        """The next review of these records starts from nothing."""
        if keys:
            self._connection.request(lambda client: client.unlink(*(f"rf:reuse:{key}" for key in keys)))


def _read(keys: Sequence[str], client: Any) -> Iterable[tuple[str, bool, str | None]]:
    pipeline = client.pipeline(transaction=False)
    jobs = {
        key: job
        for key, job in zip(keys, client.mget([f"rf:reuse:{key}" for key in keys]), strict=True)
        if job
    }
    for job in jobs.values():
        pipeline.exists(f"rf:job:{job}").hget(f"rf:journal:{job}", ANSWERS)
    found = pipeline.execute()
    return zip(jobs, found[::2], found[1::2], strict=True)
