"""Start CKAN with the made-up datasets in it."""

import hashlib
import json
import secrets
import shutil
import sys
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from portals import samples, services
from portals.install import CKAN, SOLR
from portals.processes import Processes, SetupError, fetch, free_port, open_url, run

CONFIG = """\
[app:main]
use = egg:ckan
SECRET_KEY = {secret}
sqlalchemy.url = {postgres}
solr_url = {solr}
ckan.redis.url = {redis}
ckan.site_url = {url}
ckan.site_id = default
ckan.plugins =
ckan.storage_path = {data}/storage
ckan.search.solr_commit = {commit}

[loggers]
keys = root
[handlers]
keys = console
[formatters]
keys =
[logger_root]
level = WARNING
handlers = console
[handler_console]
class = StreamHandler
args = (sys.stderr,)
"""

APPLICATION = """\
import os
from ckan.cli import load_config
from ckan.config.middleware import make_app
application = make_app(load_config(os.environ["CKAN_INI"]))
"""


def call(url: str, token: str, action: str, arguments: dict[str, Any]) -> Any:
    """Call an action of CKAN's API, and return its result."""
    headers = {"Authorization": token, "Content-Type": "application/json"}
    request = urllib.request.Request(f"{url}/api/3/action/{action}", json.dumps(arguments).encode(), headers)
    try:
        with open_url(request, timeout=120) as reply:
            return json.load(reply)["result"]
    except urllib.error.HTTPError as error:
        raise SetupError(f"CKAN answered {action} with {error.code}: {error.read()[:500]!r}") from error


def start(cache: Path, processes: Processes, count: int) -> tuple[str, str]:
    """Return CKAN's address and a sysadmin's token. The first load is saved, and later runs start from a copy."""
    data, programs = processes.data, services.postgres_programs(cache)
    datasets = samples.datasets(count)
    key = json.dumps([CKAN, SOLR, str(programs), samples.ORGANISATIONS, datasets])
    saved = cache / f"loaded-{hashlib.sha256(key.encode()).hexdigest()[:12]}"
    loaded = saved.exists()
    if loaded:
        shutil.copytree(saved / "index", data / services.SOLR_INDEX)
    solr = services.start_solr(cache, processes)
    postgres = services.start_postgres(cache, processes)
    redis = services.start_redis(cache, processes)
    (data / "storage").mkdir()
    (data / "ckan_application.py").write_text(APPLICATION)
    settings = {
        "secret": secrets.token_hex(32),
        "postgres": postgres,
        "solr": solr,
        "redis": redis,
        "data": data,
    }

    def configure(name: str, commit: bool) -> str:
        url = f"http://127.0.0.1:{free_port()}"
        (data / f"{name}.ini").write_text(CONFIG.format(url=url, commit=commit, **settings))
        return url

    url = configure("ckan", commit=True)
    ckan = [cache / "ckan/bin/ckan", "--config", data / "ckan.ini"]
    if loaded:
        run(programs / "pg_restore", "--dbname", postgres, saved / "database")
    services.wait_for_solr(processes, solr)
    if not loaded:
        run(*ckan, "db", "init")
    # CKAN makes a sysadmin that is named after the site.
    token = run(*ckan, "user", "token", "add", "--quiet", "default", "curation").split()[-1]
    if not loaded:
        print(f"Loading {count:,} datasets into CKAN. Later runs reuse them.", file=sys.stderr)
        # A second CKAN does the loading, because it is far quicker without a Solr commit for each dataset.
        loader = configure("loader", commit=False)
        _serve(cache, processes, "loader", loader)
        _load(loader, token, datasets)
        processes.stop("loader")
        fetch(f"{solr}/update?optimize=true")
        _save(programs, postgres, data, saved)
    _serve(cache, processes, "ckan", url)
    found = call(url, token, "package_search", {"rows": 0, "include_private": True})["count"]
    if found != count:
        raise SetupError(f"CKAN finds {found} datasets, not {count}. Delete {saved} and start again.")
    return url, token


def _serve(cache: Path, processes: Processes, name: str, url: str) -> None:
    options = ["--bind", url.removeprefix("http://"), "--workers=2", "--timeout=120", "--no-control-socket"]
    gunicorn = [cache / "ckan/bin/gunicorn", *options, "--chdir", processes.data, "ckan_application"]
    processes.start(name, *gunicorn, env={"CKAN_INI": str(processes.data / f"{name}.ini")})
    processes.wait(name, lambda: fetch(f"{url}/api/3/action/status_show"))


def _load(url: str, token: str, datasets: list[dict[str, Any]]) -> None:
    for name, title in samples.ORGANISATIONS.items():
        call(url, token, "organization_create", {"name": name, "title": title})
    # Two requests that both bring a new tag would each create it, so those go one at a time.
    known: set[str] = set()
    rest = []
    for dataset in datasets:
        tags = {tag["name"] for tag in dataset["tags"]}
        if tags <= known:
            rest.append(dataset)
        else:
            call(url, token, "package_create", dataset)
            known |= tags
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda dataset: call(url, token, "package_create", dataset), rest))


def _save(programs: Path, postgres: str, data: Path, saved: Path) -> None:
    partial = saved.with_suffix(".partial")
    shutil.rmtree(partial, ignore_errors=True)
    shutil.copytree(data / services.SOLR_INDEX, partial / "index")
    run(programs / "pg_dump", "--format=custom", "--file", partial / "database", "--dbname", postgres)
    partial.rename(saved)
