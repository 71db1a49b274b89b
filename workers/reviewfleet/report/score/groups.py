"""The score of several records: a publisher's, or the whole catalogue's. All points are means over the records."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, NamedTuple

from reviewfleet.curation.history import Scoring
from reviewfleet.findings.causes import Cause, causes_of
from reviewfleet.report.score.method import (
    DIMENSIONS,
    FULL,
    INDICATORS,
    SCORING,
    Indicator,
    Status,
    rating_of,
)
from reviewfleet.report.score.scored import Loss, Scored

NO_PUBLISHER, NO_DATASETS = "(no publisher)", "(not datasets)"


class Cost(NamedTuple):
    cause: Cause[Scored]
    points: float

    @property
    def advice(self) -> str:
        return next((each.advice for _, each in self.cause.places if isinstance(each, Loss)), "")

    @property
    def fixes(self) -> int:
        return sum(each.fix == "exact" for _, each in self.cause.places)

    @property
    def publishers(self) -> list[tuple[str, int]]:
        return Counter(each.publisher or NO_PUBLISHER for each in self.cause.records).most_common()


@dataclass
class Group:
    name: str
    records: Sequence[Scored]

    @cached_property
    def datasets(self) -> list[Scored]:
        return [each for each in self.records if each.marks]

    @cached_property
    def counts(self) -> Counter[tuple[Indicator, Status]]:
        return Counter((each, mark.status) for record in self.datasets for each, mark in record.marks.items())

    def points(self, *statuses: Status, of: Sequence[Indicator] = INDICATORS) -> float:
        return self._mean(sum(each.points * self.counts[each, status] for each in of for status in statuses))

    def _mean(self, total: int) -> float:
        return total / (len(self.datasets) or 1)

    @cached_property
    def score(self) -> float:
        return self.points(*SCORING)

    @cached_property
    def out_of(self) -> int:
        """It depends only on whether the links were tried, so that any two catalogues can be compared."""
        return FULL - round(self.points(Status.NOT_MEASURED))

    @cached_property
    def after_fixes(self) -> float:
        return self._mean(sum(each.after_fixes for each in self.datasets))

    @property
    def at_most(self) -> float:
        """If all that is not known or not measured were earned."""
        return FULL - self.points(Status.LOST)

    @property
    def rating(self) -> str | None:
        """None if most of the points are not known, since it would then say more of the mapping than of the records."""
        is_rated = self.datasets and 2 * self.points(Status.NOT_KNOWN) <= self.out_of
        return rating_of(self.score) if is_rated else None

    @property
    def verdict(self) -> str:
        if not self.rating:
            return "Not rated"
        if self.rating == rating_of(self.at_most):
            return self.rating
        return "Bad, as far as measured" if self.rating == "Bad" else f"At least {self.rating}"

    @cached_property
    def causes(self) -> list[Cost]:
        """Those that cost the most points come first, and those that cost none follow in their usual order."""
        causes = causes_of((record, each) for record in self.records for each in record.findings)
        totals = (sum(each.points for _, each in cause.places if isinstance(each, Loss)) for cause in causes)
        return sorted(map(Cost, causes, map(self._mean, totals)), key=lambda each: -each.points)

    @property
    def costs(self) -> list[Cost]:
        return [each for each in self.causes if each.points]

    @property
    def fixes(self) -> int:
        return sum(each.fixes for each in self.causes)

    @property
    def not_known(self) -> list[Indicator]:
        return [each for each in INDICATORS if self.counts[each, Status.NOT_KNOWN]]

    @cached_property
    def publishers(self) -> list["Group"]:
        """Those that cost the catalogue the most points come first. Every record is in one."""
        members = defaultdict[tuple[bool, str], list[Scored]](list)
        for each in self.records:
            members[not each.marks, (each.publisher or NO_PUBLISHER) if each.marks else NO_DATASETS].append(
                each
            )
        groups = (Group(name, records) for (_, name), records in members.items())
        return sorted(groups, key=lambda each: (-self.lost_to(each), each.name))

    def lost_to(self, part: "Group") -> float:
        """The points that some of its records take off its score."""
        return part.points(Status.LOST) * len(part.datasets) / (len(self.datasets) or 1)

    def each_record(self) -> list["Group"]:
        """The lowest score comes first."""
        ranked = sorted(self.records, key=lambda each: (not each.marks, each.score))
        return [Group(each.record.label, [each]) for each in ranked]

    def scoring(self) -> Scoring:
        return Scoring(
            when=datetime.now(UTC),
            records=len(self.datasets),
            score=round(self.score, 1),
            out_of=self.out_of,
            publishers={each.name: round(each.score, 1) for each in self.publishers if each.datasets},
        )

    def to_json(self) -> dict[str, Any]:
        if not self.datasets:
            return {"name": self.name, "records": len(self.records), "score": None}
        return {
            "name": self.name,
            "records": len(self.records),
            "score": round(self.score, 1),
            "out_of": self.out_of,
            "rating": self.rating,
            "after_fixes": round(self.after_fixes, 1),
            **{status.value: round(self.points(status), 1) for status in Status if status != Status.EARNED},
            "dimensions": {name: round(self.points(*SCORING, of=own), 1) for name, own in DIMENSIONS.items()},
            "causes": [
                {
                    "cause": each.cause.title,
                    "points": round(each.points, 2),
                    "records": len(each.cause.records),
                    "fixes": each.fixes,
                    "advice": each.advice,
                }
                for each in self.costs
            ],
        }
