import shutil

import pytest

from release import RELEASES, agent_names, answer, as_if_recorded_now, load, recorded


def pytest_generate_tests(metafunc):
    """A test runs on each recording that has the file which its module names as NEEDS."""
    if "release" in metafunc.fixturenames:
        folders = recorded(metafunc.module.NEEDS)
        assert folders, metafunc.module.NEEDS
        names = [folder.relative_to(RELEASES).parts[0] for folder in folders]
        metafunc.parametrize("release", folders, ids=names, indirect=True)


@pytest.fixture
def release(request, tmp_path):
    """The test's folder, with what `scripts/record-release` kept of one release. Never edit a recording."""
    return shutil.copytree(request.param, tmp_path, dirs_exist_ok=True)


@pytest.fixture
def stored(release, fleet, model, redis_server):
    """Redis as the release left it, and the model that it talked to."""
    stored = as_if_recorded_now(release / "stored.json")
    load(redis_server.client, stored["keys"])
    names = agent_names(spec["hash"]["body"] for key, spec in stored["keys"].items() if "rf:spec:" in key)

    def script(request):
        request.agent = names[request.system.strip()]
        return answer(request.agent, request)

    model.script = script
    return stored
