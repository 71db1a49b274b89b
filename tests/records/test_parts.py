import json
from collections import defaultdict

from hypothesis import given
from hypothesis import strategies as st

from reviewfleet.findings.edits import merge
from reviewfleet.records.parts import CONTEXT_KEY, split, trace_back
from reviewfleet.records.paths import leaves

KEYS = st.text("ab.[", max_size=3)
TEXTS = st.builds(lambda word, times: word * times, st.text("a .\n", max_size=4), st.integers(0, 400))
VALUES = st.recursive(
    TEXTS | st.integers() | st.none(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=10,
)


@given(st.dictionaries(KEYS, VALUES, min_size=1, max_size=3))
def test_the_parts_hold_every_value_once_at_its_own_path(record):
    found = defaultdict(list)
    for part in split(record, 1000):
        origins = json.loads(json.dumps(part.origins))
        for steps, value in leaves({key: value for key, value in part.data.items() if key != CONTEXT_KEY}):
            found[trace_back(origins, steps)[0]].append(value)
    assert {
        steps: "".join(values) if len(values) > 1 else values[0] for steps, values in found.items()
    } == dict(leaves(record))


def test_each_part_fits_and_carries_the_title_and_its_variables_name():
    categories = [{"label": f"Category number {number}"} for number in range(300)]
    record = {"study": {"title": "Harbour survey"}, "variables": [{"code": "v1", "categories": categories}]}
    _, *later = split(record, 2000)
    assert later and all(len(json.dumps(part.data, separators=(",", ":"))) <= 2000 for part in later)
    assert all(
        part.data[CONTEXT_KEY] == {"study.title": "Harbour survey", "variables[0].code": "v1"}
        for part in later
    )


@given(st.lists(st.sampled_from(["kept", "one", "other"]), min_size=1, max_size=12))
def test_fixes_to_different_words_merge(owners):
    def text(*fixers):
        return " and ".join(f"{'new' if owner in fixers else 'old'}{at}" for at, owner in enumerate(owners))

    assert merge(text(), [text("one"), text("other"), text("one")]) == text("one", "other")


def test_fixes_to_the_same_word_do_not():
    assert merge("in teh end", ["in the end", "in ten end"]) is None
