import pytest

from gpclust.study import costs
from gpclust.study.progress import Forecast, duration
from gpclust.study.registry import METHODS
from gpclust.study.wiring import Wiring

LARGE = costs.Size(25_000, 50, 10)


@pytest.mark.parametrize(
    ("name", "n_runs", "size", "n_workers", "level"),
    [
        ("gpgc-aic", 30, costs.TYPICAL, 2, "runs"),
        ("gpgc-aic", 1, costs.Size(200, 4, 3), 8, "runs"),
        ("gpgc-aic", 1, LARGE, 2, "generations"),
        ("gpgc-aic", 2, LARGE, 16, "generations"),
        ("gpgc-aic", 16, LARGE, 16, "runs"),
        ("gpgc-aic", 1, LARGE, 1, "runs"),
        ("kmeans", 1, LARGE, 16, "runs"),
    ],
)
def test_auto_farms_only_when_long_runs_are_too_few(name, n_runs, size, n_workers, level):
    assert costs.faster_level([METHODS[name]] * n_runs, size, n_workers) == level


@pytest.mark.parametrize("name", METHODS)
def test_every_built_in_method_has_a_cost_at_its_own_defaults(name):
    method = METHODS[name]
    cost = costs.fit_cost(method)
    assert cost is not costs.UNKNOWN_FIT
    if method.evolves:
        model = method.build(0, 2)
        assert (cost.population_size, cost.generations) == (
            model.population_size,
            model.generations,
        )


@pytest.fixture
def wired(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("GPCLUST_CLUSTER", raising=False)
    base = {"study": "s", "datasets": ["10d10c", "1000d100c"], "methods": ["gpgc-aic"]}
    return lambda **changes: Wiring(base | changes)


def test_resources_grow_with_the_work_and_on_retry(wired):
    wiring = wired()
    for ask in (wiring.batch_memory, wiring.batch_minutes):
        assert ask("10d10c", "1", 1, 1) < ask("1000d100c", "1", 1, 1)
        assert ask("10d10c", "1", 1, 2) == 2 * ask("10d10c", "1", 1, 1)
    assert wiring.batch_memory("10d10c", "1", 8, 1) > wiring.batch_memory("10d10c", "1", 1, 1)
    assert wiring.batch_minutes("10d10c", "1", 8, 1) < wiring.batch_minutes("10d10c", "1", 1, 1)


def test_jobs_share_out_the_cores(wired):
    assert [wired().batch_threads("10d10c", "1", n) for n in (1, 2, 24, 40)] == [1, 2, 12, 20]
    assert wired(seeds=3, parallelism="runs").batch_threads("10d10c", "1", 8) == 3
    assert wired(seeds=3, parallelism="generations").batch_threads("10d10c", "1", 8) == 8
    assert wired(cluster="scheduler.json").batch_threads("10d10c", "1", 8) == 1


def test_time_left_follows_the_pace_so_far():
    forecast = Forecast(n_workers=2)
    assert forecast.time_left(work_left=1200, now=500) == "about 10 min left"
    assert forecast.time_left(work_left=120, now=500 + 2160) == "about 4 min left"
    assert [duration(s) for s in (0.2, 45, 9000)] == ["1 s", "45 s", "2.5 h"]
