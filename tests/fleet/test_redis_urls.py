"""Real workers and clients over TLS, with passwords, and through Sentinel."""

import subprocess
from contextlib import suppress
from urllib.parse import quote

import pytest
import redis
from celery import Celery
from kombu.exceptions import OperationalError

from reviewfleet import MetadataReviewerClient
from reviewfleet.errors import ReviewfleetError
from reviewfleet.fleet.celery.app import settings
from reviewfleet.store import Store
from reviewfleet.store.address import RedisAddress
from reviewfleet.store.local.server import find_server
from rig import free_port, until
from scripted import HANG
from team import RESULT, playing, record

PASSWORD = "p@ss/w:rd+;%,?"  # Each of these means something in a URL.
LOGIN = f":{quote(PASSWORD, safe='')}@"


@pytest.fixture
def serve(local):
    """Starts a Redis or a Sentinel from lines of configuration, and returns the process and a client."""

    def start(port, *lines, password=PASSWORD, flags=()):
        settings = ["bind 127.0.0.1", f"port {port}", f'requirepass "{password}"', f"dir {port}", *lines]
        path = local.write(f"{port}/redis.conf", "\n".join(settings) + "\n")
        process = local.start(path, *flags, command=[find_server()], stdout=subprocess.DEVNULL)
        client = redis.Redis("127.0.0.1", port, password=password, decode_responses=True, protocol=2)

        def answers():
            assert process.poll() is None, process.stderr.read()
            with suppress(redis.RedisError):
                return client.ping()

        until(answers)
        return process, client

    return start


@pytest.fixture
def join(local, monkeypatch):
    """Starts a worker on a URL, and returns it and a client."""
    clients = []

    def start(url):
        monkeypatch.setenv("REVIEWFLEET_REDIS_URL", url)
        local.env |= {"REVIEWFLEET_REDIS_URL": url, "REVIEWFLEET_MODEL": "openai:scripted"}
        worker = local.worker()
        clients.append(MetadataReviewerClient.connect())
        return worker, clients[-1]

    yield start
    for client in clients:
        client.close()


def certify(folder, name, *options):
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
    files = ["-subj", f"/CN={name}", "-keyout", f"{name}.key", "-out", f"{name}.pem"]
    subprocess.run([*command.split(), *files, *options], cwd=folder, check=True, capture_output=True)


@pytest.fixture
def serve_tls(local, serve):
    """Starts a Redis whose certificate a private authority made out to `subject`, and returns its URL."""
    folder = local.folder

    def start(subject="IP:127.0.0.1", mutual=False):
        certify(folder, "ca", "-addext", "keyUsage=keyCertSign")
        signed = ("-CA", "ca.pem", "-CAkey", "ca.key", "-addext", "basicConstraints=CA:FALSE")
        certify(folder, "server", *signed, "-addext", f"subjectAltName={subject}")
        certify(folder, "client", *signed)
        port = free_port()
        serve(
            free_port(),
            f"tls-port {port}",
            f"tls-cert-file {folder}/server.pem",
            f"tls-key-file {folder}/server.key",
            f"tls-ca-cert-file {folder}/ca.pem",
            f"tls-auth-clients {'yes' if mutual else 'no'}",
        )
        return f"rediss://{LOGIN}127.0.0.1:{port}/2"

    return start


def refusal(url):
    with pytest.raises(ReviewfleetError) as refused:
        Store(url)
    message = str(refused.value)
    assert PASSWORD not in message and LOGIN not in message
    return message


def test_a_review_over_tls_with_a_password_and_a_client_certificate(local, serve_tls, join):
    folder = local.folder
    options = f"ssl_ca_certs={folder}/ca.pem&ssl_certfile={folder}/client.pem&ssl_keyfile={folder}/client.key"
    url = f"{serve_tls(mutual=True)}?{options}"
    worker, client = join(url)
    assert client.submit(record()).wait_sync(30) == RESULT
    assert LOGIN not in worker.log.read_text()
    assert "refused the login" in refusal(url.replace(LOGIN, ":wrong@"))


def test_an_untrusted_certificate_is_refused(serve_tls):
    url = serve_tls()
    assert "certificate verify failed" in refusal(url)
    assert "ssl_ca_certs" in refusal(f"{url}?ssl_ca_certs=missing.pem")
    assert "unknown option" in refusal(f"{url}?ssl_cert_reqs=none")


def test_a_certificate_for_another_host_is_refused_by_the_store_and_the_broker(local, serve_tls):
    url = f"{serve_tls('DNS:other.invalid')}?ssl_ca_certs={local.folder}/ca.pem"
    assert "mismatch" in refusal(url)
    with (
        Celery(
            set_as_current=False, changes=settings(RedisAddress.parse(url), "queue")
        ).connection_for_read() as broker,
        pytest.raises(OperationalError, match="mismatch"),
    ):
        broker.ensure_connection(max_retries=0)


def test_a_worker_and_a_waiting_client_follow_a_sentinel_failover(local, model, serve, join):
    first, second, watching, absent = (free_port() for _ in range(4))
    master, old = serve(first, "repl-diskless-sync-delay 0")
    _, new = serve(second, f"replicaof 127.0.0.1 {first}", f'masterauth "{PASSWORD}"')
    until(lambda: new.info("replication")["master_link_status"] == "up")
    _, sentinel = serve(
        watching,
        f"sentinel monitor fleet 127.0.0.1 {first} 1",
        f'sentinel auth-pass fleet "{PASSWORD}"',
        "sentinel down-after-milliseconds fleet 1000",
        "sentinel failover-timeout fleet 3000",
        password="watch+word",
        flags=["--sentinel"],
    )
    # The first Sentinel in the URL is down.
    stopped, _ = serve(absent)
    stopped.kill()
    places = f"127.0.0.1:{absent},127.0.0.1:{watching}"
    url = f"sentinel://{LOGIN}{places}/1?master=fleet&sentinel_password=watch%2Bword"
    assert "'other'" in refusal(url.replace("=fleet", "=other"))

    local.configure(lease=2)
    model.script = playing(critic=(HANG,))
    worker, client = join(url)
    held = client.submit(record(1))
    until(lambda: len(model.requests) == 3)
    until(lambda: any(each["master-link-status"] == "ok" for each in sentinel.sentinel_slaves("fleet")))
    written = old.info("replication")["master_repl_offset"]
    until(lambda: new.info("replication")["slave_repl_offset"] >= written)
    master.kill()

    # Sent while there is no master.
    assert client.submit(record(2)).wait_sync(60) == RESULT
    assert new.info("replication")["role"] == "master"
    assert worker.poll() is None, worker.log.read_text()
    # The job that was running came across with its journal, for a worker that starts after the failover.
    worker.kill()
    local.worker()
    assert held.wait_sync(60) == RESULT
    assert held.usage["calls"] == 5
