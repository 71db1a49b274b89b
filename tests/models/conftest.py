import os

import pytest
from autogen_core.models import SystemMessage, UserMessage

from reviewfleet.config import ModelConfig
from reviewfleet.models.calls import Prompt
from reviewfleet.models.providers import Credentials, build_model
from scripted import ScriptedModel


@pytest.fixture(params=["openai", "azure", "anthropic", "ollama"])
def provider(request):
    return request.param


@pytest.fixture
def server(monkeypatch, tmp_path):
    """A scripted model, with the developer's own keys and URLs out of reach."""
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "AZURE_OPENAI_", "ANTHROPIC_", "OLLAMA_", "SSL_CERT_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path))  # Loading authorities is most of a client's cost.
    with ScriptedModel() as scripted:
        yield scripted


@pytest.fixture
def key():
    return "c0ffee-5ecret-0123456789"


@pytest.fixture
async def connect(server, key):
    """Builds models that talk to `server`, and closes them afterwards."""
    models = []
    usual = Credentials(api_key=key)

    def build(provider="openai", credentials=usual, model="small", **settings):
        settings.setdefault("base_url", server.openai_url if provider == "openai" else server.url)
        models.append(build_model(ModelConfig(provider=provider, model=model, **settings), credentials))
        return models[-1]

    yield build
    for model in models:
        await model.close()


@pytest.fixture
def prompt():
    return Prompt(
        [SystemMessage(content=" Review {it}.\n"), UserMessage(content="Côte d’Ivoire", source="user")]
    )
