import pytest

from gpclust.execution import scaling
from gpclust.execution.scaling import Load, best_parts, farmed_seconds, whole_runs_seconds


def test_slower_generations_go_in_more_parts_up_to_a_fits_share_of_the_workers():
    counts = [best_parts(Load(seconds), 1000) for seconds in (0, 0.03, 0.3, 30)]
    assert counts == sorted(set(counts)) and (counts[0], counts[-1]) == (4, 64)
    assert [best_parts(Load(30), 16, n_fits) for n_fits in (1, 3, 20)] == [16, 5, 1]


@pytest.mark.parametrize("n_fits", [1, 8])
def test_more_workers_never_slow_a_farmed_fit_and_never_beat_its_serial_work(n_fits):
    times = [farmed_seconds(Load(0.1), n, n_fits) for n in (1, 2, 8, 64, 1000)]
    assert times == sorted(times, reverse=True)
    assert times[0] >= 0.1 * n_fits and times[-1] > n_fits * scaling.SERIAL_SECONDS


def test_whole_runs_wait_for_the_workers_or_the_longest_run_or_the_scheduler():
    assert whole_runs_seconds([10, 10, 10, 30], 2) == pytest.approx(30, rel=0.01)
    assert whole_runs_seconds([10] * 9 + [100], 1000) == pytest.approx(100, rel=0.01)
    short = whole_runs_seconds([0.1] * 10_000, 1000, n_jobs=1000)
    assert short == pytest.approx(10_000 * scaling.SCHEDULER_SECONDS, rel=0.01)
