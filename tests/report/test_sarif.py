"""What GitHub's code scanning asks of a SARIF log, and of the workflow that uploads it."""

import re

import yaml
from hypothesis import example, given
from hypothesis import strategies as st

from reviewfleet.records.locations import Location
from reviewfleet.report.diagnostics import Diagnostic
from reviewfleet.report.sarif import sarif_log
from rig import ROOT


def result_for(message, line=1):
    found = Diagnostic(Location("a.json", line, 1, line, 2), "misspelt_word", "error", message, "identity")
    return sarif_log([found])["runs"][0]["results"][0]


@given(st.text("{}[]\\0a ()"))
@example("See {0} and [this](1).")
def test_a_message_reads_back_as_the_text_it_was(message):
    written = result_for(message)["message"]["text"]
    pieces = re.findall(r"\{\{|\}\}|\\[\\\[\]]|[^{}\[\]\\]", written)
    assert "".join(pieces) == written  # No placeholder, no link.
    assert "".join(piece[-1] for piece in pieces) == message


def test_the_line_hash_is_left_to_the_upload_and_our_own_fingerprint_survives_a_move():
    before, after = (result_for("Wrong.", line)["partialFingerprints"] for line in (1, 9))
    assert before == after and list(before) == ["reviewfleet/v1"]


def test_the_example_workflow_may_upload_from_a_private_repository():
    workflow = yaml.safe_load((ROOT / "examples" / "check-catalogue.yml").read_text())
    assert workflow["permissions"] == {"actions": "read", "contents": "read", "security-events": "write"}
