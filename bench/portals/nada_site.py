"""Start a scratch copy of the user's own NADA folder, with an empty database, and put made-up studies in it."""

import hashlib
import json
import os
import secrets
import shutil
from pathlib import Path
from typing import Any

import httpx2

from portals import nada_samples, services
from portals.processes import Processes, SetupError, fetch, free_port, run

SCHEMA = "install/schema.mysql.sql"
EXTENSIONS = {"mysqli", "xml", "mbstring"}
# What an installation has stored is left behind, so the copy can't touch or show it.
STORED = ("datafiles", "files", "imports", "logs", "cache", "userdata", ".git")

DATABASE = """\
<?php
$active_group = 'default';
$query_builder = true;
$db['default'] = ['dbdriver' => 'mysqli', 'hostname' => '127.0.0.1', 'port' => {port}, 'database' => 'nada',
    'username' => 'root', 'password' => '{password}', 'char_set' => 'utf8', 'dbcollat' => 'utf8_general_ci',
    'stricton' => false, 'db_debug' => false];
"""
# Whatever the folder's own settings say, the copy uses no search server and no folder outside itself.
SETTINGS = """\
<?php
$config = array_merge($config, ['search_provider' => 'db', 'enable_ssl' => false, 'proxy_ssl' => false,
    'sess_driver' => 'files', 'sess_save_path' => FCPATH . 'files', 'log_path' => FCPATH . 'logs/',
    'cache_path' => FCPATH . 'cache/', 'maintenance_mode' => 0]);
"""
ACCOUNT = """\
INSERT INTO users (id, ip_address, username, password, email, created_on, last_login, active)
    VALUES (1, '127.0.0.1', 'curator', '!', 'curator@example.org', 0, 0, 1);
INSERT INTO meta (user_id, first_name, last_name) VALUES (1, 'A', 'Curator');
INSERT INTO user_roles (user_id, role_id) VALUES (1, 1);
INSERT INTO api_keys (api_key, level, date_created, user_id, is_private_key) VALUES ('{key}', 0, 0, 1, 0);
INSERT INTO configurations (name, value) VALUES ('app_installed', '1');
INSERT INTO repositories (repositoryid, title, url, organization, country, status, changed, ispublished)
    VALUES ('health', 'Health', '', '', '', 1, 0, 1), ('towns', 'Towns', '', '', '', 1, 0, 1);
"""
# PHP reads the tables, since a study's metadata is stored in its own serial form.
DUMP = """\
require 'application/config/production/database.php';
$at = $db['default'];
$link = new mysqli($at['hostname'], $at['username'], $at['password'], $at['database'], $at['port']);
foreach ($link->query('SHOW TABLES')->fetch_all() as [$name]) {
    $tables[$name] = $link->query("SELECT * FROM `$name`")->fetch_all(MYSQLI_ASSOC);
}
foreach ($tables['surveys'] as &$row) {
    $row['metadata'] = unserialize(base64_decode($row['metadata']), ['allowed_classes' => false]);
}
echo json_encode($tables, JSON_THROW_ON_ERROR | JSON_INVALID_UTF8_SUBSTITUTE);
"""

# Studies that any update would harm.
MINTED, RENAMED, WITH_FILE = "survey-minted", "survey-renamed", "geospatial-file"


def given() -> Path | None:
    if not (name := os.environ.get("NADA_DIR")):
        return None
    folder = Path(name).resolve()
    for needed in (SCHEMA, "vendor/autoload.php"):
        if not (folder / needed).is_file():
            raise SetupError(f"NADA_DIR must hold a NADA that is ready to run, but {folder} has no {needed}.")
    if not shutil.which("php") or EXTENSIONS - set(run("php", "-m").split()):
        raise SetupError(f"NADA needs PHP, with the extensions {', '.join(sorted(EXTENSIONS))}. See --help.")
    return folder


