"""The quick look-ups of near words find what trying every edit finds."""

import random

from reviewfleet.catalogue.words import WordIndex
from reviewfleet.checks.english.typing_errors import likeliest_sources, one_edit_away
from reviewfleet.checks.english.typo_candidates import candidates
from reviewfleet.checks.english.vocabulary import Vocabulary
from reviewfleet.checks.english.word_lists import COMMON, lexicon


def test_no_common_word_that_is_a_likely_source_is_missed():
    words, found = lexicon(), 0
    for word in random.Random(0).sample(sorted(words.frequency), 1000):
        sources = {each for each in likeliest_sources(word) if words.frequency.get(each, 0) >= COMMON}
        assert sources <= set(words.neighbours(word)), word
        found += len(sources - {word})
    assert found > 100


def test_a_term_of_the_catalogue_corrects_each_slip_inside_it():
    term = "zarvokite"
    vocabulary = Vocabulary([], frozenset(), WordIndex(sentences={term: 5}))
    slips = {each for each in one_edit_away(term) if each[0] + each[-2:] == "zte"} - {term}
    for slip in [*random.Random(0).sample(sorted(slips), 30), "zarvovokite"]:
        assert term in dict(candidates(slip, vocabulary)), slip
