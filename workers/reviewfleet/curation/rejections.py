"""The marks of what a decisions file of format 1 rejects. It names records by label, and findings whole."""

from collections import defaultdict
from collections.abc import Sequence

from reviewfleet.curation.decisions import Decision
from reviewfleet.records.digests import record_mark
from reviewfleet.records.labels import record_name
from reviewfleet.records.record import Record


def rejected_marks(decisions: list[Decision], records: Sequence[Record]) -> tuple[set[str], list[Decision]]:
    """The marks, and the rejections that fit several records."""
    from reviewfleet.store.migrations.files_marks import marks  # `check` must not import Redis.

    # A record that is labelled by its title has a new label once a fix to that title is applied.
    renamed = {
        each.record: str(each.new_value)
        for each in decisions
        if each.decision == "accept" and each.current == each.record and not each.needs_value
    }
    by_label, by_content = defaultdict(list), defaultdict(list)
    for record in records if decisions else ():
        by_label[record_name(record.label)].append(record)
        by_content[record_mark(record.data)].append(record)
    found, vague = set[str](), []
    for each in (each for each in decisions if each.decision == "reject"):
        same = by_content.get(each.source.content or "", []) if each.source else []
        fits = (
            same or by_label.get(record_name(each.record)) or by_label.get(renamed.get(each.record, ""), [])
        )
        if len(same) > 1 and each.source:
            fits = [one for one in same if one.source and one.source.line == each.source.line] or same
        if len(fits) == 1:
            found |= marks(fits[0].key, each.path, each.current, each.suggested, each.rule)
        elif fits:
            vague.append(each)
    return found, vague
