import gc
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from forking import ForkServer
from reviewfleet import MetadataReviewerClient
from rig import RedisServer, Rig
from scripted import ScriptedModel
from team import play

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

# One key each, however many jobs there have been. Anything else must expire once work has finished.
PERMANENT_KEYS = {
    "rf:batches",
    "rf:expiries",
    "rf:interrupts",
    "rf:owners",
    "rf:totals",
    "rf:restart",
}
_SETTINGS = ("REVIEWFLEET_", "OPENAI_", "AZURE_OPENAI_", "ANTHROPIC_", "OLLAMA_", "OTEL_")


def pytest_addoption(parser):
    parser.addoption("--plain-processes", action="store_true", help="Start every command afresh; fork none.")


def pytest_collection_finish():
    gc.freeze()  # The SDKs are imported by now, and every full collection would go through them.
    gc.set_threshold(50_000, 20, 50)


@pytest.fixture(scope="session", autouse=True)
def no_authorities(tmp_path_factory):
    """Each model client would load the system's certificates, which costs more than a review does."""
    with pytest.MonkeyPatch.context() as patch:
        if not os.environ.get("REVIEWFLEET_LIVE_MODEL"):
            patch.delenv("SSL_CERT_FILE", raising=False)
            patch.setenv("SSL_CERT_DIR", str(tmp_path_factory.mktemp("authorities")))
        yield


@pytest.fixture(scope="session")
def corpus():
    folder = Path(__file__).parents[2] / "shared" / "corpus"
    if not folder.is_dir():
        pytest.skip("the corpus of real records is not beside this clone (../shared/corpus)")
    return folder


@pytest.fixture
def clean_environment(monkeypatch, tmp_path):
    """No test may reach the developer's own fleet, state or keys."""
    for name in list(os.environ):
        if name.startswith(_SETTINGS):
            monkeypatch.delenv(name)
    monkeypatch.setenv("REVIEWFLEET_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def redis_server(tmp_path_factory, clean_environment, monkeypatch):
    server = RedisServer(tmp_path_factory.mktemp("redis"), "--appendonly", "yes")
    monkeypatch.setenv("REVIEWFLEET_REDIS_URL", server.url)
    yield server
    try:
        keys = set(server.client.scan_iter("rf:*", count=10_000))
        if not any(key.startswith("rf:open:") for key in keys):
            keys, lifetimes = sorted(keys - PERMANENT_KEYS), server.client.pipeline(transaction=False)
            for key in keys:
                lifetimes.ttl(key)
            leaked = [key for key, ttl in zip(keys, lifetimes.execute(), strict=True) if ttl == -1]
            assert not leaked, "finished work left keys that never expire"
    finally:
        server.kill()


@pytest.fixture
def model(clean_environment, monkeypatch):
    with ScriptedModel(play) as scripted:
        monkeypatch.setenv("OPENAI_BASE_URL", scripted.openai_url)
        monkeypatch.setenv("OPENAI_API_KEY", "sk-test-0123456789")
        yield scripted


@pytest.fixture(scope="session")
def fork_server():
    server = ForkServer.start() if sys.platform == "linux" else None
    yield server
    if server:
        server.close()


@pytest.fixture
def popen(request, fork_server):
    """How this test's commands and workers start."""
    is_plain = request.config.getoption("plain_processes") or request.node.get_closest_marker(
        "plain_processes"
    )
    return fork_server.Popen if fork_server and not is_plain else subprocess.Popen


@pytest.fixture
def local(tmp_path, model, popen):
    """A laptop: no fleet, and no model unless one is named."""
    rig = Rig(tmp_path, popen)
    yield rig
    rig.close()


@pytest.fixture
def fleet(tmp_path, redis_server, model, popen):
    """An operator's Redis, whose workers have the scripted model."""
    rig = Rig(tmp_path, popen, REVIEWFLEET_MODEL="openai:scripted")
    yield rig
    rig.close()


@pytest.fixture
def new_client(fleet):
    """Makes clients that hold the scripted model, and read manifests and configuration from the test's folder."""
    clients = []

    def make(name="scripted", key="sk-test-0123456789", **options):
        clients.append(MetadataReviewerClient.from_openai(name, key, fleet.folder, **options))
        return clients[-1]

    yield make
    for client in clients:
        client.close()


@pytest.fixture
def review(new_client, fleet):
    """Reviews one record to its end, and returns the job."""

    def run(metadata, manifest=None, **options):
        if isinstance(manifest, dict):
            manifest = Path(fleet.write("team.yml", manifest)).name
        job = new_client().submit(metadata, manifest, **{"fresh": True} | options)
        try:
            assert job.wait_sync(60) is not None
        except RuntimeError:
            assert job.error
        return job

    return run
