"""Arguments for the user's code, their generators, and all that a run records."""

import json

import numpy as np
import pytest

from gpclust import InputError
from gpclust.analysis.results import read_results
from gpclust.cli.main import main
from gpclust.runtime.digests import forget_sources
from gpclust.study.config.study import Study
from gpclust.study.loading import load_run
from gpclust.study.storage.facts import source_digest
from gpclust.study.storage.layout import Layout
from gpclust.study.storage.sources import load_dataset
from tests.analysis.studies import text
from tests.study import own_code
from tests.study.in_process import OWN, run_study, table
from tests.study.project import SMALL

STRIPES = {"generator": f"{OWN}.stripes", "n_clusters": 3}


def config(methods, dataset=STRIPES, **others):
    return {
        "datasets": ["d"],
        "dataset_definitions": {"d": dataset},
        "methods": list(methods),
        "method_definitions": methods,
    } | others


def cut(level):
    return {"method": f"{OWN}.Cut", "test": {"function": f"{OWN}.above", "level": level}}


def test_arguments_reach_methods_and_scores_and_count_in_the_keys(tmp_path):
    scores = [f"{OWN}.purity", {"score": f"{OWN}.scaled_purity", "factor": "1e2"}]
    folder, _ = run_study(tmp_path, config({"low": cut(0.2), "high": cut(0.8)}, scores=scores))
    runs = table(folder)
    assert runs["n_above_"][0] > runs["n_above_"][1] > 0
    assert [name for name in runs if name.endswith("_")] == ["n_above_"]
    np.testing.assert_allclose(runs["scaled_purity"], 100 * runs["purity"])

    scores[1]["factor"] = 2
    changed = config({"low": cut(0.2), "high": cut(0.7)}, scores=scores)
    assert run_study(tmp_path, changed)[1] == 1
    np.testing.assert_allclose(table(folder)["scaled_purity"], 2 * table(folder)["purity"])


@pytest.mark.slow
def test_an_objective_takes_arguments_as_a_function_or_as_a_class(tmp_path):
    methods = {
        name: SMALL
        | {"grid": {"objective": [{"function": f"{OWN}.{name}", "k": k} for k in (3, 9)]}}
        for name in ("near_k", "NearK")
    }
    runs = table(run_study(tmp_path, config(methods, seeds=1))[0])
    assert runs["objective_value"].tolist() == (-abs(runs["n_clusters"] - [3, 9, 3, 9])).tolist()
    assert runs["n_clusters"][0] < runs["n_clusters"][1] == runs["n_clusters"][3]


def datasets_of(definition):
    return Study({"study": "s"} | config({"kmeans": {}}, definition)).datasets


def test_a_generators_replicates_get_the_seeds_in_turn():
    replicates = datasets_of(STRIPES | {"replicates": 2, "data_seed": 4, "gap": 2.0})
    for dataset, seed in zip(replicates.values(), (4, 5), strict=True):
        made = load_dataset(dataset, Layout("s"))[0]
        np.testing.assert_array_equal(made.X, own_code.stripes(3, gap=2, random_state=seed)[0])
        assert made.labellings[0].tolist() == [0, 1, 2] * 20


def test_a_generators_code_counts_and_what_it_returns_is_checked(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    source = tmp_path / "own_generator.py"
    source.write_text("def make():\n    return [[1, 2], [3, None]]\n")
    forget_sources()
    (dataset,) = datasets_of({"generator": "own_generator.make"}).values()
    with pytest.raises(InputError, match=r"^own_generator.make must return a table.*\Z"):
        load_dataset(dataset, Layout("s"))
    before = source_digest(dataset, Layout("s"))
    source.write_text("def make():\n    return [[1, 2], [3, 4]]\n")
    forget_sources()
    assert source_digest(dataset, Layout("s")) != before


@pytest.mark.slow
def test_fronts_are_kept_and_merged_and_methods_are_ranked_by_size(tmp_path):
    methods = {"kmeans++": {}, "plain": SMALL, "front": SMALL | {"selection": "nsga2"}}
    figures = ["box_plots", "critical_difference", "time_vs_ari", "ari_by_size", "trees"]
    blurred = STRIPES | {"gap": 1.5}
    folder, _ = run_study(tmp_path / "a", config(methods, blurred, rank_by="size", figures=figures))
    fronts = table(folder, "fronts").query("method == 'front' and seed == 1")
    front = load_run(folder, "d", "front", 1).front_
    assert fronts["row"].tolist() == list(front.index) != [0]
    for column in front:
        assert list(map(np.ndarray.tolist, map(np.array, fronts[column]))) == list(front[column])

    assert main(["analyze", str(folder)]) == 0
    ranks = table(folder / "tables/main", "ranks").set_index("method")
    assert ranks["mean_rank"].dropna().to_dict() == {"front": 1, "plain": 2}
    said = text("ranks", read_results(folder).experiment("main"))
    assert "lower is better" in said and "The size is not recorded for kmeans++" in said

    rank_by = {"score": "n_above_", "direction": "lower"}
    cuts = {"a": cut(0.2), "b": cut(0.8)}
    other, _ = run_study(tmp_path / "b", config(cuts, blurred, rank_by=rank_by))
    assert main(["study", "merge", str(folder), str(other)]) == 0
    assert table(other, "fronts").equals(table(folder, "fronts"))
    assert all(json.loads(errors) == {} for errors in table(other)["score_errors"])
    places = read_results(other).experiment("main").ranked.standings.ranks
    assert places.loc["d"].to_dict() == {"a": 2, "b": 1}
