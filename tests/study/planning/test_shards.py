from gpclust.study.config.study import Study
from gpclust.study.planning import costs
from gpclust.study.planning.plan import Plan
from gpclust.study.planning.resources import JobNeeds
from gpclust.study.planning.shards import batches_of, shards_of
from tests.study.project import BLOBS


def config(count, **changes):
    definitions = {f"d{number}": BLOBS | {"data_seed": number} for number in range(count)}
    settings = {"study": "s", "seeds": 2, "methods": ["kmeans++"], "datasets": list(definitions)}
    return settings | {"dataset_definitions": definitions} | changes


def groups(settings):
    study = Study(settings)
    shards = shards_of(study, {d: batches_of(study, d) for d in study.datasets})
    assert sorted(d for names in shards.values() for d in names) == sorted(study.datasets)
    return [names for names in shards.values() if len(names) > 1]


def test_only_enough_small_datasets_share_jobs():
    assert groups(config(3)) == []
    assert groups(config(4, datasets=["d0", "1000d10c", "d1", "d2", "d3"])) == [
        ["d0", "d1", "d2", "d3"]
    ]
    assert groups(config(4, methods=["gpgc-aic"], seeds=10_000)) == []


def test_a_group_is_limited_in_datasets_and_in_work():
    assert list(map(len, groups(config(104)))) == [100, 4]
    settings = config(30, methods=["gpgc-aic"], seeds=1)
    study = Study(settings)
    each = costs.run_seconds(
        study.variants["gpgc-aic"].method, costs.guess_size(study.datasets["d0"])
    )
    seeds = int(costs.BATCH_SECONDS / 9.5 / each)
    assert list(map(len, groups(settings | {"seeds": seeds}))) == [10, 10, 10]


def test_an_experiment_needs_no_other_experiments_datasets():
    names = [f"d{number}" for number in range(9)]
    experiments = {"a": {"datasets": names[:5]}, "b": {"datasets": names[4:]}}
    assert groups(config(9, experiments=experiments)) == [names[:4], names[5:]]


def test_a_groups_job_is_sized_for_all_its_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shared, alone = (JobNeeds(Plan(config(n, methods=["gpgc-aic"], seeds=100))) for n in (12, 1))
    assert shared.batch_minutes("_small1", 1, 1, 1) > alone.batch_minutes("d0", 1, 1, 1)
    assert shared.batch_threads("_small1", 1, 64) == 64
