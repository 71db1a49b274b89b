import csv

import pytest

from reviewfleet.curation.sheets import read_sheet
from reviewfleet.errors import InputError


@pytest.mark.parametrize(
    ("confidence", "fix", "why"),
    [
        ("sure", "guess", "is a guess"),
        ("sure", "unknown", "no fix is known"),
        ("possible", "exact", "only possible"),
    ],
)
def test_accepting_everywhere_what_needs_confirming_is_refused_with_the_reason(
    tmp_path, confidence, fix, why
):
    row = {
        "path": "notes",
        "confidence": confidence,
        "fix": fix,
        "decision": "Accept everywhere",
        "about": "{}",
    }
    with (sheet := tmp_path / "sheet.csv").open("w", newline="") as file:
        csv.writer(file).writerows([row, row.values()])
    with pytest.raises(
        InputError, match=f"line 2: .*{why}, so it can't be accepted everywhere; write accept"
    ):
        read_sheet(sheet)
