"""A program written against a release keeps working: all that the release offered is still offered."""

import inspect
import json
import pkgutil
import re
from urllib.request import urlopen

import pytest

from release import keys_of, options_in, routes_of, shape
from reviewfleet import MetadataReviewerClient
from reviewfleet.config import Config
from reviewfleet.review.assets import Assets
from reviewfleet.review.manifest import Manifest
from reviewfleet.review.spec import PRESETS
from rig import until
from team import record
from teamgate import Policy


@pytest.fixture
def surface(release):
    return json.loads((release / "surface.json").read_text())


def check_call(path, old, function):
    """Each way to call the old signature reaches the same parameters, and leaves the same defaults."""
    new, parameters = inspect.signature(function), old["parameters"]
    named = [each for each in parameters if not each["kind"].startswith("VAR")]
    positional = [each["name"] for each in named if each["kind"] != "KEYWORD_ONLY"]
    assert list(new.parameters)[: len(positional)] == positional, path
    new.bind_partial(*positional)
    new.bind(**{each["name"]: None for each in named})
    new.bind(**{each["name"]: None for each in named if each["required"]})
    for each in parameters:
        if each["kind"].startswith("VAR"):
            assert each["kind"] in {now.kind.name for now in new.parameters.values()}, path
        elif "default" in each:
            assert new.parameters[each["name"]].default == each["default"], (path, each["name"])
    assert inspect.iscoroutinefunction(function) == old["async"], path


def test_python_names_keep_their_places_signatures_and_bases(surface):
    for path, old in surface["names"].items():
        owner, _, member = path.rpartition(".")
        if ":" in owner and member in getattr(pkgutil.resolve_name(owner), "__dataclass_fields__", ()):
            continue
        thing = pkgutil.resolve_name(path)
        if "is" in old:
            assert thing is pkgutil.resolve_name(old["is"]), path
        if "value" in old:
            assert thing == old["value"], path
        if "parameters" in old:
            check_call(path, old, thing)
        for base in old.get("bases", ()):
            assert issubclass(thing, pkgutil.resolve_name(base)), (path, base)


def test_every_command_keeps_its_flags(surface, local):
    for command, flags in surface["commands"].items():
        ran = local.run(*command.split(), "--help")
        assert ran.code == 0 and not flags.items() - options_in(ran.out).items(), command


@pytest.mark.parametrize(
    ("name", "model"), [("configuration", Config), ("manifest", Manifest), ("policy", Policy)]
)
def test_every_key_and_choice_is_still_known(surface, name, model):
    assert not set(surface["keys"][name]) - set(keys_of(model.model_json_schema()))


def test_bundled_manifests_and_presets_keep_their_names(surface):
    assert not set(surface["manifests"]) - set(Assets().names())
    assert not set(surface["presets"]) - set(PRESETS)


def test_json_output_keeps_its_keys(surface, fleet):
    fleet.worker()
    assert fleet.run("breakers", "--hold", "flaky").code == 0  # So that there is a transition to print.
    for command, keys in surface["output"].items():
        assert not set(keys) - shape(fleet.run(*command.split(), "--format", "jsonl").lines), command


def test_http_keeps_its_routes_statuses_and_keys(surface, fleet):
    server = fleet.start("serve", "--port", "0")
    url = until(lambda: re.search(r"http://127\.0\.0\.1:\d+", server.stderr.readline()))[0]
    assert not set(surface["routes"]) - set(routes_of(json.load(urlopen(f"{url}/openapi.json"))))
    job = MetadataReviewerClient.connect().submit(record())
    for name, path in {"health": "/health", "jobs": f"/jobs/{job.job_id}"}.items():
        assert not set(surface["answers"][name]) - set(json.load(urlopen(url + path))), path
