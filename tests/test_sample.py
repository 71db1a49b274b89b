"""Drawing a sample, and forecasting from it."""

import random

import pytest

from reviewfleet.records.record import as_record
from reviewfleet.store.views import Usage
from reviewfleet.submission.sample import Forecast, draw, forecast_findings, forecast_records, forecast_usage
from team import record


def test_a_larger_sample_includes_a_smaller_one_whatever_the_order():
    records = [as_record(record(number)) for number in range(200)]
    small, large = ({each.label for each in draw(records, size)} for size in (20, 50))
    assert len(small) == 20 and small < large
    assert {each.label for each in draw(records[::-1], 20)} == small
    assert 5 <= sum(each.label in small for each in records[:100]) <= 15
    assert draw(records, 1000) == records


def test_identical_records_are_drawn_one_by_one():
    records = [as_record(record(number % 2)) for number in range(200)]
    assert 10 <= sum(each.label == "REC-0" for each in draw(records, 40)) <= 30


@pytest.mark.parametrize(("share", "size"), [(0.03, 100), (0.3, 30), (0.3, 400), (0.9, 50)])
def test_the_intervals_hold_the_truth(share, size):
    chance = random.Random(1)
    counts = [chance.choice([1, 1, 1, 2, 2, 5]) * (chance.random() < share) for _ in range(500)]
    samples = [chance.sample(counts, size) for _ in range(300)]
    for forecast, truth in ((forecast_records, sum(map(bool, counts))), (forecast_findings, sum(counts))):
        forecasts = [forecast(sample, 500) for sample in samples]
        assert all(each.low <= each.likely <= each.high for each in forecasts)
        assert sum(each.low <= truth <= each.high for each in forecasts) >= 0.9 * 300


def test_a_sample_of_everything_leaves_no_doubt_and_a_clean_one_leaves_some():
    assert forecast_records([0, 3, 1], 3) == Forecast(2, 2, 2)
    assert forecast_findings([0, 3, 1], 3) == Forecast(4, 4, 4)
    assert forecast_records([0] * 20, 1000) == Forecast(0, 0, 161)


def test_the_estimate_is_corrected_by_what_the_sample_cost():
    spent, expected = Usage(10, 3000, 400, 1000, 10, 900), Usage(10, 2000, 100, 0, 10, 300)
    wanted = Usage(50, 8000, 1000, 0, 50, 1500)
    assert forecast_usage(spent, expected, wanted) == Usage(50, 12_000, 4000, 4000, 50, 4500)
    assert forecast_usage(Usage(10, 3000, 400, 0, 9, 900), expected, wanted).to_json()["cost"] is None
