import pytest

from gpclust import InputError, compare
from tests.auto.test_steering import FRAME, fit, table


@pytest.fixture(scope="module")
def old():
    return fit().rename({0: "loyal"})


def test_two_samples_of_one_table_raise_no_alarm(old):
    frame, _ = table((104, 77, 63, 36), seed=1)
    changes = compare(old, fit(frame, like=old), frame)
    assert not changes.drift.shifted.any() and (changes.sizes.change == "").all()
    assert changes.moves[["before", "after", "rows"]].to_numpy().tolist() == [
        *([0, 0, 104], [1, 1, 77], [2, 2, 63], [3, 3, 36])
    ]
    assert "No size and no column has changed much." in repr(changes)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_sizes_and_moves_by_id(old):
    frame, _ = table((180, 20, 60, 0, 20), seed=1)
    changes = compare(old, fit(frame, like=old), frame, ids=(FRAME.index, frame.index))
    assert changes.sizes.change.tolist() == ["grew", "shrank", "", "gone", "new"]
    moved = changes.moves.query("before == 1").iloc[0]
    assert (moved.name_after, moved.rows, moved.share) == ("loyal", 80, 1.0)
    with pytest.raises(InputError, match="Several old rows"):
        compare(old, old, FRAME, ids=([1] * 280, FRAME.index))


@pytest.mark.parametrize("gap", ["", None])
def test_rows_without_an_id_are_not_followed(old, gap):
    ids = [gap if i < 120 else f"c{i}" for i in FRAME.index]
    rows = compare(old, old, FRAME, ids=(ids, ids)).rows
    assert rows.index.tolist() == ids[120:] and rows.before.tolist() == old.labels_[120:].tolist()
