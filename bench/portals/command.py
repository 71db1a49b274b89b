"""Run a real CKAN (with PostgreSQL, Solr and Redis) and a real pycsw on loopback, with throw-away data.

They are installed into .cache/portals, or the folder in REAL_SERVERS_CACHE. That needs libmagic, and one of
micromamba, mamba and conda. `start` prints the addresses and a CKAN token, and keeps them in servers.json there.

NADA is tried too if NADA_DIR names a folder that holds your own copy of it. A scratch copy of that folder is run on
MySQL and the system's PHP, which Debian packages as php8.2-cli, php8.2-mysql, php8.2-xml and php8.2-mbstring.
"""

import argparse
import json
import os
import shutil
import signal
import sys
import tempfile
from pathlib import Path

from portals import ckan_site, links_proof, nada_proof, nada_site, pycsw_site, watch_proof
from portals.install import install
from portals.processes import Processes, SetupError
from portals.proof import Failed, prove

DATASETS, RECORDS = 1500, 350


def main() -> int:
    parser = argparse.ArgumentParser(prog="real-servers", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("install", help="install the servers without starting them")
    starting = commands.add_parser("start", help="install if need be, then start the servers with fresh data")
    starting.add_argument(
        "--datasets", type=int, default=DATASETS, help="how many CKAN holds (default: 1500)"
    )
    starting.add_argument("--records", type=int, default=RECORDS, help="how many pycsw holds (default: 350)")
    commands.add_parser("stop", help="end the servers that start began, and delete their data")
    commands.add_parser("prove", help="start the servers, pull from them and push to them, and stop them")
    arguments = parser.parse_args()

    default = Path(__file__).resolve().parents[2] / ".cache/portals"
    cache = Path(os.environ.get("REAL_SERVERS_CACHE") or default).resolve()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that a cancelled start cleans up.
    try:
        if arguments.command == "stop":
            stop(cache)
        else:
            nada = nada_site.given()
            install(cache, with_mysql=bool(nada))
        if arguments.command == "start":
            print(start(cache, arguments.datasets, arguments.records, nada))
        if arguments.command == "prove":
            servers = json.loads(start(cache, DATASETS, RECORDS, nada))
            try:
                links_proof.prove(servers)
                prove(servers)
                watch_proof.prove(servers)
                if nada:
                    nada_proof.prove(servers)
            finally:
                stop(cache)
        if arguments.command in ("start", "prove") and not nada:
            print("NADA was NOT tried. Set NADA_DIR to a folder that holds it.", file=sys.stderr)
    except (SetupError, Failed) as error:
        print(error, file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def start(cache: Path, datasets: int, records: int, nada: Path | None) -> str:
    link = cache / "running"
    if link.is_symlink():
        raise SetupError("The servers were started already. Run `scripts/real-servers stop` first.")
    data = Path(tempfile.mkdtemp(prefix="real-servers-"))
    link.symlink_to(data)
    os.umask(0o077)  # The settings hold passwords.
    try:
        processes = Processes(data)
        csw = pycsw_site.start(cache, processes, records)
        ckan, token = ckan_site.start(cache, processes, datasets)
        servers = {
            "ckan": ckan,
            "ckan_token": token,
            "csw": csw,
            "oai": f"{csw}?mode=oaipmh",
            "logs": str(data),
        }
        servers |= nada_site.start(cache, processes, nada) if nada else {}
        text = json.dumps({"version": 1} | servers, indent=2)
        (cache / "servers.json").write_text(text + "\n")
    except BaseException:
        stop(cache)
        raise
    return text


def stop(cache: Path) -> None:
    link = cache / "running"
    if not link.is_symlink():
        print(f"No servers were started from {cache}.", file=sys.stderr)
        return
    data = link.readlink()
    if data.exists():
        Processes(data).stop_all()
        shutil.rmtree(data)
    (cache / "servers.json").unlink(missing_ok=True)
    link.unlink()
