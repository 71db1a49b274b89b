"""A program written against a release keeps working: all that the release offered is still offered."""

import inspect
import json
import pkgutil
import re
import shutil
from functools import reduce
from urllib.request import urlopen

import pytest

from release import choices_in, keys_of, options_in, recorded, routes_of, shape
from reviewfleet import MetadataReviewerClient
from reviewfleet.agents.assets import Assets
from reviewfleet.agents.manifest import Manifest
from reviewfleet.agents.spec import PRESETS
from reviewfleet.config import Config
from rig import until
from team import record
from teamgate import Policy


def merged(one, other):
    if isinstance(one, dict):
        return other | {key: merged(value, other.get(key, value)) for key, value in one.items()}
    return [*one, *(each for each in other if each not in one)] if isinstance(one, list) else one


SURFACES = {each.name: json.loads((each / "surface.json").read_text()) for each in recorded("surface.json")}


@pytest.fixture
def surface():
    """All that any release offered."""
    return reduce(merged, SURFACES.values())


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


@pytest.mark.parametrize("name", SURFACES)
def test_python_names_keep_their_places_signatures_and_bases(name):
    for path, old in SURFACES[name]["names"].items():
        path = path.replace(
            "reviewfleet.review.checks:", "reviewfleet.checks:"
        )  # The changelog's upgrade step.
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
        assert not set(surface["choices"].get(command, ())) - set(choices_in(ran.out)), command


@pytest.mark.parametrize(
    ("name", "model"), [("configuration", Config), ("manifest", Manifest), ("policy", Policy)]
)
def test_every_key_and_choice_is_still_known(surface, name, model):
    assert not set(surface["keys"][name]) - set(keys_of(model.model_json_schema()))


def test_bundled_manifests_and_presets_keep_their_names(surface):
    assert not set(surface["manifests"]) - set(Assets().names())
    assert not set(surface["presets"]) - set(PRESETS)


def test_rules_keep_their_names(surface, local):
    local.write("one.json", record())
    for rules, code in (([*surface["rules"], "no_such_rule"], 2), (surface["rules"], 0)):
        local.configure(rules=dict.fromkeys(rules, "on"))
        assert local.run("check", "one.json").code == code


def test_json_output_keeps_its_keys(surface, fleet):
    shutil.copytree(recorded("surface.json")[0], fleet.folder, dirs_exist_ok=True)
    fleet.worker()
    assert fleet.run("breakers", "--hold", "flaky").code == 0  # So that there is a transition to print.
    assert fleet.run("review", "catalogue.csv").code == 0  # So that findings are new or known.
    for command, keys in surface["output"].items():
        assert not set(keys) - shape(fleet.run(*command.split(), "--format", "jsonl").lines), command


def test_http_keeps_its_routes_statuses_and_keys(surface, fleet):
    server = fleet.start("serve", "--port", "0")
    url = until(lambda: re.search(r"http://127\.0\.0\.1:\d+", server.stderr.readline()))[0]
    assert not set(surface["routes"]) - set(routes_of(json.load(urlopen(f"{url}/openapi.json"))))
    job = MetadataReviewerClient.connect().submit(record())
    for name, path in {"health": "/health", "jobs": f"/jobs/{job.job_id}"}.items():
        assert not set(surface["answers"][name]) - set(json.load(urlopen(url + path))), path
