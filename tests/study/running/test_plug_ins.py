"""Classes named by import path, and the rows that each kind of method is given."""

import json
import os
import platform
from dataclasses import replace

import numpy as np
import psutil
import pytest

from gpclust import GPGC, InputError
from gpclust.baselines import KMeans
from gpclust.datasets.generation import generate
from gpclust.execution.connection import cluster_client
from gpclust.geometry.tables import build_tables
from gpclust.metrics.scores import score_labelling
from gpclust.runtime.digests import users_sources
from gpclust.study.config.study import Run, Study
from gpclust.study.running.dispatch import Workers
from gpclust.study.running.inputs import Inputs
from gpclust.study.running.tasks import Task, perform, record_of
from gpclust.tables.scaling import scale_features
from tests.study.project import BLOBS, is_alive, wait_until
from tests.study.rivals import Spy

SEARCH = {"population_size": 20, "generations": 3}
RUN = Run("data", "m", 0)
SPY = "tests.study.rivals.Spy"


class OwnConstructor(GPGC):
    def __init__(self, random_state=None):
        super().__init__(random_state=random_state, checkpoint_interval=0, **SEARCH)


class OwnFit(OwnConstructor):
    def fit(self, X, y=None):
        OwnFit.fits.append((len(X), self.generations, self.checkpoint))
        return super().fit(X)


class ScaleSpy(Spy):
    traits = "another library's attribute"

    def __init__(self, scale=True):
        super().__init__()
        ScaleSpy.scale = scale


@pytest.fixture(scope="module")
def inputs():
    X, y = generate(**BLOBS)
    X[:, 0] = np.random.default_rng(0).normal(0, 1e4, len(X))  # swamps the others unless scaled
    return Inputs(X, y, 3, tuple(build_tables(scale_features(X))))


def methods(**definition):
    config = {"study": "s", "datasets": ["10d10c"], "methods": ["m"], "seeds": 1}
    study = Study(config | {"method_definitions": {"m": definition}})
    for variant in study.variants.values():
        variant.check_parameters()
    return [study.variant_of(run).method for run in study.runs["10d10c"]]


@pytest.fixture
def run(inputs, tmp_path):
    return lambda method: record_of(inputs, Task(RUN, method, tmp_path / "checkpoint"), {})


@pytest.mark.parametrize("scale", [True, False])
@pytest.mark.parametrize(
    "definition",
    [
        {"method": "gpgc-aic", **SEARCH},
        {"method": "gpclust.GPGC", **SEARCH},
        {"method": f"{__name__}.OwnConstructor"},
        {"method": f"{__name__}.OwnFit"},
    ],
)
def test_gpgc_by_any_name_gives_what_it_does_by_hand(definition, scale, inputs, run):
    OwnFit.fits = []
    record = run(*methods(**definition, scale=scale))
    by_hand = GPGC(scale=scale, random_state=0, **SEARCH).fit(inputs.X)
    assert record["labels"] == by_hand.labels_.tolist()
    assert record["formulas"] == by_hand.formulas_
    assert record["history"]["best_fitness"] == by_hand.history_["best_fitness"].tolist()
    assert json.loads(record["details"]) == {"stop_reason": "generations"}
    on_scaled_rows = score_labelling(scale_features(inputs.X), by_hand.labels_, inputs.y)
    assert record["scores"]["fitness"] == on_scaled_rows.fitness


def test_a_subclass_is_warmed_up_and_resumes_its_checkpoint(inputs, run, tmp_path, monkeypatch):
    monkeypatch.setattr("gpclust.study.running.fitting._warmed_up", set())
    (method,), OwnFit.fits = methods(method=f"{__name__}.OwnFit"), []
    stopped = method.build(0)
    stopped.checkpoint, stopped.time_limit = tmp_path / "checkpoint", 1e-9
    first_generation = stopped.fit(inputs.X).history_["seconds"][0]
    assert run(method)["history"]["seconds"][0] == first_generation
    assert OwnFit.fits[1:] == [(100, 2, None), (len(inputs.X), 3, stopped.checkpoint)]


