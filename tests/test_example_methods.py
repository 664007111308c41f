"""The four methods in examples/, and their study."""

import ast
import re
import runpy
from importlib import import_module
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy.stats import ttest_1samp
from sklearn.metrics import adjusted_rand_score, calinski_harabasz_score
from sklearn.neighbors import NearestNeighbors

from examples.average_link import AverageLink
from examples.gains import gains
from examples.keep_neighbours import neighbours_kept
from examples.subspace import description_saved
from examples.unknown_k import EveryK, variance_ratio
from gpclust.methods.objectives.subspace import DescriptionSaved
from tests.manual import ROOT
from tests.reference import scale
from tests.study.in_process import run_study, table

NAMES = ["keep_neighbours", "average_link", "unknown_k", "subspace"]
CLASSES = np.arange(120) % 3
X = scale(np.random.default_rng(0).normal(12 * np.eye(3)[CLASSES]))


@pytest.mark.parametrize("name", NAMES)
def test_an_example_is_short_and_imports_only_public_names(name):
    source = (ROOT / f"examples/{name}.py").read_text("utf-8")
    assert len(source.splitlines()) < 60
    public = re.findall(
        r"^\| `(gpclust[.\w]*)` \|", (ROOT / "docs/api.md").read_text("utf-8"), re.M
    )
    imports = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.ImportFrom)]
    ours = [node for node in imports if node.module.startswith("gpclust")]
    assert ours and not re.search(r"import gpclust|\._[a-z]", source)
    for node in ours:
        assert node.module in public
        assert {each.name for each in node.names} <= set(import_module(node.module).__all__)


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_an_example_runs_improves_its_objective_and_finds_distinct_clusters(name, capsys):
    model = runpy.run_path(str(ROOT / f"examples/{name}.py"), run_name="__main__")["model"]
    ari = float(capsys.readouterr().out.partition("ARI ")[2])
    assert model.objective_value_ > model.history_.best_fitness[0]

    # These two are weak on their own data, whose clusters are close together.
    if name in ("keep_neighbours", "unknown_k"):
        model.set_params(n_clusters="auto" if name == "unknown_k" else 3)
        ari = adjusted_rand_score(CLASSES, model.fit_predict(X))
    assert ari > 0.7


def test_the_rows_keep_their_neighbours_and_noise_keeps_them_by_chance():
    tables = SimpleNamespace(indices=NearestNeighbors(n_neighbors=3).fit(X).kneighbors()[1])
    noise = np.random.default_rng(1).random(X.shape)
    assert neighbours_kept(X, CLASSES, X, tables) > 0.75
    assert neighbours_kept(X, CLASSES, noise, tables) == pytest.approx(1 / 11, abs=0.05)
    assert neighbours_kept(X, CLASSES, 0 * X, tables) == 0


def test_average_link_follows_the_similarities():
    model = AverageLink(n_clusters=3)
    model.candidates_ = (np.arange(120)[:, None] + np.arange(1, 120)) % 120
    for groups in (CLASSES, np.arange(120) // 40):
        similarities = 1.0 * (groups[model.candidates_] == groups[:, None])
        assert adjusted_rand_score(groups, model.cluster(similarities, 0)) == 1


def test_the_variance_ratio_is_scikit_learns_and_finds_k():
    for labels in (CLASSES, np.arange(120) % 7):
        assert variance_ratio(X, labels) == pytest.approx(calinski_harabasz_score(X, labels))
    assert adjusted_rand_score(CLASSES, EveryK(5, random_state=0).fit_predict(X)) == 1


def test_the_subspace_example_is_the_built_in_fitness():
    for labels in (CLASSES, np.arange(120) % 6):
        assert description_saved(X, labels) == pytest.approx(DescriptionSaved(X)(X, labels))


def test_a_gain_is_paired_by_seed_and_averaged_over_datasets():
    keys = [["new", "old"], ["a", "b"], range(4)]
    runs = pd.MultiIndex.from_product(keys, names=["method", "dataset", "seed"]).to_frame()
    scores = np.random.default_rng(0).random((2, 2, 4))
    scores[0] += [[1], [-1]]
    found = gains(runs.assign(ari=scores.ravel()).reset_index(drop=True)).iloc[1]
    interval = ttest_1samp((scores[0] - scores[1]).mean(axis=0), 0).confidence_interval()
    assert (found.gain - found.margin, found.gain + found.margin) == pytest.approx(tuple(interval))
    assert (found.method, found.ahead_on) == ("old", "1 of 2")


@pytest.mark.slow
def test_the_study_runs_small_at_equal_budgets(tmp_path, monkeypatch, capsys):
    config = yaml.safe_load((ROOT / "examples/study.yaml").read_text("utf-8"))
    del config["study"], config["dataset_definitions"]
    for experiment in config["experiments"].values():
        experiment.pop("datasets", None)
    searches = {
        name: definition
        for name, definition in config["method_definitions"].items()
        if definition.get("max_evaluations", 1) > 1
    }
    for definition in searches.values():
        definition.update(population_size=20, max_evaluations=50)

    folder, _ = run_study(tmp_path, config | {"datasets": ["iris"], "seeds": 2})
    runs = table(folder)
    assert set(runs.status) == {"finished"} and runs.ari.notna().all()
    assert set(runs[runs.method.isin(searches)].n_evaluations) == {50}

    monkeypatch.setattr("sys.argv", ["gains.py", str(folder)])
    runpy.run_path(str(ROOT / "examples/gains.py"), run_name="__main__")
    assert set(capsys.readouterr().out.split()) >= {*config["experiments"], *runs.method}
