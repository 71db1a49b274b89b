"""Which credential is sent, and what a user is told when one is missing."""

import sys
import threading

import pytest

from reviewfleet.config import ModelConfig
from reviewfleet.errors import ConfigError, Fault, ModelError
from reviewfleet.models.credentials import ModelUrl
from reviewfleet.models.providers import Credentials, build_model
from rig import free_port
from scripted import Failure

VARIABLES = {
    "openai": ("OPENAI_API_KEY", "OPENAI_BASE_URL"),
    "azure": ("AZURE_OPENAI_API_KEY", "AZURE_OPENAI_ENDPOINT"),
    "anthropic": ("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"),
    "ollama": ("OLLAMA_API_KEY", "OLLAMA_HOST"),
}


async def test_key_and_url_come_from_the_usual_variables(provider, server, connect, prompt, monkeypatch):
    key_variable, url_variable = VARIABLES[provider]
    monkeypatch.setenv(key_variable, "from-the-environment\n")
    monkeypatch.setenv(url_variable, server.url.removeprefix("http://" if provider == "ollama" else ""))
    await connect(provider, None, base_url=None).complete(prompt)
    assert server.requests[0].key == "from-the-environment"


async def test_each_model_uses_its_own_key_and_account(provider, server, connect, prompt, monkeypatch):
    monkeypatch.setenv(VARIABLES[provider][0], "ambient")
    monkeypatch.setenv("AZURE_OPENAI_AD_TOKEN", "ambient")
    one, two, same = (connect(provider, Credentials(api_key=key)) for key in ("one", "two", "one"))
    await one.complete(prompt)
    await two.complete(prompt)
    assert [request.key for request in server.requests] == ["one", "two"]
    assert not any("ambient" in str(request.headers) for request in server.requests)
    assert one.fingerprint == two.fingerprint == one.config.fingerprint
    assert one.account == same.account != two.account


@pytest.mark.parametrize("provider", ["openai", "anthropic", "ollama"])
async def test_a_providers_key_goes_to_no_other_server_unless_it_is_named(
    provider, server, connect, prompt, monkeypatch
):
    key_variable, url_variable = VARIABLES[provider]
    monkeypatch.setattr("reviewfleet.config.is_loopback", lambda _: False)  # It stands for a remote one.
    monkeypatch.setenv(key_variable, "ambient")
    server.script = lambda request: "[]" if request.key == "ambient" else Failure(401, "Who are you?")
    with pytest.raises(ModelError, match="api_key_env"):
        await connect(provider, None).complete(prompt)
    assert "ambient" not in str(server.requests[0].headers)
    assert (await connect(provider, None, api_key_env=key_variable).complete(prompt)).text == "[]"
    monkeypatch.setenv(url_variable, server.url)
    assert (await connect(provider, None).complete(prompt)).text == "[]"


@pytest.mark.parametrize("provider", ["openai", "anthropic", "ollama"])
async def test_a_server_of_ones_own_needs_no_key(provider, connect, prompt):
    assert (await connect(provider, None).complete(prompt)).text == "[]"


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"provider": "openai"}, "OPENAI_API_KEY"),
        ({"provider": "anthropic"}, "ANTHROPIC_API_KEY"),
        ({"provider": "azure"}, "AZURE_OPENAI_ENDPOINT"),
        (
            {"provider": "azure", "base_url": "http://127.0.0.1"},
            "AZURE_OPENAI_API_KEY or AZURE_OPENAI_AD_TOKEN",
        ),
        (
            {"provider": "azure", "base_url": "http://127.0.0.1", "token_provider": "no.such:f"},
            "token_provider",
        ),
        ({"provider": "ollama", "api_key_env": "UNSET_TEAM_KEY"}, "UNSET_TEAM_KEY"),
        ({"provider": "openai", "base_url": "localhost:8000"}, "OPENAI_BASE_URL"),
        ({"provider": "openai", "base_url": "http://localhost:port"}, "base_url"),
    ],
)
def test_what_is_missing_is_named(server, settings, named):
    with pytest.raises(ConfigError, match=named):
        build_model(ModelConfig(model="small", **settings))


async def test_a_missing_sdk_names_its_extra(connect, monkeypatch):
    monkeypatch.setitem(sys.modules, "anthropic", None)
    monkeypatch.delitem(sys.modules, "reviewfleet.models.endpoints.anthropic", raising=False)
    with pytest.raises(ConfigError, match=r'pip install "reviewfleet\[anthropic\]"'):
        connect("anthropic")


@pytest.mark.parametrize(
    ("host", "url"),
    [
        ("box", "http://box:11434"),
        (":8080", "http://127.0.0.1:8080"),
        ("[::1]/ollama/", "http://[::1]:11434/ollama"),
        ("box:80", "http://box:80"),
        ("https://box", "https://box"),
    ],
)
def test_ollamas_host_is_read_as_ollama_reads_it(host, url):
    assert ModelUrl.of(ModelConfig(provider="ollama", model="small", base_url=host)).url == url


