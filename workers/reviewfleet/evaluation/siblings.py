"""Cases in the packs that they would have in their catalogue."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from reviewfleet.agents.spec import Spec
from reviewfleet.evaluation.cases import Case
from reviewfleet.records.record import UNTITLED, Record, as_record
from reviewfleet.store.profile import Profile
from reviewfleet.submission.packing import Packing, plan_packing


def in_packs(
    cases: Sequence[Case],
    catalogue: Sequence[Record],
    spec: Spec,
    profile: Profile,
    *,
    corrected: bool = True,
) -> tuple[list[Record], Packing]:
    """Each case's two records in turn, then their siblings.

    No pack holds two versions of one record, since one could show the other's fix.
    """
    versions = 2 if corrected else 1
    records = [record for case in cases for record in case.records()[:versions]]
    stood = [as_record(case.record) for case in cases]
    labels = {record.label for record in stood}
    others = [record for record in catalogue if record.label not in labels]
    rounds: defaultdict[int, list[int]] = defaultdict(list)
    seen = Counter[str]()
    for number, record in enumerate(stood):
        rounds[seen[record.label] if record.label != UNTITLED else 0].append(number)
        seen[record.label] += 1
    packing = Packing()
    for numbers in rounds.values():
        together = [*(stood[number] for number in numbers), *others]
        for pack in plan_packing(spec, together, profile, twins=False).packs:
            for version in range(versions) if min(pack) < len(numbers) else ():
                packing.packs.append([])
                for at in pack:
                    packing.packs[-1].append(
                        numbers[at] * versions + version if at < len(numbers) else len(records)
                    )
                    records += [] if at < len(numbers) else [together[at]]
    return records, packing
