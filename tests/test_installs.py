"""The package works outside the checkout, with its manifests and scripts. `make installs` also tries an sdist and git."""

import shutil
import subprocess
import sys

import pytest

from rig import ROOT
from team import RESULT, record


def run(*command, **options):
    subprocess.run([*map(str, command)], check=True, capture_output=True, **options)


@pytest.fixture
def source(tmp_path):
    """The files as they are now, committed or not."""
    copy = tmp_path / "source"
    for folder in ("workers", "gate", "manifests"):
        shutil.copytree(ROOT / folder, copy / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, copy)
    return copy


def wheel(source):
    run(sys.executable, "-m", "build", "--no-isolation", "--wheel", source)
    return next((source / "dist").glob("*.whl"))


def install(package, site):
    options = ("--no-deps", "--no-build-isolation", "--no-compile", "--disable-pip-version-check")
    run(sys.executable, "-m", "pip", "install", *options, "--target", site, package)


def test_a_copy_from_a_wheel_reviews_with_the_bundled_manifests(local, source):
    site = local.folder / "site"
    install(wheel(source), site)
    shutil.rmtree(source)
    assert {path.name for path in site.iterdir() if "-" not in path.name} == {
        "bin",
        "reviewfleet",
        "teamgate",
    }

    env = {"PYTHONPATH": str(site)}
    where = "from reviewfleet.agents.assets import bundled_folder; print(bundled_folder())"
    assert local.run("-c", where, command=[sys.executable], env=env).out.strip() == str(
        site / "reviewfleet/manifests"
    )
    arguments = (
        "review",
        local.write("one.json", record()),
        "--model",
        "openai:scripted",
        "--format",
        "jsonl",
    )
    assert (
        local.run(*arguments, command=[site / "bin" / "reviewfleet"], env=env).lines[0]["findings"] == RESULT
    )
