import json

from hypothesis import given
from hypothesis import strategies as st

from reviewfleet.catalogue.packs import SharedText, outlines, plan_packs
from reviewfleet.records.paths import leaves, value_at
from reviewfleet.records.record import Record

PIECES = [f"Sentence {number} is long enough to be worth a name of its own." for number in range(4)]
texts = st.lists(st.sampled_from([*PIECES, " ", " ", "\n\n", "§1", "7", "Yes."]), max_size=9).map("".join)
records = st.lists(
    st.fixed_dictionaries({"a": texts, "b": st.lists(texts | st.none(), max_size=2)}), max_size=5
)


@given(records)
def test_a_pack_says_all_that_its_records_say(each):
    named = {f"r{number}": record for number, record in enumerate(each)}
    shown = SharedText(named)
    for steps, value in leaves(shown.records):
        assert (shown.expand(value) if isinstance(value, str) else value) == value_at(named, steps)
    for name, text in shown.texts.items():
        assert len(shown.places[name]) >= 1 and all(
            text in value_at(named, steps) for steps in shown.places[name]
        )


def test_a_repeated_sentence_stands_once_even_within_different_texts():
    shown = SharedText({f"r{number}": {"a": f"Gauge {number}. {PIECES[0]}"} for number in range(5)})
    assert json.dumps([shown.texts, shown.records]).count(PIECES[0]) == 1


def test_siblings_go_together_and_shared_text_takes_room_once():
    own = {
        at: Record({"a": PIECES[0] * 5}, label) for at, label in enumerate(["B.10", "A.1", "B.9", "A.2", "C"])
    }
    assert list(plan_packs(own, own, most=2, size=400)) == [[1, 3], [2, 0], [4]]
    assert list(plan_packs(own, own, most=9, size=100)) == [[1], [3], [2], [0], [4]]


def test_an_outline_keeps_what_tells_a_record_from_its_siblings_wherever_it_stands():
    def record(number):
        filler = {f"extra_{at}": f"Note {at} of gauge {number}" for at in range(60)}
        files = [{"url": "https://example.org/a.csv", "name": f"File {at}", "open": True} for at in range(9)]
        notes = f"Gauge {number} stands in the valley. {PIECES[0] * 9} Data are in inches."
        return {"licence": "CC0", "files": files, "notes": notes, **filler, "title": f"Gauge {number}"}

    first = outlines({f"r{number}": record(number) for number in range(4)})["r0"]
    assert first["title"] == "Gauge 0" and first["files"] == [{"name": f"File {at}"} for at in range(3)]
    assert first["notes"].startswith("Gauge 0 stands") and first["notes"].endswith("… Data are in inches.")
    assert (
        "licence" not in first and "extra_59" not in first and "licence" in outlines({"r1": record(1)})["r1"]
    )
