import shutil
from pathlib import Path

import pytest

RELEASES = sorted(path for path in Path(__file__).with_name("releases").iterdir() if path.is_dir())


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def release(request, tmp_path):
    """The test's folder, with what `scripts/record-release` kept of one release. Never edit a recording."""
    return shutil.copytree(request.param, tmp_path, dirs_exist_ok=True)