async def test_a_key_that_fits_no_header_is_refused_unseen(connect):
    with pytest.raises(ConfigError, match="ASCII") as caught:
        connect("openai", Credentials(api_key="hidden\nkey"))
    assert "hidden" not in str(caught.value)


def test_credentials_do_not_print():
    assert "hidden" not in repr(Credentials(api_key="hidden", token="hidden"))


async def test_secrets_in_the_url_are_sent_but_never_shown(provider, server, connect, prompt):
    server.script = lambda request: Failure(401, f"{request.path} {request.headers['authorization']} hunter2")
    url = server.url.replace("//", "//me:hunter2@") + "?code=open-sesame"
    with pytest.raises(ModelError) as caught:
        await connect(provider, base_url=url).complete(prompt)
    [request] = server.requests
    assert request.headers.getall("authorization") == ["Basic bWU6aHVudGVyMg=="]
    assert "code=open-sesame" in request.path
    assert not any(secret in str(caught.value) for secret in ("hunter2", "open-sesame", "bWU6"))


async def test_azure_is_asked_for_its_deployment_and_version(server, connect, prompt, key):
    await connect("azure", deployment="blue", api_version="2025-01-01").complete(prompt)
    await connect("azure").complete(prompt)
    assert [request.path for request in server.requests] == [
        "/openai/deployments/blue/chat/completions?api-version=2025-01-01",
        "/openai/deployments/small/chat/completions?api-version=2024-10-21",
    ]
    assert server.requests[0].headers["api-key"] == key


@pytest.mark.parametrize("ending", ["/openai/v1", "/openai/v1/"])
async def test_azures_v1_url_is_used_as_it_is(server, connect, prompt, ending):
    for credentials in (
        Credentials(api_key="a"),
        Credentials(token="b"),
        Credentials(token_provider=lambda: "c"),
    ):
        await connect("azure", credentials, base_url=server.url + ending, deployment="blue").complete(prompt)
    assert [(request.path, request.model, request.key) for request in server.requests] == [
        ("/openai/v1/chat/completions", "blue", key) for key in "abc"
    ]


async def test_azure_takes_a_token_passed_in_or_configured(server, connect, prompt, monkeypatch):
    monkeypatch.setenv("AZURE_OPENAI_AD_TOKEN", "ambient")
    await connect("azure", Credentials(token="given")).complete(prompt)
    await connect("azure", None).complete(prompt)
    await connect("azure", None, token_provider="sys:getdefaultencoding").complete(prompt)
    sent = [request.headers["authorization"] for request in server.requests]
    assert sent == ["Bearer given", "Bearer ambient", "Bearer utf-8"]


@pytest.mark.parametrize("kind", ["sync", "async", "returns an awaitable"])
async def test_azure_asks_its_token_provider_each_time(server, connect, prompt, kind):
    tokens = iter(["first", "second"])

    def blocking():
        assert threading.current_thread() is not threading.main_thread()
        return next(tokens)

    async def waiting():
        return next(tokens)

    provide = {"sync": blocking, "async": waiting}.get(kind, lambda: waiting())
    model = connect("azure", Credentials(token_provider=provide))
    await model.complete(prompt)
    server.script = lambda request: Failure(401, f"{request.key} expired")
    with pytest.raises(ModelError, match=r"\*\*\* expired.*token provider"):
        await model.complete(prompt)
    assert [request.key for request in server.requests] == ["first", "second"]


@pytest.mark.parametrize(("kind", "fault"), [(RuntimeError, Fault.SETUP), (ConnectionError, Fault.OUTAGE)])
async def test_a_failing_token_provider_is_named(connect, prompt, kind, fault):
    def provide():
        raise kind("run az login")

    with pytest.raises(ModelError, match=r"token provider.*az login") as caught:
        await connect("azure", Credentials(token_provider=provide)).complete(prompt)
    assert caught.value.fault is fault


async def test_the_sdks_own_settings_still_reach_the_server(server, connect, prompt, monkeypatch):
    monkeypatch.setenv("OPENAI_ORG_ID", "harbour")
    await connect("openai").complete(prompt)
    await connect("anthropic").complete(prompt)
    assert server.requests[0].headers["OpenAI-Organization"] == "harbour"
    assert server.requests[1].headers["anthropic-version"]


async def test_a_call_goes_through_the_proxy_that_the_environment_names(
    provider, server, connect, prompt, monkeypatch
):
    monkeypatch.setenv("http_proxy", server.url)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    behind = f"127.0.0.1:{free_port()}"
    await connect(provider, base_url=f"http://{behind}").complete(prompt)
    assert server.requests[0].headers["Host"] == behind
