"""The costliest replies that are known, and the CPU that a worker's event loop gives to each."""

import json
import random
import string
import time
from collections.abc import Iterator
from contextlib import suppress

from reviewfleet.agents.candidates import Candidates
from reviewfleet.agents.replies.reading import Unreadable, read_items, says_terminate
from reviewfleet.agents.trail import Trail
from reviewfleet.findings.cosmetic import TEXT_KINDS
from reviewfleet.findings.exclusions import Exclusions
from reviewfleet.models.calls import MAX_REPLY


def costs(seed: int) -> Iterator[tuple[str, float]]:
    rng = random.Random(seed)
    words = ["".join(rng.choices(string.ascii_lowercase, k=rng.randint(2, 8))) for _ in range(3300)]
    text = " ".join(words)  # As long as a field of one part can be.

    def findings(pairs: list[tuple[str, str]]) -> str:
        return json.dumps(
            [{"detected_issue": "a", "path": "text", "current": a, "suggested": b} for a, b in pairs]
        )

    def prose(count: int) -> str:
        return " ".join(rng.choices(words, k=count))

    phrases = [" ".join(words[at : at + 3]) for at in range(3000)]
    replies = {
        "5 MB of `[1] `": "[1] " * 1_250_000,
        "`[1] ` up to the limit": "[1] " * (MAX_REPLY // 4 - 10),
        "24,000 numbers in a list": json.dumps([1] * 24_000),
        "240,000 escapes in a string": json.dumps(["\n" * 240_000]),
        "3,000 findings in one field": findings([(phrase, f"{phrase}x") for phrase in phrases]),
        "12 rewrites of the whole field": findings([(text, prose(3300)) for _ in range(12)]),
        "100 words, each replaced by 800": findings([(word, prose(800)) for word in words[:100]]),
    }
    for name, reply in replies.items():
        began = time.process_time()
        _review(f"{reply}\nTERMINATE", {"text": text})
        yield name, time.process_time() - began


def _review(reply: str, record: dict[str, str]) -> None:
    says_terminate(reply)
    with suppress(Unreadable):
        candidates = Candidates(record, Exclusions(kinds=TEXT_KINDS), ["agent"], Trail(), lambda: record)
        candidates.add("agent", candidates.verified("agent", read_items(reply).value))
        candidates.remove_excluded()
        for entry in candidates.entries():
            entry.brief()
        for finding in candidates.result():
            finding.to_json()
