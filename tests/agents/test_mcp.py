"""An MCP server's tools, from a real server on stdio, behind the gate."""

import json
import sys
from pathlib import Path

import psutil
import pytest

from reviewfleet import ConfigError
from reviewfleet.config import Config, load_config
from reviewfleet.store.profile import Profile
from rig import until
from scripted import Reply
from team import RESULT, bare, events, record, speaker

TOOLS = ["owner", "list-variables", "die", "freeze"]
SERVER = {"command": sys.executable, "args": [str(Path(__file__).with_name("mcp_server.py"))], "tools": TOOLS}
ALLOW = {"default": "allow"}
OWNER = ("owner", {"domain": "example.org"})
ADA = "example.org belongs to Ada"
SECRET = "secret-0123456789"


def team(*tools):
    return {"agents_manifest": [bare("a")["agents_manifest"][0] | {"tools": list(tools or TOOLS)}]}


def calling(*calls):
    return lambda request: (
        Reply(tool_calls=calls) if speaker(request) == "a" and not request.tool_results else RESULT
    )


def logged(fleet, name):
    path = fleet.folder / name
    return path.read_text().splitlines() if path.exists() else []


def running(fleet):
    return [pid for pid in logged(fleet, "pids.txt") if psutil.pid_exists(int(pid))]


@pytest.fixture
def ask(fleet, model):
    """Has a client review a record with these calls, and returns the job and what the model was told."""

    def run(client, *calls):
        fleet.write("team.yml", team())
        model.script = calling(*calls)
        job = client.submit(record(), "team.yml", fresh=True)
        assert job.wait_sync(60) == RESULT
        return job, model.requests[-1].tool_results

    return run


def test_an_allowed_call_is_answered_and_a_denied_one_never_reaches_the_server(fleet, new_client, model, ask):
    rules = [
        {"effect": "deny", "tool": "owner", "when": {"domain": {"not_in": ["example.org"]}}},
        {"effect": "allow", "tool": ["owner", "erase"]},
    ]
    fleet.configure(mcp_servers={"owners": SERVER}, policy={"rules": rules})
    client = new_client()
    job, (allowed, *denied) = ask(client, OWNER, ("owner", {"domain": "x.org"}), ("erase", {}), ("die", {}))
    assert allowed == ADA and len(denied) == 3 and all("was denied" in each for each in denied)
    assert logged(fleet, "calls.txt") == ["owner example.org"]
    assert len(events(job, "verdict")) == 4 and ADA in json.dumps(job.trail)
    assert model.requests[0].tools == TOOLS
    offered = model.requests[0].body["tools"][0]["function"]
    assert offered["description"] == "Who owns a domain." and "brief" in str(offered["parameters"]["$defs"])

    jobs = [client.submit(record(number), "team.yml") for number in range(2, 7)]
    assert all(job.wait_sync(60) == RESULT for job in jobs)
    assert logged(fleet, "calls.txt") == ["owner example.org"] * 6

    _, (refused, allowed) = ask(client, ("owner", {"domain": "example.org", "detail": "all"}), OWNER)
    assert "validation error" in refused and allowed == ADA
    with pytest.raises(ConfigError, match="unknown tool 'erase'"):
        client.submit(record(), Path(fleet.write("other.yml", team("erase"))).name)
    assert len(logged(fleet, "pids.txt")) == 1
    client.close()
    assert not running(fleet)


def test_a_worker_passes_only_named_variables_keeps_their_values_and_stops_its_server(
    fleet, model, redis_server
):
    fleet.configure(mcp_servers={"owners": SERVER | {"env": ["OWNERS_TOKEN"]}}, policy=ALLOW)
    worker = fleet.worker(env={"OWNERS_TOKEN": SECRET})
    model.script = calling(("list-variables", {}))
    ran = fleet.run("review", fleet.write("r.json", record()), "--manifest", fleet.write("t.yml", team()))
    assert ran.code == 0, ran
    (variables,) = model.requests[-1].tool_results
    assert f"OWNERS_TOKEN:{len(SECRET)}" in variables and "OPENAI_API_KEY" not in variables
    worker.terminate()
    worker.wait(60)
    assert not running(fleet) and "Traceback" not in worker.log.read_text()
    written = b"".join(path.read_bytes() for path in redis_server._folder.rglob("*.aof"))
    assert b"list-variables" in written and SECRET.encode() not in written + worker.log.read_bytes()


def test_a_server_that_dies_gives_errors_until_it_can_be_started_again(fleet, new_client, ask):
    fleet.configure(mcp_servers={"owners": SERVER}, policy=ALLOW)
    client = new_client()
    _, (died, down) = ask(client, ("die", {"for_good": True}), OWNER)
    assert "Connection closed" in died and "mcp_servers.owners: can't start" in down
    (fleet.folder / "broken").unlink()
    assert ask(client, OWNER)[1] == [ADA]
    assert len(running(fleet)) == 1


