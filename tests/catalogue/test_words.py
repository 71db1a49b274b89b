from itertools import product

from reviewfleet.catalogue import words
from reviewfleet.catalogue.cells import cells
from reviewfleet.catalogue.words import WordCounter, WordIndex


def index_of(*records):
    counter = WordCounter()
    for data in records:
        counter.add(cells(data))
    return counter.result()


def test_a_sentence_that_records_share_has_one_vote():
    index = index_of(
        {"notes": "Ferries ran in 2019. Ferries, more ferries!"},
        {"about": [{"text": "Buses ran too. FERRIES ran\nin 2020."}]},
    )
    assert [index.uses(word) for word in ("Ferries", "ran", "buses", "trams")] == [2, 2, 1, 0]


def test_keys_and_links_are_not_words():
    index = index_of({"harbour": "See https://example.org/harbour today", "count": 3, "odd": "\ud800"})
    assert (index.uses("harbour"), index.uses("today")) == (0, 1)


def test_a_whole_value_is_counted_by_record():
    index = index_of({"a": "draft", "b": "Draft"}, {"a": "draft"}, {"a": "a draft"}, {"a": "final"})
    assert (index.uses_as_value("Draft"), index.uses_as_value("final")) == (2, 0)


def test_a_large_vocabulary_keeps_its_commonest_words_in_any_order(monkeypatch):
    monkeypatch.setattr(words, "MAX_BYTES", 1000)
    records = [{"text": "tide " + "".join(letters)} for letters in product("abcdéf", repeat=4)]
    index = index_of(*records)
    stored = index.model_dump_json()
    assert index.truncated
    assert index.uses("tide") == len(records)
    assert len(stored.encode()) < 1100
    assert stored == index_of(*reversed(records)).model_dump_json()
    assert WordIndex.model_validate_json(stored) == index
    assert not index_of(*records[:5]).truncated
