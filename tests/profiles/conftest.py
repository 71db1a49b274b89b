import json

import pytest

from reviewfleet.checks.profiles.registry import load_profile
from reviewfleet.records.locations import Locator
from reviewfleet.records.reading import read_records
from reviewfleet.records.statements import Surroundings


@pytest.fixture(scope="session")
def profiles():
    return {}


@pytest.fixture
def hold(tmp_path, profiles):
    def hold(name, content, suffix="json", *, advice=False):
        """The findings as a worker makes them, by key path. Each has its `line`."""
        file = tmp_path / f"records.{suffix}"
        file.write_text(content if isinstance(content, str) else json.dumps(content, indent=1))
        profile = profiles.get(name) or profiles.setdefault(name, load_profile(name))
        found = {}
        for record in read_records([str(file)]):
            around = profile.surroundings(record)
            for each in profile.judge(record.data, around and Surroundings.from_json(around.to_json()))[
                advice
            ]:
                each.line = Locator(str(file)).locate(record.source, record.data, each.steps).line
                assert found.setdefault(each.path, each) is each, "two findings at one place"
        return found

    return hold
