"""A table whose layout is in doubt."""

TEXT = "Title,Populaton\nUnit,People\nSource,Local goverment\n"


def accept_all(local, jobs):
    decisions = [
        {"record": job["record"], "source": job["source"], "path": path, "current": current}
        | {"suggested": finding["suggested_metadata"][path], "decision": "accept"}
        for job in jobs
        for finding in job["findings"]
        for path, current in finding["current_metadata"].items()
    ]
    return local.write(
        "decisions.json", {"format": "reviewfleet-decisions", "version": 1, "decisions": decisions}
    )


def test_check_review_and_apply_honour_the_choice(local):
    (local.folder / "a.csv").write_text(TEXT)
    doubt = local.run("check", "a.csv")
    assert doubt.code > 1 and "--two-columns fields" in doubt.out + doubt.err
    assert "a.csv:1:7" in local.run("check", "a.csv", "--two-columns", "fields").out
    jobs = local.run("review", "a.csv", "--two-columns", "fields", "--format", "jsonl").lines
    assert local.run("apply", accept_all(local, jobs)).code == 0
    assert (local.folder / "corrected/a.csv").read_text() == TEXT.replace("aton", "ation").replace(
        "erm", "ernm"
    )


def test_decisions_from_when_every_table_was_read_by_rows_still_apply(local):
    (local.folder / "a.csv").write_text(TEXT)
    jobs = local.run("check", "a.csv", "--two-columns", "rows", "--format", "jsonl").lines
    for job in jobs:
        del job["source"]["two_columns"]
    assert local.run("apply", accept_all(local, jobs)).code == 0
    assert (local.folder / "corrected/a.csv").read_text() == TEXT.replace("erm", "ernm")