@pytest.mark.parametrize(
    "setting", [{"grid": {"scale": [False]}}, {"on_datasets": {"10d10c": {"scale": False}}}]
)
def test_a_baseline_can_be_left_unscaled_in_a_grid_or_on_a_dataset(setting, inputs, run):
    scaled, raw = (KMeans(3, scale=scale, random_state=0).fit(inputs.X) for scale in (True, False))
    assert scaled.labels_.tolist() != raw.labels_.tolist()
    (method,) = methods(method="gpclust.baselines.KMeans", given_k=True, **setting)
    assert run(method)["labels"] == raw.labels_.tolist()
    assert run(replace(method, parameters={}))["labels"] == scaled.labels_.tolist()


@pytest.mark.parametrize("path", [SPY, f"{__name__}.ScaleSpy"])
def test_other_plug_ins_get_scaled_rows_unless_told_not(path, inputs, run):
    unscaled, scaled = methods(method=path, grid={"scale": [False, True]})
    for method, rows in ((scaled, scale_features(inputs.X)), (unscaled, inputs.X)):
        run(method)
        np.testing.assert_array_equal(Spy.seen[0], rows)
    assert path == SPY or ScaleSpy.scale is False


def test_scale_is_true_or_false_for_a_class_without_it():
    with pytest.raises(InputError, match="scale should be true or false"):
        methods(method=SPY, on_datasets={"10d10c": {"scale": "no"}})


POOLED = """
from concurrent.futures import ProcessPoolExecutor
from kit import sizes

POOLS = []

class Pooled:
    def fit_predict(self, X):
        POOLS.append(ProcessPoolExecutor(1))  # left running
        return [POOLS[-1].submit(sizes.label, row).result() for row in range(len(X))]
"""


@pytest.mark.slow
def test_a_worker_runs_the_studys_code_whatever_it_has_of_its_own(inputs, tmp_path, monkeypatch):
    for place, value in (("study", 1), ("worker", 2)):
        (tmp_path / place).mkdir()
        (tmp_path / place / "two_minds.py").write_text(f"def f(X, labels): return {value}\n")
    (tmp_path / "study/kit").mkdir()
    (tmp_path / "study/kit/sizes.py").write_text("def label(row): return row % 5\n")
    (tmp_path / "study/pooled.py").write_text(POOLED)
    with cluster_client(1) as client:
        stale = f"import sys; sys.path.insert(0, {str(tmp_path / 'worker')!r}); import two_minds"
        client.run(exec, stale, {})
        monkeypatch.syspath_prepend(tmp_path / "study")
        evolved, pooled = (
            Task(RUN, *methods(**definition), tmp_path / "absent/checkpoint")
            for definition in (
                {"method": "gpgc-aic", "objective": "two_minds.f", **SEARCH},
                {"method": "pooled.Pooled"},
            )
        )
        unsent = Workers(client, {"data": inputs}, {})
        ((_, failure),) = unsent.farm([evolved], 1)
        assert f"on {platform.node()} has other code for two_minds.f" in failure.cause
        ((_, failure),) = unsent.each(perform, [pooled])
        assert f"the worker on {platform.node()} cannot import pooled.Pooled" in failure.cause

        workers = Workers(client, {"data": inputs}, users_sources("two_minds.f", "pooled.Pooled"))
        for ((_, record),) in (workers.each(perform, [evolved]), workers.farm([evolved], 1)):
            assert record["objective_value"] == 1
        ((_, record),) = workers.each(perform, [pooled])
        assert record["labels"] == [row % 5 for row in range(len(inputs.X))]
        (pid,) = client.run(os.getpid).values()
        started = psutil.Process(pid).children()
        assert started
    wait_until(lambda: not any(map(is_alive, started)), 20)
