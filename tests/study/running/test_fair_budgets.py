"""Random search at the budget of evolution, and scores that are tracked through a search."""

from unittest import mock

import numpy as np
import pytest
from sklearn.datasets import load_wine
from sklearn.metrics import adjusted_rand_score

from gpclust import GPGC
from gpclust.analysis.figures import by_evaluations
from gpclust.analysis.results import read_results
from gpclust.study.loading import load_run
from gpclust.study.running import fitting
from tests.study.in_process import OWN, by_run, run_study, table
from tests.study.own_code import purity
from tests.study.project import SMALL

pytestmark = pytest.mark.slow
CONTROL = SMALL | {"search": "random", "max_evaluations": "as_evolved"}
CONFIG = {
    "datasets": ["wine"],
    "methods": ["random", "gp", "kmeans++"],
    "method_definitions": {"gp": SMALL, "random": CONTROL},
}


def test_a_control_spends_what_evolution_did_whether_or_not_that_run_is_stored(tmp_path):
    with mock.patch.object(fitting, "fit") as twins_fit:
        folder, n_fits = run_study(tmp_path / "both", CONFIG)
    spent = table(folder).pivot(index="seed", columns="method", values="n_evaluations")
    assert spent["random"].tolist() == spent["gp"].tolist() and spent["gp"].nunique() == 2
    assert (n_fits, twins_fit.call_count) == (6, 0) and spent["kmeans++"].isna().all()
    last = table(folder, "generations").groupby(["method", "seed"])["evaluations"].last()
    assert last["random"].tolist() == spent["random"].tolist()

    alone, _ = run_study(tmp_path / "alone", CONFIG | {"methods": ["random"]})
    assert (
        table(alone, "labels")["labels"]
        .map(list)
        .equals(table(folder, "labels")["labels"][:2].map(list))
    )
    assert load_run(alone, "wine", "random", 1).n_evaluations_ == spent["gp"][1]


def test_a_tracked_score_is_that_of_a_search_stopped_there_and_changes_no_result(tmp_path):
    plain = table(run_study(tmp_path, CONFIG)[0])
    folder, n_fits = run_study(tmp_path, CONFIG | {"track": ["ari"]})
    assert n_fits == 4
    for column in ("fitness", "ari", "n_evaluations", "parameters"):
        assert table(folder)[column].equals(plain[column])
    assert run_study(tmp_path, CONFIG | {"track": ["ari", f"{OWN}.purity"]})[1] == 0

    X, classes = load_wine(return_X_y=True)
    history = by_run(folder, "generations").sort_index().loc["wine", "gp", 1]
    assert history["ari"].nunique() > 1
    for row in history.itertuples():
        search = {"population_size": 40, "n_elites": 2, "generations": row.generation + 1}
        labels = GPGC(**search, random_state=1).fit(X).labels_
        assert row.ari == pytest.approx(adjusted_rand_score(classes, labels))
        assert row.purity == purity(X, labels, classes)

    panels = by_evaluations.draw(read_results(folder).experiment("main")).axes
    assert [panel.get_ylabel() for panel in panels] == ["ARI", "purity"]
    means = table(folder).groupby("method", sort=False)[["n_evaluations", "ari"]]
    ends = [line.get_xydata()[-1] for line in panels[0].lines]
    np.testing.assert_allclose(ends, means.agg({"n_evaluations": "max", "ari": "mean"})[:2])


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("method", ["gpkm-mt-conn", "gpgc-adaptive"])
def test_every_evolved_method_is_tracked_and_has_a_control(tmp_path, method):
    definitions = {"gp": SMALL | {"method": method}, "random": CONTROL | {"method": method}}
    config = CONFIG | {"method_definitions": definitions, "track": "nmi", "seeds": 1}
    folder, _ = run_study(tmp_path, config)
    assert table(folder)["n_evaluations"][:2].nunique(dropna=False) == 1
    assert table(folder, "generations")["nmi"].between(0, 1).all()


@pytest.mark.slow
def test_mock_has_a_control(tmp_path):
    evolved = {"method": "mock", "max_clusters": 3, "generations": 3, "n_controls": 1}
    control = evolved | {"search": "random", "max_evaluations": "as_evolved"}
    definitions = {"gp": evolved, "random": control}
    folder, _ = run_study(tmp_path, CONFIG | {"method_definitions": definitions, "seeds": 1})
    spent = table(folder).set_index("method")["n_evaluations"]
    assert spent["gp"] == spent["random"] > 6
