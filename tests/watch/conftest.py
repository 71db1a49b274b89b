import pytest

from mail import Mailbox


@pytest.fixture
def mailbox(clean_environment, monkeypatch):
    box = Mailbox()
    for name in ("team", "north", "south"):
        monkeypatch.setenv(name.upper(), box.url(name))
    yield box
    box.close()
