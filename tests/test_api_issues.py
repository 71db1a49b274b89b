"""Findings in the form that the Metadata Editor gets."""

import random
import unicodedata

import pytest

from results import change
from reviewfleet.api.issues import as_issues
from reviewfleet.findings.finding import Finding


def titles(findings):
    return [issue["detected_issue"] for issue in as_issues(findings)]


@pytest.mark.parametrize(
    ("steps", "value", "path"),
    [
        (("tags", 1), "rain", "tags.1"),
        (("authors", 0, "name"), "2020 census", "authors.0.name"),
        (("grid", 0, 2), 0, "grid.0.2"),
        (("it's",), False, "it's"),
        (("code",), "007", "code"),
        (("tags",), ["2020", None, {"a": ""}], "tags"),
    ],
)
def test_a_safe_fix_can_be_applied(steps, value, path):
    [issue] = as_issues([change(steps, "old", value)])
    assert issue["suggested_metadata"] == {path: value}
    assert next(iter(issue["current_metadata"].items())) == (path, "old")


UNSAFE_KEYS = ["dc.title", "a[0]", "", "0", "__proto__", " a", "a" * 256]
UNSAFE_TEXTS = [
    "2020",
    "1.50",
    "1e3",
    "true",
    "null",
    '"Quoted"',
    "[1]",
    "",
    " a",
    "a\n",
    "a\ufeff",
    "9" * 5000,
]


@pytest.mark.parametrize(
    ("key", "value"),
    [(key, "new") for key in UNSAFE_KEYS]
    + [("a", value) for value in [*UNSAFE_TEXTS, None, {}, [{"0": 1}], 2**53]],
    ids=lambda value: ascii(value)[:20],
)
def test_any_other_fix_is_given_in_words(key, value):
    [issue] = as_issues([change((key,), "old", value)])
    assert issue["suggested_metadata"] == {}
    first, *_, last = issue["current_metadata"].items()
    assert first == ("", "Wrong.")
    assert last == (("fix by hand", "Remove it.") if value is None else ("fix by hand, to", value))
    assert "“old”" in issue["detected_issue"]


def test_an_unknown_fix_has_no_suggestion_and_a_guess_says_so():
    unknown, guess = as_issues([Finding("a", "Wrong.", current="x"), change(("b",), "x", "y", guess=True)])
    assert unknown["suggested_metadata"] == {} and unknown["detected_issue"].startswith("a: check “x”")
    assert guess["suggested_metadata"] == {"b": "y"} and guess["detected_issue"].startswith("b: confirm")


def test_no_suggestion_undoes_another():
    one, other, rival = (
        change(("a",), "teh big dgo", new) for new in ("the big dgo", "teh big dog", "teh big ego")
    )
    assert [issue["suggested_metadata"] for issue in as_issues([one, other])] == [{"a": "the big dog"}]
    [issue] = as_issues([other, rival])
    assert issue["suggested_metadata"] == {}
    assert issue["current_metadata"]["fix by hand, with one of"] == ["teh big dog", "teh big ego"]
    nested = [change(("tags",), ["a", "a", "rian"], ["a", "rian"]), change(("tags", 2), "rian", "rain")]
    assert [issue["suggested_metadata"] for issue in as_issues(nested)] == [{}, {}]
    removal = [change(("tags", 1), "a", None), nested[1], change(("b",), "x", "y")]
    assert [issue["suggested_metadata"] for issue in as_issues(removal)] == [{}, {}, {"b": "y"}]


def test_a_title_outlasts_new_wording_and_changes_elsewhere_in_its_field():
    before = change(("a",), "teh dog", "the dog", "A typo.", rule="primary", severity=1)
    after = change(("a",), "See teh cat", "See the cat", "Misspelt.", rule="secondary", severity=3)
    assert titles([before]) == titles([after])


def test_titles_are_short_and_distinct_to_mysql_in_any_order():
    chance = random.Random(1)
    words = ["cafe", "Café", "CAFE", "cafe ", "🙂", "😀", "a.b", "long " * 80, "long " * 80 + "er", "\n", ""]
    for _ in range(100):
        findings = [
            change((key,), key, chance.choice(words), rule=chance.choice("ab"))
            for key in chance.choices(words, k=12)
        ]
        given = titles(findings)
        folded = {
            unicodedata.normalize("NFKD", each).encode("ascii", "ignore").lower().strip() for each in given
        }
        assert len(folded) == len(given) >= len({each.path for each in findings})
        assert all(len(each) < 255 and each == each.strip() and max(each) <= "\uffff" for each in given)
        chance.shuffle(findings)
        assert set(titles(findings)) == set(given)
