"""Install the servers into the cache folder, once."""

import shutil
import sys
from ctypes.util import find_library
from importlib.metadata import distributions
from pathlib import Path

from portals.processes import SetupError, run

CKAN = "ckan==2.12.0"
PYCSW = "pycsw==2.6.2"
SOLR = "apache-solr=9.10"
MYSQL = "mysql-server=8"


def install(cache: Path, *, with_mysql: bool) -> None:
    if not find_library("magic"):
        raise SetupError("CKAN needs libmagic. Install it first: Debian and Ubuntu call it libmagic1.")
    steps = [("services", SOLR, _services), ("ckan", CKAN, _ckan), ("pycsw", PYCSW, _pycsw)]
    steps += [("mysql", MYSQL, _mysql)] if with_mysql else []
    for name, version, step in steps:
        marker = cache / name / "installed"
        if not marker.exists() or marker.read_text() != version:
            print(f"Installing {version} into {marker.parent}.", file=sys.stderr)
            shutil.rmtree(marker.parent, ignore_errors=True)
            step(marker.parent)
            marker.write_text(version)


def site_packages(venv: Path) -> Path:
    return next(venv.glob("lib/python3.*/site-packages"))


def _services(prefix: Path) -> None:
    _conda(prefix, SOLR, "postgresql", "redis-server")


def _mysql(prefix: Path) -> None:
    _conda(prefix, MYSQL, "mysql-client=8")


def _conda(prefix: Path, *packages: str) -> None:
    conda = next(filter(shutil.which, ["micromamba", "mamba", "conda"]), None)
    if not conda:
        raise SetupError("The databases come from conda-forge. Install micromamba, mamba or conda first.")
    channel = ["--override-channels", "--channel", "conda-forge"]
    run(conda, "create", "--quiet", "--yes", "--prefix", prefix, *channel, *packages)


def _ckan(venv: Path) -> None:
    run(sys.executable, "-m", "venv", venv)
    run(venv / "bin/pip", "install", CKAN, "gunicorn")
    # These are the pins of ckan[requirements], but with the psycopg2 that needs no compiler.
    [ckan] = distributions(name="ckan", path=[str(site_packages(venv))])
    pins = [line.partition(";")[0] for line in ckan.requires or [] if 'extra == "requirements"' in line]
    run(venv / "bin/pip", "install", *(pin.replace("psycopg2==", "psycopg2-binary==") for pin in pins))


def _pycsw(venv: Path) -> None:
    run(sys.executable, "-m", "venv", venv)
    # pycsw 2.6 needs an old SQLAlchemy, and does not declare it.
    run(venv / "bin/pip", "install", PYCSW, "sqlalchemy<1.4", "setuptools<80", "gunicorn")