def test_a_server_that_hangs_times_out_and_is_replaced(fleet, new_client, ask):
    fleet.configure(mcp_servers={"owners": SERVER}, policy=ALLOW, tool_timeout=1)
    client = new_client()
    assert "limit of 1 s" in ask(client, ("freeze", {}))[1][0]
    until(lambda: ask(client, OWNER)[1] == [ADA])
    assert running(fleet) == logged(fleet, "pids.txt")[-1:]


def test_closing_stops_a_server_that_hangs_in_a_call(fleet, new_client, model):
    fleet.configure(mcp_servers={"owners": SERVER}, policy=ALLOW)
    model.script = calling(("freeze", {}))
    client = new_client()
    client.submit(record(), Path(fleet.write("team.yml", team())).name)
    until(lambda: logged(fleet, "calls.txt"))
    client.close()
    assert not running(fleet)


def test_a_program_that_never_closes_its_client_exits_after_a_restart(fleet, model):
    fleet.configure(mcp_servers={"owners": SERVER}, policy=ALLOW)
    fleet.write("team.yml", team())
    model.script = calling(("die", {}), OWNER)
    program = (
        "from reviewfleet import MetadataReviewerClient\n"
        "client = MetadataReviewerClient.from_openai('scripted', 'key', '.')\n"
        f"client.submit({record()}, 'team.yml').wait_sync(60)"
    )
    assert fleet.run("-c", program, command=[sys.executable]).code == 0
    assert model.requests[-1].tool_results[1] == ADA and not running(fleet)


MISSPELT = {"rules": [{"effect": "deny", "tool": "owner", "when": {"domian": {"equals": "x"}}}]}
SILENT = {"command": "sh", "args": ["-c", "echo $$ > pids.txt; exec sleep 600"], "start_timeout": 0.5}


@pytest.mark.parametrize(
    ("server", "settings", "message"),
    [
        ({"command": "no-such-program"}, {}, "owners: can't start no-such-program: .*No such file"),
        ({"command": "false"}, {}, "owners: can't start false: "),
        (SILENT, {}, "owners: can't start sh: no answer within start_timeout"),
        ({"tools": ["ownr"]}, {}, "owners.tools: unknown tool 'ownr'.*owner"),
        ({}, {"policy": MISSPELT}, "rule 1: unknown argument 'domian'.*domain"),
        ({"env": ["OWNERS_TOKEN"]}, {}, "OWNERS_TOKEN is not set"),
        ({"env": {"OWNERS_TOKEN": SECRET}}, {}, "env"),
        ({"env": [f"OWNERS_TOKEN={SECRET}"]}, {}, "env"),
        ({"tools": ["find_text"]}, {}, "owners.tools.find_text: that name is taken by a built-in tool"),
        ({"tools": ["transfer_to_a"]}, {}, "taken by a handoff"),
        ({}, {"tools": {"owner": "os:getcwd"}}, "owners.tools.owner: that name is taken by tools.owner"),
        ({}, {"mcp_servers": {"a": SERVER, "b": SERVER}}, "b.tools.owner: .* by mcp_servers.a.tools.owner"),
    ],
)
def test_a_wrong_setting_is_refused_at_start_and_leaves_no_process(
    fleet, new_client, server, settings, message
):
    fleet.configure(**{"mcp_servers": {"owners": SERVER | server}} | settings)
    with pytest.raises(ConfigError, match=message) as refusal:
        new_client()
    assert SECRET not in str(refusal.value) and not running(fleet)


def test_a_command_says_why_its_worker_could_not_start_a_server(local):
    local.configure(mcp_servers={"owners": SERVER | {"command": "no-such-program"}})
    ran = local.run("review", local.write("r.json", record()), "--model", "openai:scripted")
    assert ran.code and "can't start no-such-program" in ran.err, ran


def test_a_missing_extra_is_named(fleet, new_client, monkeypatch):
    monkeypatch.delitem(sys.modules, "reviewfleet.agents.tools.mcp", raising=False)
    monkeypatch.setitem(sys.modules, "autogen_ext.tools.mcp", None)
    fleet.configure(mcp_servers={"owners": SERVER})
    with pytest.raises(ConfigError, match=r"pip install 'reviewfleet\[mcp\]'"):
        new_client()


def test_reuse_follows_a_servers_settings_and_the_local_queue_its_secrets_too(local, monkeypatch):
    def names(**changes):
        local.configure(mcp_servers={"owners": SERVER | {"env": ["OWNERS_TOKEN"]} | changes})
        return Profile.of(load_config()).equipment, load_config().fingerprint

    equipment, queue = names()
    assert {equipment, queue}.isdisjoint(names(args=["other.py"]))
    monkeypatch.setenv("OWNERS_TOKEN", SECRET)
    assert names()[0] == equipment and names()[1] != queue


def test_a_configuration_without_servers_keeps_its_released_queue_and_results():
    assert (Config().fingerprint, Profile.of(Config()).equipment) == (
        "35038f81ccdeec49",
        "ab40c5675e70e3f3f5b09098a707ff54",
    )