def start(cache: Path, processes: Processes, source: Path) -> dict[str, str]:
    site, key = processes.data / "nada", secrets.token_hex(16)
    shutil.copytree(source, site, ignore=lambda folder, _: STORED if Path(folder) == source else ())
    settings = site / "application/config/production"
    shutil.rmtree(settings, ignore_errors=True)
    for folder in (settings, *(site / name for name in STORED[:-1])):
        folder.mkdir()
    port, password = services.start_mysql(cache, processes)
    (settings / "database.php").write_text(DATABASE.format(port=port, password=password))
    (settings / "config.php").write_text(SETTINGS)
    login = processes.data / "mysql.cnf"
    login.write_text(f"[client]\nhost=127.0.0.1\nport={port}\nuser=root\npassword={password}\n")
    client = [cache / "mysql/bin/mysql", f"--defaults-file={login}", "--init-command=SET sql_mode=''", "nada"]
    # The schema has a statement that is only for upgrades, and fails on an empty database.
    run(*client, "--force", input=(site / SCHEMA).read_text(encoding="utf-8"))
    run(*client, input=ACCOUNT.format(key=key))
    address = f"127.0.0.1:{free_port()}"
    processes.start("nada", "php", "-d", "allow_url_fopen=0", "-S", address, "-t", site)
    servers = {"nada": f"http://{address}/index.php", "nada_key": key, "nada_folder": str(site)}
    processes.wait("nada", lambda: fetch(f"{servers['nada']}/api/catalog/search"))
    _load(servers)
    return servers


def post(servers: dict[str, str], path: str, **content: Any) -> Any:
    url, headers = f"{servers['nada']}/api/{path}", {"X-API-KEY": servers["nada_key"]}
    reply = httpx2.post(url, headers=headers, timeout=120, trust_env=False, **content)
    if not reply.is_success:
        raise SetupError(f"NADA answered {path} with {reply.status_code}: {reply.text[:500]}")
    return reply.json()


def stored(servers: dict[str, str]) -> dict[str, list[dict[str, Any]]]:
    """Every row of every table, and a digest of each uploaded file."""
    site = Path(servers["nada_folder"])
    files = [
        {"name": str(path.relative_to(site)), "digest": hashlib.sha256(path.read_bytes()).hexdigest()}
        for path in sorted((site / "datafiles").rglob("*"))
        if path.is_file()
    ]
    return dict(json.loads(run("php", "-r", DUMP, cwd=site)), uploads=files)


def _load(servers: dict[str, str]) -> None:
    for kind in nada_samples.TYPES:
        for idno in (f"{kind}-public", f"{kind}-hidden"):
            _add(servers, kind, idno, nada_samples.study(kind, idno))
    codebook = {"file": ("codebook.xml", nada_samples.CODEBOOK.encode())}
    post(servers, "datasets/import/survey", data={"repositoryid": "health", "published": "1"}, files=codebook)
    cited = nada_samples.study("survey", "survey-cited")
    cited["study_desc"]["title_statement"]["identifiers"] = [{"type": "DOI", "identifier": nada_samples.DOI}]
    _add(servers, "survey", "survey-cited", cited)
    linked = nada_samples.study("geospatial", "geospatial-linked")
    online = [{"dctype": "web", "title": "Map", "filename": "https://example.org/map"}]
    linked["description"]["distributionInfo"] = {"transferOptions": {"onLine": online}}
    _add(servers, "geospatial", "geospatial-linked", linked)

    for kind, idno in (("survey", MINTED), ("survey", "survey-first-name"), ("geospatial", WITH_FILE)):
        _add(servers, kind, idno, nada_samples.study(kind, idno))
    post(servers, f"datasets/doi/{MINTED}", json={"doi": f"{nada_samples.DOI}-2"})
    post(servers, "datasets/replace_idno", json={"old_idno": "survey-first-name", "new_idno": RENAMED})
    post(servers, f"datasets/datafiles/{WITH_FILE}", json={"file_id": "F9", "file_name": "readings"})


def _add(servers: dict[str, str], kind: str, idno: str, study: dict[str, Any]) -> None:
    """With what a curator adds afterwards: resources, an access policy, collections, an alias and a tag."""
    post(servers, f"datasets/create/{kind}", json=study | {"repositoryid": "health"})
    resource = {"dctype": "doc/rep", "title": "Report", "subtitle": "Part one", "subjects": "Towns"}
    post(servers, f"datasets/{idno}/resources", data=resource, files={"file": ("report 1.txt", b"A report.")})
    link = resource | {"title": "Site", "filename": "https://example.org/report"}
    post(servers, f"datasets/{idno}/resources", json=link)
    options = {
        "access_policy": "remote",
        "data_remote_url": "https://example.org/data",
        "data_classification": "public",
        "link_study": "https://example.org/study",
        "thumbnail": "cover.png",
        "linked_collections": ["towns"],
        "aliases": [f"{idno}-alias"],
        "tags": ["added later"],
    }
    post(servers, f"datasets/options/{idno}", json=options)
