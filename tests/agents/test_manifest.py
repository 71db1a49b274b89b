import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewfleet import InputError
from reviewfleet.agents.assets import Assets
from reviewfleet.agents.manifest import parse_manifest

AGENT = "agents_manifest:\n  - name: a\n    system_message: Look.\n"


def test_every_bundled_manifest_loads_without_warnings(caplog):
    assets = Assets()
    assert {"checks.yml", "default_agents_manifest.yml", "typo_agent_manifest.yml"} < set(assets.names())
    for name in assets.names():
        assert assets.load(name).exclusions or name == "strict.yml"
    assert not caplog.records


@pytest.mark.parametrize(
    "entry", ["{name: b}", "{system_message: Hello}", "{name: b, system_message: ' '}", "b"]
)
def test_an_incomplete_entry_is_skipped_with_a_warning(entry, caplog):
    manifest = parse_manifest(f"{AGENT}  - {entry}\n", "team.yml")
    assert [agent.name for agent in manifest.agents] == ["a"]
    assert "team.yml, line 4: skipped" in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "team.yml: a manifest is a mapping"),
        ("agents_manifest: [\n", "line 2: not valid YAML"),
        ("agents_manifest: []", "no usable agent"),
        (AGENT + "    role: boss\n", "line 4: agents_manifest.0.role"),
        (AGENT + "    role: filter\n", "nothing in this team finds anything"),
        (AGENT + "    handoffs: [b]\n", "line 4: unknown agent 'b'"),
        (AGENT + "  - {name: a, system_message: Again}\n", "line 4: two agents are named"),
        (AGENT + "checks: [speling]\n", "did you mean 'spelling'"),
        (AGENT + "exclusions: {kinds: [colour]}\n", "line 4"),
        (AGENT + "    name: b\n", "line 4: the key 'name' is given twice"),
        (AGENT + "x: !!python/object/apply:os.getpid []\n", "not valid YAML"),
        ("a: &a [*a]", "more than the limit"),
    ],
)
def test_a_broken_manifest_is_refused_with_its_line(text, message):
    with pytest.raises(InputError, match=message):
        parse_manifest(text, "team.yml")


@given(
    st.lists(
        st.sampled_from([*AGENT.splitlines(), "  - 1", "checks: 3", "    tools: a", "? [x]", ": {", "\0"])
    )
)
def test_any_text_is_a_manifest_or_a_clear_error(lines):
    try:
        assert parse_manifest("\n".join(lines), "team.yml").agents
    except InputError as error:
        assert str(error).startswith("team.yml")


def test_a_name_cannot_escape_the_folder(tmp_path):
    (folder := tmp_path / "assets").mkdir()
    (tmp_path / "secret.yml").write_text(AGENT)
    (folder / "link.yml").symlink_to(tmp_path / "secret.yml")
    for name in ("../secret.yml", str(tmp_path / "secret.yml"), "link.yml"):
        with pytest.raises(InputError, match="outside the manifests folder"):
            Assets(folder).load(name)
