import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewfleet.records.paths import format_path, leaves, parse_path, resolve, value_at

KEYS = st.text("ab0.[]\"'\\/$ \n", max_size=4) | st.text(max_size=4)
VALUES = st.recursive(
    st.none() | st.integers(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
)
RECORD = {
    "study": {"title": "T", "sources": [{"name": "N"}], "dc.title": "D", "a/b": 1, "owner": {"name": "O"}},
    "contact": {"name": "C"},
}


@given(st.lists(KEYS | st.integers(0, 999), max_size=5).map(tuple))
def test_a_path_reads_back_as_it_was_written(steps):
    assert parse_path(format_path(steps)) == steps


@given(st.dictionaries(KEYS, VALUES, max_size=4))
def test_every_leaf_is_found_by_its_own_path(record):
    for steps, value in leaves(record):
        assert resolve(record, format_path(steps)) == steps
        assert value_at(record, steps) == value


@given(st.dictionaries(KEYS, VALUES, max_size=4), KEYS)
def test_whatever_resolves_exists(record, text):
    if steps := resolve(record, text):
        value_at(record, steps)


def test_only_awkward_keys_are_quoted():
    assert format_path(("a", 0, "b c", "d.e", "", "0")) == 'a[0].b c["d.e"][""].0'


@pytest.mark.parametrize("text", ["a..b", ".a", "a[", "a[-1]", "a[0]b", 'a["b]', "a."])
def test_a_malformed_path_is_refused(text):
    with pytest.raises(ValueError, match="not a key path"):
        parse_path(text)


@pytest.mark.parametrize("steps", [("nope",), ("study", "title", 0), ("study", "sources", -1), ("study", 0)])
def test_an_absent_field_is_a_key_error(steps):
    with pytest.raises(KeyError):
        value_at(RECORD, steps)


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("study.dc.title", 'study["dc.title"]'),
        ("study['dc.title']", 'study["dc.title"]'),
        ("study.sources.0.name", "study.sources[0].name"),
        ("$.study.title", "study.title"),
        ("record.study.title", "study.title"),
        ("/study/sources/0/name", "study.sources[0].name"),
        ("/study/a~1b", "study.a/b"),
        ("title", "study.title"),
        ("sources[0].name", "study.sources[0].name"),
    ],
)
def test_a_models_spelling_of_a_path_is_understood(text, meant):
    assert format_path(resolve(RECORD, text)) == meant


@pytest.mark.parametrize("text", ["name", "", "$", "study.sources[1]", "study.sources.name"])
def test_an_ambiguous_or_absent_path_is_not_guessed(text):
    assert resolve(RECORD, text) is None


def test_the_exact_reading_wins():
    assert resolve({"a.b": 1, "a": {"b": 2}}, "a.b") == ("a", "b")
