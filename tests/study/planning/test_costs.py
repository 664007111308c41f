import numpy as np
import pytest

from gpclust.methods import base
from gpclust.methods.gpgc.estimator import GPGC
from gpclust.methods.registry import METHODS
from gpclust.study.config.dataset import Dataset
from gpclust.study.planning import costs
from gpclust.study.planning.invocation import job_threads
from gpclust.study.planning.plan import Plan
from gpclust.study.planning.progress import Forecast, duration
from gpclust.study.planning.resources import JobNeeds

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
        # The client could not breed for so many as fast as the workers score.
        ("gpgc-aic", 30, costs.TYPICAL, 1000, "runs"),
        ("gpgc-aic", 8, costs.TYPICAL, 64, "runs"),
        ("gpgc-aic", 8, LARGE, 64, "generations"),
        # Little of its time is in its generations.
        ("gpgc-adaptive", 3, LARGE, 16, "runs"),
    ],
)
def test_auto_farms_only_when_long_runs_are_too_few(name, n_runs, size, n_workers, level):
    assert costs.faster_level([(METHODS[name], size)] * n_runs, n_workers) == level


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


@pytest.mark.parametrize(
    ("settings", "generations"),
    [
        ({"generations": None, "max_evaluations": 800_000}, 10_000),
        ({"generations": None, "max_evaluations": 800_000, "search": "random"}, 8000),
        ({"max_evaluations": 800_000}, 100),
        ({"generations": 30, "max_evaluations": 800}, 10),
        ({"generations": 30, "max_evaluations": "as_evolved", "search": "random"}, 24),
        ({"generations": None, "max_evaluations": "many"}, 100),
    ],
)
def test_a_budget_is_costed_as_the_generations_that_it_pays_for(settings, generations):
    def seconds(**parameters):
        method = METHODS["gpgc-aic"].with_parameters(parameters | {"population_size": 100})
        return costs.fit_seconds(method, costs.TYPICAL)

    search = settings.get("search", "gp")
    assert seconds(**settings) == seconds(generations=generations, search=search)
    assert seconds(search="random") > 2 * seconds()


@pytest.mark.parametrize(
    ("name", "setting"),
    [
        ("mock", "max_clusters"),
        ("mock", "generations"),
        ("mock", "n_controls"),
        ("proclus", "max_no_improvement"),
        ("doc", "max_trials"),
    ],
)
def test_a_baseline_that_is_set_to_work_longer_is_given_more_time(name, setting):
    def times_as_long(value):
        method = METHODS[name].with_parameters({setting: value})
        return costs.fit_seconds(method, LARGE) / costs.fit_seconds(METHODS[name], LARGE)

    default = getattr(METHODS[name].build(0, 2), setting)
    values = [default, 3 * default, 1, None, "many"]
    assert [times_as_long(value) for value in values] == pytest.approx([1, 3, 1, 1, 1])


def test_mocks_budget_is_costed_as_the_generations_that_it_pays_for():
    by_budget, by_generations = (
        costs.fit_seconds(METHODS["mock"].with_parameters(settings), LARGE)
        for settings in ({"generations": None, "max_evaluations": 40_000}, {"generations": 4000})
    )
    assert by_budget == by_generations > costs.fit_seconds(METHODS["mock"], LARGE)


def test_an_evolved_number_of_trees_is_costed_as_the_most_that_it_can_be():
    def seconds(**parameters):
        return costs.fit_seconds(METHODS["gpkm-mt-conn"].with_parameters(parameters), LARGE)

    assert seconds(n_trees="auto", max_trees=40) == seconds(n_trees=40)
    default = METHODS["gpkm-mt-conn"].build(0, 2).max_trees
    assert seconds(n_trees="auto") == seconds(n_trees=default)


class Foreseen(Exception):
    pass


@pytest.mark.parametrize("name", ["gpgc-aic", "gpgc-adaptive", "gpkm-mt-conn", "gpkm-vec-intra"])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"max_depth": 12},
        {"population_size": 200_000},
        {"n_trees": 32, "max_depth": 10},
        {"n_trees": 1, "max_depth": None, "population_size": 200_000},
        {"n_trees": "auto", "population_size": 50_000},
        {"n_trees": "auto", "max_trees": 32, "population_size": 50_000},
        {"n_neighbors": 4000},
        {"n_candidates": 4000, "population_size": 50_000},
    ],
)
def test_a_job_asks_for_the_memory_that_the_estimator_will_require(name, settings, monkeypatch):
    def foresee(n_bytes, *_):
        raise Foreseen(n_bytes / 1e6)

    monkeypatch.setattr(base, "require_memory", foresee)
    known = set(METHODS[name].signature())
    if settings.get("n_trees") == "auto" and name != "gpkm-mt-conn":
        known.discard("n_trees")
    method = METHODS[name].with_parameters({k: v for k, v in settings.items() if k in known})
    size = costs.Size(5000, 3, 10)
    with pytest.raises(Foreseen) as required:
        method.build(0, size.n_clusters).fit(np.random.default_rng(0).random(size[:2]))
    assert costs.run_megabytes(method, size) >= required.value.args[0]


