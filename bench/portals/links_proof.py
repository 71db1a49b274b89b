"""Check links that lead to a real nginx, and to the real CKAN and pycsw."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from portals.processes import Processes, SetupError, fetch, free_port
from portals.proof import Failed

NGINX = """\
daemon off; master_process off; pid {data}/nginx.pid; error_log stderr;
events {{}}
http {{
  access_log {data}/access.log; client_body_temp_path {data}; proxy_temp_path {data}; fastcgi_temp_path {data};
  uwsgi_temp_path {data}; scgi_temp_path {data};
  types {{ text/html html; text/csv csv; application/pdf pdf; }}
  server {{
    listen 127.0.0.1:{port}; root {data}/site; gzip on; gzip_types *;
    location /old/ {{ rewrite ^/old/(.*)$ /data/$1 permanent; }}
    location /retired/ {{ return 302 /; }}
    location /soft/ {{ error_page 404 =200 /sorry.html; }}
    location /app/ {{ try_files $uri /index.html; }}
    location /staff/ {{ auth_basic staff; auth_basic_user_file {data}/users; }}
    location /down/ {{ proxy_pass http://127.0.0.1:{closed}; }}
  }}
}}
"""
FILES = {
    "index.html": "<html><title>Valley data</title><p>Welcome.",
    "sorry.html": "<html><title>Page not found</title><p>Sorry.",
    "robots.txt": "User-agent: *\nDisallow: /hidden/\n",
    "data/rain.csv": "station,rain_mm\n" + "Aber,812\n" * 100_000,
    "data/report.pdf": "%PDF-1.7\n",
}
Case = tuple[dict[str, Any], str]  # A resource, and the rules that must report it.


def prove(servers: dict[str, str]) -> None:
    if not (nginx := shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")):
        raise SetupError("The trial of links needs nginx, which Debian packages as nginx-light.")
    with tempfile.TemporaryDirectory() as name:
        data, port = Path(name), free_port()
        for path, text in FILES.items():
            (data / "site" / path).parent.mkdir(parents=True, exist_ok=True)
            (data / "site" / path).write_text(text)
        (data / "nginx.conf").write_text(NGINX.format(data=data, port=port, closed=free_port()))
        processes = Processes(data)
        try:
            processes.start("nginx", nginx, "-e", "stderr", "-c", data / "nginx.conf")
            processes.wait("nginx", lambda: fetch(f"http://127.0.0.1:{port}/"))
            _check(data, [*_of_nginx(f"http://127.0.0.1:{port}"), *_of_portals(servers)])
        finally:
            processes.stop_all()


def _of_nginx(site: str) -> list[Case]:
    rain = {"url": f"{site}/data/rain.csv", "format": "CSV"}
    return [
        (rain | {"size": len(FILES["data/rain.csv"]), "fields": ["station", "rain_mm"]}, ""),
        (rain | {"size": 12}, "wrong_size"),
        (rain | {"fields": ["station", "rainfall_mm"]}, "wrong_columns"),
        (rain | {"url": f"{site}/data/report.pdf"}, "wrong_format"),
        (rain | {"url": f"{site}/old/rain.csv"}, "moved_link"),
        (rain | {"url": f"{site}/app/rain.csv"}, "wrong_content"),
        *(({"url": f"{site}/{path}"}, "dead_link") for path in ("old/snow.csv", "retired/rain", "soft/rain")),
        *(({"url": f"{site}/{path}"}, "") for path in ("staff/rain", "hidden/rain", "data/", "app/rain")),
        ({"url": f"{site}/down/rain"}, "possible dead_link"),
    ]


def _of_portals(servers: dict[str, str]) -> list[Case]:
    # CKAN's robots.txt asks for ten seconds between requests, and closes its API. As `localhost`, it is our own.
    ckan, csw = servers["ckan"].rstrip("/").replace("127.0.0.1", "localhost"), servers["csw"]
    name = json.loads(fetch(f"{servers['ckan'].rstrip('/')}/api/3/action/package_list?limit=1"))["result"][0]
    return [
        ({"url": f"{ckan}/dataset/{name}"}, ""),
        ({"url": f"{ckan}/dataset/{name}", "format": "CSV"}, "wrong_content"),
        ({"url": f"{ckan}/dataset/no-such-dataset"}, "dead_link"),
        ({"url": f"{ckan}/dataset/{name}/resource/none/download/rain.csv"}, "dead_link"),
        ({"url": f"{ckan}/api/3/action/package_show?id={name}", "format": "JSON"}, ""),
        ({"url": f"{ckan}/api/3/action/package_show?id=none"}, "dead_link"),
        ({"url": f"{ckan}/dashboard/datasets"}, ""),
        ({"url": csw}, ""),
        ({"url": f"{csw}?service=CSW"}, ""),
        ({"url": f"{csw}?service=CSW&version=2.0.2&request=GetRecordById"}, ""),
        (
            {
                "url": f"{csw}?service=CSW&version=2.0.2&request=GetRecords&typeNames=none:Such&elementSetName=brief"
            },
            "dead_link",
        ),
    ]


def _check(folder: Path, cases: list[Case]) -> None:
    records = (
        {"title": f"Case {number}", "resources": [resource]} for number, (resource, _) in enumerate(cases)
    )
    (folder / "in.jsonl").write_text("".join(json.dumps(each) + "\n" for each in records))
    (folder / "reviewfleet.yml").write_text(
        'links: {allow: [127.0.0.0/8, "::1"], per_second: 10, own_hosts: [localhost]}'
    )
    command = [
        sys.executable,
        "-m",
        "reviewfleet",
        "check",
        "in.jsonl",
        "--links",
        "--possible",
        "--format",
        "jsonl",
    ]
    env = os.environ | {"REVIEWFLEET_HOME": str(folder / "home"), "no_proxy": "*"}
    ran = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    wrong = []
    for (resource, right), line in zip(cases, ran.stdout.splitlines(), strict=True):
        found = [
            each
            for each in json.loads(line)["findings"]
            if each["rule"].startswith(("dead", "moved", "wrong"))
        ]
        told = " ".join(f"{each['confidence']} {each['rule']}".removeprefix("sure ") for each in found)
        wrong += [f"{resource}: {told!r}, and not {right!r}"] * (told != right)
    if wrong:
        raise Failed("\n".join([*wrong, ran.stderr]))
    print(f"Links: all {len(cases)} to nginx, CKAN and pycsw got the right verdict.\n{ran.stderr}")
