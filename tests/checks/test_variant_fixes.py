from reviewfleet.catalogue.index import build_index
from reviewfleet.checks import run_checks
from reviewfleet.checks.rule import Context
from reviewfleet.records.record import as_record


def test_a_variant_that_may_be_the_right_spelling_gets_no_fix():
    usual, rare = "Harbour Safety Organisation", "Harbour Safety Organization"
    records = [{"id": f"R{number}", "agency": usual if number else rare} for number in range(30)]
    (finding,) = run_checks(["catalogue"], records[0], Context(build_index(map(as_record, records))))
    assert (finding.rule, finding.fix, finding.suggested) == ("rare_variant", "unknown", rare)
