"""What the portals stand on: PostgreSQL, Solr and Redis for CKAN, and MySQL for NADA."""

import os
import pwd
import secrets
import shutil
import socket
from pathlib import Path
from typing import Any

from portals.install import site_packages
from portals.processes import Processes, SetupError, fetch, free_port, run

SOLR_INDEX = "solr/ckan/data/index"


def postgres_programs(cache: Path) -> Path:
    """Prefer the system's, because root runs them as nobody, who may be unable to reach the cache."""
    system = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    return system[-1].parent if system else cache / "services/bin"


def start_postgres(cache: Path, processes: Processes) -> str:
    programs, home, port = postgres_programs(cache), processes.data / "postgres", free_port()
    home.mkdir()
    password = secrets.token_hex(16)
    (home / "password").write_text(password)
    account: dict[str, Any] = {}
    if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
        nobody = pwd.getpwnam("nobody")
        account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        processes.data.chmod(0o711)
        for path in (home, home / "password"):
            os.chown(path, nobody.pw_uid, nobody.pw_gid)
    options = [
        "--username=ckan",
        "--auth=scram-sha-256",
        "--pwfile=password",
        "--encoding=UTF8",
        "--locale=C",
    ]
    try:
        run(programs / "initdb", "--no-sync", *options, "data", cwd=home, **account)
    except PermissionError as error:
        raise SetupError(
            f"The user nobody can't run {programs}/initdb. Set REAL_SERVERS_CACHE to a folder that all users can read."
        ) from error
    settings = ["-h", "127.0.0.1", "-p", port, "-k", "", "-c", "fsync=off"]
    processes.start("postgres", programs / "postgres", "-D", home / "data", *settings, **account)
    url = f"postgresql://ckan:{password}@127.0.0.1:{port}/postgres"
    processes.wait("postgres", lambda: run(programs / "pg_isready", "--dbname", url))
    return url


def start_mysql(cache: Path, processes: Processes) -> tuple[int, str]:
    """Return its port and root's password. It has one empty database, `nada`."""
    home, port, password = processes.data / "mysql", free_port(), secrets.token_hex(16)
    first = processes.data / "mysql.sql"
    first.write_text(f"ALTER USER root@localhost IDENTIFIED BY '{password}';\nCREATE DATABASE nada;\n")
    server = [cache / "mysql/bin/mysqld", "--no-defaults", f"--datadir={home}", "--skip-log-bin"]
    server += ["--user=root"] if os.geteuid() == 0 else []
    run(*server, "--initialize-insecure", f"--init-file={first}")
    settings = ["--bind-address=127.0.0.1", f"--port={port}", f"--socket={home}/socket", "--mysqlx=OFF"]
    processes.start("mysql", *server, *settings, "--innodb-flush-log-at-trx-commit=0")
    processes.wait("mysql", lambda: socket.create_connection(("127.0.0.1", port)).close())
    return port, password


def start_redis(cache: Path, processes: Processes) -> str:
    port = free_port()
    settings = ["--bind", "127.0.0.1", "--port", port, "--save", "", "--set-proc-title", "no"]
    processes.start("redis", cache / "services/bin/redis-server", "--dir", processes.data, *settings)
    processes.wait("redis", lambda: socket.create_connection(("127.0.0.1", port)).close())
    return f"redis://127.0.0.1:{port}/0"


def start_solr(cache: Path, processes: Processes) -> str:
    """Start Solr with CKAN's own schema. It is slow, so this leaves the waiting to the caller."""
    solr, home, port = cache / "services/libexec/apache-solr", processes.data / "solr", free_port()
    shutil.copytree(solr / "server/solr/configsets/_default/conf", home / "ckan/conf")
    schema = site_packages(cache / "ckan") / "ckan/config/solr/schema.xml"
    shutil.copyfile(schema, home / "ckan/conf/managed-schema.xml")
    (home / "ckan/core.properties").write_text("name=ckan\n")
    env = {
        "SOLR_JAVA_HOME": str(cache / "services/lib/jvm"),
        "SOLR_JETTY_HOST": "127.0.0.1",
        "SOLR_PORT": str(port),
        "STOP_PORT": str(free_port()),
        "SOLR_LOGS_DIR": str(home / "logs"),
        "SOLR_PID_DIR": str(home),
        "SOLR_SECURITY_MANAGER_ENABLED": "false",  # Java 24 removed it.
        "SOLR_OPTS": "-XX:TieredStopAtLevel=1",  # A short run gains nothing from the slower compiler.
    }
    as_root = ["--force"] if os.geteuid() == 0 else []
    processes.start("solr", solr / "bin/solr", "start", "-f", "--solr-home", home, *as_root, env=env)
    return f"http://127.0.0.1:{port}/solr/ckan"


def wait_for_solr(processes: Processes, url: str) -> None:
    processes.wait("solr", lambda: fetch(f"{url}/select?q=*:*&rows=0"))
