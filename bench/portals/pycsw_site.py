"""Start pycsw with the made-up records in it."""

from pathlib import Path

from portals import samples
from portals.processes import Processes, SetupError, fetch, free_port, run

CONFIG = """\
[server]
home = {data}
url = {url}
maxrecords = 100
profiles = apiso

[manager]
transactions = false

[metadata:main]
identification_title = Made-up catalogue
identification_keywords = test
identification_keywords_type = theme
contact_email = catalogue@example.org

[repository]
database = {database}
table = records

[metadata:inspire]
enabled = false
"""

LOAD = """\
import sys
from pycsw.core import admin, config
database, folder = sys.argv[1:]
admin.setup_db(database, "records", folder)
admin.load_records(config.StaticContext(), database, "records", folder)
"""


def start(cache: Path, processes: Processes, count: int) -> str:
    """Return pycsw's address."""
    data, address = processes.data, f"127.0.0.1:{free_port()}"
    url, database = f"http://{address}/csw", f"sqlite:///{data}/pycsw.db"
    (data / "iso").mkdir()
    for number, record in enumerate(samples.iso_records(count)):
        (data / f"iso/{number:05}.xml").write_text(record, encoding="utf-8")
    run(cache / "pycsw/bin/python", "-c", LOAD, database, data / "iso")
    (data / "pycsw.cfg").write_text(CONFIG.format(data=data, url=url, database=database))
    options = ["--bind", address, "--no-control-socket", "--chdir", data]
    env = {"PYCSW_CONFIG": str(data / "pycsw.cfg")}
    processes.start("pycsw", cache / "pycsw/bin/gunicorn", *options, "pycsw.wsgi", env=env)
    hits = f"{url}?service=CSW&version=2.0.2&request=GetRecords&typeNames=csw:Record&elementSetName=brief"
    processes.wait("pycsw", lambda: fetch(hits))
    # Its loader logs a record that it can't read, and goes on.
    if f'numberOfRecordsMatched="{count}"'.encode() not in (reply := fetch(hits)):
        raise SetupError(f"pycsw does not hold all {count} records: {reply[-500:]!r}")
    return url
