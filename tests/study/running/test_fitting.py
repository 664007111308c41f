import json
from dataclasses import replace

import numpy as np
import pytest
from sklearn.base import ClusterMixin
from sklearn.metrics import adjusted_rand_score

from gpclust.datasets.generation import generate
from gpclust.geometry.tables import build_tables
from gpclust.methods.registry import METHODS
from gpclust.models.method import Method
from gpclust.study.config.study import Run, Study
from gpclust.study.running.inputs import Inputs
from gpclust.study.running.tasks import Failure, Task, perform
from gpclust.tables.scaling import scale_features
from tests.study.project import BLOBS
from tests.study.rivals import Spy

SPY = Method("tests.study.rivals.Spy")


@pytest.fixture(scope="module")
def inputs():
    X, y = generate(**BLOBS)
    return Inputs(X, y, 3, tuple(build_tables(scale_features(X))))


@pytest.fixture
def run(tmp_path):
    def run(inputs, method):
        return perform(inputs, Task(Run("d", "m", 0), method, tmp_path / "checkpoint"), {})

    return run


@pytest.mark.parametrize("name", METHODS)
def test_every_built_in_method_gives_a_record_of_plain_data(name, inputs, run):
    method = METHODS[name].with_parameters(METHODS[name].warm_up or {})
    record = run(inputs, method)
    assert not isinstance(record, Failure), record.trace
    assert json.loads(json.dumps(record))["labels"] == record["labels"]
    assert json.loads(record["details"]).keys() == set(method.details)
    assert bool(record["formulas"]) == bool(record["history"]) == method.evolves

    labels = inputs.y if method.tuned_on_labels else None
    by_hand = method.build(0, 3).fit(inputs.X, labels)
    assert record["labels"] == by_hand.labels_.tolist()


def test_a_damaged_checkpoint_costs_only_its_own_progress(inputs, run, tmp_path, capsys):
    method = METHODS["gpgc-aic"].with_parameters({"population_size": 20, "generations": 3})
    expected = run(inputs, method)["formulas"]
    (tmp_path / "checkpoint").write_text('{"format": "gpclust-check')
    assert run(inputs, method)["formulas"] == expected
    assert "checkpoint is damaged, so its run starts over" in capsys.readouterr().err


def test_labels_reach_only_a_method_that_is_marked(inputs, run):
    run(inputs, SPY)
    assert Spy.seen[1] is None
    run(inputs, replace(SPY, tuned_on_labels=True))
    np.testing.assert_array_equal(Spy.seen[1], inputs.y)
    # The first fit zeroed its X.
    np.testing.assert_array_equal(Spy.seen[0], scale_features(inputs.X))


class Copycat(ClusterMixin):
    def fit(self, X, y=None):
        self.labels_ = np.zeros(len(X), int) if y is None else y
        return self


def test_labels_reach_a_fit_past_scikit_learns_fit_predict(inputs, run):
    method = Method(f"{__name__}:Copycat", tuned_on_labels=True)
    assert run(inputs, method)["labels"] == inputs.y.tolist()


def test_a_worker_with_other_code_for_a_plug_in_refuses_its_runs(inputs, run):
    config = {"study": "s", "datasets": ["10d10c"], "methods": ["m"]}
    study = Study(config | {"method_definitions": {"m": {"method": SPY.import_path}}})
    method = study.variants["m"].method
    assert method.code
    assert not isinstance(run(inputs, method), Failure)
    assert "has other code for tests.study" in run(inputs, replace(method, code="edited")).cause


def test_unlabelled_data_has_no_agreement(inputs, run):
    scores = run(replace(inputs, y=None), METHODS["kmeans"])["scores"]
    assert (scores["ari"], scores["f_measure"]) == (None, None)
    assert scores["fitness"] > 0


@pytest.mark.parametrize(
    ("method", "words"),
    [
        (METHODS["kmeans"], "give n_clusters"),
        (METHODS["optics"], "tuned on labels"),
        (SPY.with_parameters({"answer": [0, 1]}), "whole-number label to each"),
    ],
)
def test_a_run_that_cannot_be_done_says_why(method, words, inputs, run):
    assert words in run(replace(inputs, y=None, n_clusters=None), method).cause


def test_a_method_that_is_given_examples_uses_labels_and_is_scored_on_the_other_rows(inputs, run):
    method = METHODS["gpgc-adaptive"].with_parameters({"examples": 20, "generations": 2})
    # With these classes, a row is right only by chance unless it was an example.
    noisy = replace(inputs, y=np.random.default_rng(0).integers(3, size=len(inputs.X)))
    record = run(noisy, method)
    rows, labels = json.loads(record["details"])["example_rows"], np.array(record["labels"])
    assert method.uses_labels and len(rows) == 20
    assert adjusted_rand_score(noisy.y[rows], labels[rows]) == 1
    others = adjusted_rand_score(np.delete(noisy.y, rows), np.delete(labels, rows))
    assert record["scores"]["ari"] == others != adjusted_rand_score(noisy.y, labels)
