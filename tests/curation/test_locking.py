from concurrent.futures import ThreadPoolExecutor

import filelock
import pytest

from reviewfleet import InputError
from reviewfleet.curation.ledger import NAME, Entry, Ledger
from reviewfleet.curation.project import locked


@pytest.mark.parametrize("can_lock_folders", [True, False])
def test_no_decision_is_lost_when_several_save_at_once(
    clean_environment, tmp_path, monkeypatch, can_lock_folders
):
    def save(number):
        with Ledger.changing() as ledger:
            ledger.add([Entry(decision="reject", wrong=f"word {number}", who="Ana")])

    monkeypatch.setattr(filelock, "has_fcntl", can_lock_folders)
    before = set(tmp_path.iterdir())
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(save, range(12)))
    assert len(list(Ledger.load())) == 12
    if can_lock_folders:
        assert set(tmp_path.iterdir()) - before == {tmp_path / NAME}


def test_a_folder_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "taken").touch()
    with pytest.raises(InputError, match=r"can't write in .*taken"), locked(tmp_path / "taken"):
        pass