@pytest.mark.parametrize("setting", ["max_depth", "n_trees", "population_size"])
def test_larger_programs_are_given_more_time_and_memory(sized, setting):
    def asked(value):
        mine = {"mine": {"method": "gpgc-aic", "population_size": 1024, setting: value}}
        sizes = sized(seeds=1, methods=["mine"], method_definitions=mine)
        return [ask("10d10c", "1", 1, 1) for ask in (sizes.batch_memory, sizes.batch_minutes)]

    small, large = {"max_depth": (5, 12), "n_trees": (7, 700)}.get(setting, (1024, 102_400))
    assert all(np.greater(asked(large), asked(small)))


class Mine(GPGC):
    pass


def test_a_subclass_costs_and_is_farmed_as_its_parent_is(sized):
    def asked(method):
        sizes = sized(seeds=1, methods=["m"], method_definitions={"m": {"method": method}})
        needs = (sizes.batch_memory, sizes.batch_minutes)
        job = ("1000d100c", "1")
        return sizes.batch_threads(*job, 8), *(ask(*job, 1, 1) for ask in needs)

    assert asked(f"{__name__}.Mine") == asked("gpclust.GPGC") == asked("gpgc-aic")
    assert (asked("gpgc-aic")[0], asked("sklearn.cluster.Birch")[0]) == (8, 1)


def test_a_queue_job_keeps_the_threads_that_it_was_submitted_with(sized, monkeypatch):
    def threads(cores, in_queue):
        return job_threads(lambda n: sizes.batch_threads("10d10c", "1", n), cores, in_queue)

    sizes = sized()
    monkeypatch.setenv("GPCLUST_CORES", "99")
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "12")
    assert [threads(16, False), threads(20, True)] == [16, 12]
    monkeypatch.delenv("SLURM_CPUS_PER_TASK")
    assert [threads(4, False), threads(64, True)] == [4, 4]


@pytest.fixture
def sized(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("GPCLUST_CLUSTER", raising=False)
    base = {"study": "s", "datasets": ["10d10c", "1000d100c"], "methods": ["gpgc-aic"]}
    return lambda **changes: JobNeeds(Plan(base | changes))


def test_resources_grow_with_the_work_and_on_retry(sized):
    sizes = sized()
    for ask in (sizes.batch_memory, sizes.batch_minutes):
        assert ask("10d10c", "1", 1, 1) < ask("1000d100c", "1", 1, 1)
        assert ask("10d10c", "1", 1, 2) == 2 * ask("10d10c", "1", 1, 1)
    assert sizes.batch_memory("10d10c", "1", 8, 1) > sizes.batch_memory("10d10c", "1", 1, 1)
    assert sizes.batch_minutes("10d10c", "1", 8, 1) < sizes.batch_minutes("10d10c", "1", 1, 1)


def test_jobs_share_out_the_cores(sized):
    assert [sized().batch_threads("10d10c", "1", n) for n in (1, 2, 24, 40)] == [1, 2, 12, 20]
    assert sized(seeds=3, parallelism="runs").batch_threads("10d10c", "1", 8) == 3
    assert sized(seeds=3, parallelism="generations").batch_threads("10d10c", "1", 8) == 8
    assert sized(cluster="scheduler.json").batch_threads("10d10c", "1", 8) == 1


def test_time_left_follows_the_pace_so_far():
    forecast = Forecast(n_workers=2)
    assert forecast.time_left(work_left=1200, now=500) == "about 10 min left"
    assert forecast.time_left(work_left=120, now=500 + 2160) == "about 4 min left"
    assert [duration(s) for s in (0.2, 45, 9000)] == ["1 s", "45 s", "2.5 h"]


@pytest.mark.parametrize(
    ("name", "delimiter"), [("a.csv", ","), ("a.tsv.gz", "\t"), ("a.dat", " ")]
)
def test_a_text_files_shape_is_guessed_before_it_is_read(name, delimiter, tmp_path):
    path = str(tmp_path / name)
    np.savetxt(path, np.random.default_rng(0).random((20_000, 6)), "%.3f", delimiter)
    size = costs.guess_size(Dataset("a", {"path": path}, "a"))
    assert size[:2] == (pytest.approx(20_000, rel=0.1), 6)


def test_a_damaged_file_is_left_for_the_reader_to_refuse(tmp_path):
    (path := tmp_path / "a.csv.gz").write_bytes(b"1,2\n" * 1000)
    assert costs.guess_size(Dataset("a", {"path": str(path)}, "a")).n_rows == 8
