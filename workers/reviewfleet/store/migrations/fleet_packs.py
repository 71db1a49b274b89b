"""What b2e9275 stored of packs. It trusted a pack's answers in three ways that are not safe."""

import json
from collections.abc import Iterator
from functools import cache
from typing import Any

from reviewfleet.checks import run_checks
from reviewfleet.checks.english.slips import judge
from reviewfleet.records.digests import digest
from reviewfleet.store.connection import pages_of
from reviewfleet.store.constants import ANSWERS, PAGE
from reviewfleet.store.reviews import MARK, with_packmates

_OLD_ANSWERS = "pack:answers/1"


def migrate_answers(client: Any) -> None:
    """Answers that a later review may reuse get the names of their packmates, if their pack found nothing."""

    def identity(job: str) -> str:
        how = client.hmget(f"rf:batch:{job.partition('-')[0]}", "spec", "model")
        return digest(how, client.hget(f"rf:job:{job}", "record"))

    @cache
    def packmates(pack: str) -> list[str]:
        members = (client.hget(f"rf:job:{pack}", "reviewing") or "").split()
        stored = (client.hmget(f"rf:journal:{job}", _OLD_ANSWERS, ANSWERS) for job in members)
        if any(True for old, new in stored for _ in _items(json.loads(old or new or "{}"))):
            return []
        return [keys.get(identity(job), "gone")[:MARK] for job in members]

    pointers = list(client.scan_iter("rf:reuse:*", count=20 * PAGE))
    jobs = {
        job: key
        for page in pages_of(pointers)
        for key, job in zip(page, client.mget(page), strict=True)
        if job
    }
    packed = {job: pack for job in jobs if (pack := client.hget(f"rf:job:{job}", "pack"))}
    keys = {identity(job): jobs[job].removeprefix("rf:reuse:") for job in packed}
    for job, pack in packed.items():
        if old := client.hget(journal := f"rf:journal:{job}", _OLD_ANSWERS):
            answers = json.dumps(with_packmates(_judged(json.loads(old)), packmates(pack)))
            client.pipeline().hset(journal, ANSWERS, answers).hdel(journal, _OLD_ANSWERS).execute()


def migrate_packs(batch_id: str, total: int, client: Any) -> None:
    """A record that addresses the reviewer leaves its unfinished pack, and what the pack was told is judged."""
    packs = set()
    for page in pages_of([f"rf:job:{batch_id}-{number + 1}" for number in range(total)]):
        pipeline = client.pipeline(transaction=False)
        for key in page:
            pipeline.hmget(key, "status", "pack", "unit")
        for key, (status, pack, unit) in zip(page, pipeline.execute(), strict=True):
            if pack and not unit and status != "done":
                packs.add(pack)
                if run_checks(["instructions"], json.loads(client.hget(key, "record"))):
                    client.hdel(key, "pack")
    for journal in (f"rf:journal:{pack}" for pack in packs):
        for step, told in client.hgetall(journal).items():
            if step.endswith("/answers"):
                client.hset(
                    journal, step, json.dumps({key: _judged(own) for key, own in json.loads(told).items()})
                )


def _judged(answers: dict[str, Any]) -> dict[str, Any]:
    """Any finding in shared text was taken for a slip, which is wrong in every record."""
    for item in _items(answers):
        if item["is_shared"] and "confidence" not in item:
            (verdict,) = judge(str(item["current"]), item["suggested"], {"": {}}).values()
            item |= {"is_shared": verdict.is_slip, "confidence": verdict.confidence}
    return answers


def _items(answers: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """What the detectors found."""
    said = (each["answer"] for each in answers.values() if isinstance(each, dict))
    return (item for answer in said if isinstance(answer, list) for item in answer)
