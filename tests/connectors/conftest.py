import pytest

from portals import KEY
from reviewfleet.connectors import KINDS, session


@pytest.fixture
def serve(clean_environment, monkeypatch):
    """Starts a scripted portal, with its key in the environment."""
    monkeypatch.setattr(session, "FIRST_WAIT", 0.001)
    for kind in KINDS:
        monkeypatch.setenv(f"{kind.upper()}_API_KEY", KEY)
        monkeypatch.setenv(f"{kind.upper()}_API_HOST", "127.0.0.1")
    started = []

    def start(kind, records=10):
        started.append(kind(map(kind.record, range(records)) if isinstance(records, int) else records))
        return started[-1]

    yield start
    for portal in started:
        portal.close()
