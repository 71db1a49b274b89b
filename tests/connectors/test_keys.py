"""A portal's key goes only to the host that the user tied it to."""

import signal
from pathlib import Path

import pytest
from httpx2 import URL

from connectors.pulling import run
from portals import KEY, Ckan, Csw, Dataverse, Editor, Nada, Oai
from reviewfleet.cli import pull as pull_command
from reviewfleet.cli import push as push_command
from reviewfleet.connectors.session import key_for
from reviewfleet.errors import InputError, PortalError

EVERY = [Ckan, Nada, Editor, Dataverse, Oai, Csw]


def saw_key(portal):
    return any(KEY in f"{request.headers}{request.query}" for request in portal.requests)


@pytest.mark.parametrize(
    ("host", "address", "is_sent"),
    [
        ("", "https://data.example.org", False),
        ("", "http://127.0.0.1:5000", False),
        ("data.example.org", "https://data.example.org/portal", True),
        ("data.example.org", "https://data.example.org:8443", True),
        (" Data.Example.org/ ", "https://DATA.example.org", True),
        ("data.example.org", "http://data.example.org", False),
        ("data.example.org", "https://data.example.org.example.net", False),
        ("example.org", "https://data.example.org", False),
        ("data.example.org:443", "https://data.example.org", True),
        ("data.example.org:443", "https://data.example.org:8443", False),
        ("data.example.org:8443", "https://data.example.org", False),
        ("data.example.org:80", "http://data.example.org", False),
        ("https://data.example.org/api/3/", "https://data.example.org", True),
        ("ckan+https://data.example.org", "https://data.example.org", True),
        ("https://data.example.org", "https://data.example.org:8443", False),
        ("https://data.example.org", "http://data.example.org", False),
        ("HTTP://data.example.org", "http://data.example.org", True),
        ("http://data.example.org", "https://data.example.org", True),
        ("http://data.example.org", "http://data.example.org:8080", False),
        ("données.example.org", "https://xn--donnes-eva.example.org", True),
        ("localhost", "http://localhost:5000", True),
        ("[::1]:5000", "http://[::1]:5000", True),
        ("127.0.0.1:5000", "http://127.0.0.1:5001", False),
        ("https://127.0.0.1:5000", "http://127.0.0.1:5000", False),
    ],
)
def test_the_host_its_port_and_its_scheme_decide(monkeypatch, host, address, is_sent):
    monkeypatch.setenv("CKAN_API_KEY", KEY)
    monkeypatch.setenv("CKAN_API_HOST", host)
    key = key_for("ckan", URL(address))
    assert (key.value, key.is_withheld) == ((KEY, False) if is_sent else ("", True))
    assert KEY not in repr(key)
    if not is_sent:  # The advice works as it is written.
        monkeypatch.setenv("CKAN_API_HOST", key.advice.partition("CKAN_API_HOST=")[2].partition(",")[0])
        assert key_for("ckan", URL(address)).value == KEY


@pytest.mark.parametrize(
    "host",
    ["a.example.org, b.example.org", "*.example.org", "ftp://x", "https://", "x:y", f"https://u:{KEY}@x"],
)
def test_a_setting_that_is_no_host_is_refused_and_not_repeated(monkeypatch, host):
    monkeypatch.setenv("CKAN_API_KEY", KEY)
    monkeypatch.setenv("CKAN_API_HOST", host)
    with pytest.raises(InputError, match="CKAN_API_HOST must be one host") as caught:
        key_for("ckan", URL("https://x"))
    assert KEY not in str(caught.value)


@pytest.mark.parametrize("kind", EVERY)
def test_a_public_pull_needs_no_key_and_a_closed_one_says_what_to_set(serve, monkeypatch, kind):
    portal, variable = serve(kind, 2), f"{kind.kind.upper()}_API_HOST"
    monkeypatch.delenv(variable)
    assert run(portal).written == 2
    for reply in [(401, ""), (403, {"status": False}), (200, "<html><p>Log in</p></html>")]:
        portal.hook = lambda request, reply=reply: None if request.headers[kind.key_header] == KEY else reply
        with pytest.raises(PortalError, match=f"set {variable}={portal.url}"):
            run(portal)
    assert not saw_key(portal)
    monkeypatch.setenv(variable, f"{portal.url}/")
    assert run(portal).written == 2


def test_another_server_cannot_borrow_the_key_by_redirecting_to_its_host(serve, monkeypatch):
    named, tied = serve(Editor), serve(Editor, 2)
    monkeypatch.setenv("EDITOR_API_HOST", tied.url)
    named.hook = lambda request: (
        302,
        "",
        {"Location": str(URL(tied.url + request.path, params=request.query))},
    )
    assert run(named).written == 2 and not saw_key(named) and not saw_key(tied)


def test_a_key_for_loopback_does_not_pass_through_a_proxy(serve, monkeypatch):
    portal, proxy = serve(Ckan, 2), serve(Ckan, 2)
    monkeypatch.setenv("http_proxy", proxy.url)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    assert run(portal).written == 2 and saw_key(portal) and not proxy.requests


def test_the_commands_say_that_a_key_is_held_back(serve, monkeypatch, capsys):
    portal = serve(Ckan, 2)
    monkeypatch.setenv("CKAN_API_HOST", "data.example.org")
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    pull_command.pull(portal.address, Path("all.jsonl"))
    assert f"CKAN_API_HOST={portal.url}" in capsys.readouterr().err and not saw_key(portal)
    with pytest.raises(InputError, match=f"needs its key.*CKAN_API_HOST={portal.url}"):
        push_command.push(portal.address, yes=True, undo=Path("one.receipt"))
