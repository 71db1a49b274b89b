"""How `review`, `check` and `score` add to a catalogue's history."""

from collections.abc import Container, Iterable, Sequence

from reviewfleet.agents.spec import Spec
from reviewfleet.catalogue.concepts import ConceptIndex
from reviewfleet.cli.console import say, warn
from reviewfleet.curation.fates import WORDS, Reviewed
from reviewfleet.curation.history import History
from reviewfleet.errors import InputError
from reviewfleet.findings.subjects import Found
from reviewfleet.links.answer import Answer
from reviewfleet.links.tally import Tally
from reviewfleet.records.record import Record
from reviewfleet.report.score.groups import Group
from reviewfleet.report.score.scored import score_record


def add_run(history: History, batch_id: str, reviewed: Sequence[Reviewed], left_out: Container[str]) -> None:
    """`left_out` are the marks of what is rejected or put off. A run of `check` has no `batch_id`."""
    try:
        run = history.add_run(batch_id, reviewed, left_out)
    except InputError as error:  # The review itself went well.
        return warn(f"This run is not in the catalogue's history: {error}")
    if len(history.runs) > 1:
        since = f"{history.runs[-2].when:%Y-%m-%d}"
        others = "".join(f"; {count:,} {WORDS[fate]}" for fate, count in run.unfixed.items())
        say(
            f"Since the run of {since}: {run.new:,} new, {run.open - run.new:,} known, {run.fixed:,} fixed{others}."
        )


def add_score(history: History, whole: Group) -> None:
    before = next((each for each in reversed(history.scores) if each.out_of == whole.out_of), None)
    try:
        history.add_score(now := whole.scoring())
    except InputError as error:
        return warn(f"This score is not in the catalogue's history: {error}")
    if before and before.score != now.score:
        say(
            f"The score is {now.score} of {now.out_of}: {now.score - before.score:+.1f} since {before.when:%Y-%m-%d}."
        )


def reviews_score(
    records: Sequence[Record],
    spec: Spec,
    concepts: ConceptIndex,
    answers: Iterable[Answer],
    found: Found,
) -> Group:
    """The `records` are all the catalogue's. Only its pages need what was `found`, so failed reviews don't change it."""
    by_address = {each.address: each for each in answers}
    tried = by_address if spec.links and not Tally.of(by_address.values()).our_faults else None
    return Group("", [score_record(each, concepts, tried, found.get(each.key, ())) for each in records])
