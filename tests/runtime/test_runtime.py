import numpy as np
import pytest

from gpclust.runtime.digests import array_digest
from gpclust.runtime.files import atomic_path
from gpclust.runtime.threads import Threads


@pytest.mark.parametrize(
    ("n_jobs", "total", "step"), [(1, 5, 0), (3, 0, 0), (10**9, 3, 0), (3, 50, 4)]
)
def test_threads_cover_each_item_once(n_jobs, total, step):
    done = []
    with Threads(n_jobs) as threads:
        threads.share(lambda start, stop: done.extend(range(start, stop)), total, step)
    assert sorted(done) == list(range(total))


def test_an_error_in_any_thread_reaches_the_caller():
    with Threads(3) as threads, pytest.raises(ZeroDivisionError):
        threads.share(lambda start, _: 1 / (start - 2), 3)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    target = tmp_path / "result.json"
    target.write_text("old")
    with pytest.raises(OSError, match="disk full"), atomic_path(target) as scratch:
        scratch.write_text("half of the n")
        raise OSError("disk full")
    assert [(path, path.read_text()) for path in tmp_path.iterdir()] == [(target, "old")]


def test_array_digests_see_values_shape_and_type_but_not_layout():
    array = np.arange(6.0).reshape(2, 3)
    assert array_digest(array) == array_digest(np.asfortranarray(array))
    others = (array, array + 1e-15, array.reshape(3, 2), array.view(np.int64), array[:0])
    assert len(set(map(array_digest, others))) == len(others)
