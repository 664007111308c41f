"""The papers' figures stand beside only those runs that were made on the papers' terms."""

import json

import numpy as np
import pandas as pd
import pytest

from gpclust.analysis.results import read_results
from gpclust.datasets.catalog import PAPER_DATASETS
from gpclust.methods.registry import METHODS
from gpclust.metrics import pairwise_f_measure
from tests.analysis.studies import TRUTH, change, made, text, write_study
from tests.reference import HANDL_FILES, printed_ari
from tests.study.in_process import run_study

AUTHORS_FILE = {
    "data_source": "file",
    "n_rows": 1254,
    "connectedness": 49.4052,
    "sparsity": 0.379836,
}


def study(folder, scores):
    """As if on generated data of the papers' shapes, with each method as it is built in."""
    write_study(folder, scores)
    shapes = [PAPER_DATASETS.get(name, PAPER_DATASETS["10d10c"])._asdict() for name in scores]
    sizes = {key: [shape[key] for shape in shapes] for key in ("n_features", "n_clusters")}
    change(folder, "datasets", definition=list(map(json.dumps, shapes)), **sizes)
    change(folder, "runs", base_method=lambda runs: runs["method"])
    return folder


def test_published_figures_stand_beside_both_kinds_of_ari(tmp_path):
    one_cluster = np.zeros(len(TRUTH), int)
    scores = {"ng-3nn": [0], "mine": [0], "kmeans": [0]}
    study(tmp_path, dict.fromkeys(("10d10cGaussian", "50d20c", "cells"), scores))
    change(tmp_path, "runs", f_measure=pairwise_f_measure(TRUTH, one_cluster))
    table = made("published", read_results(tmp_path)).frame.set_index(["dataset", "method"])
    assert table.index.tolist() == [
        ("10d10cGaussian", "ng-3nn"),
        ("50d20c", "ng-3nn"),
        ("50d20c", "kmeans"),
    ]
    first = table.iloc[0]
    assert (first["ari"], first["published_ari_as_printed"]) == (0, 0.248)
    assert first["ari_as_printed"] == pytest.approx(printed_ari(TRUTH, one_cluster))
    assert table["published_f_measure"].iloc[2] == 0.3823


@pytest.mark.slow
@pytest.mark.parametrize(
    ("table", "columns", "reason"),
    [
        (
            "runs",
            {"parameters": '{"generations": 2, "population_size": 16}'},
            "generations=2, population_size=16",
        ),
        ("runs", {"parameters": '{"objective": "mine.compact"}'}, "objective=mine.compact"),
        ("runs", {"parameters": '{"unheard_of": 1}'}, "unheard_of=1"),
        ("runs", {"base_method": "kmeans++"}, "another method"),
        ("runs", {"preparation": "raw, PCA(n_components=2)"}, "another preparation"),
        ("datasets", {"n_rows": 1000}, "other data"),
        ("datasets", {"connectedness": 49.5}, "other data"),
        ("datasets", {"n_features": 49}, "other data"),
        (
            "datasets",
            {"data_source": "generated", "definition": '{"generator": "gaussian"}'},
            "other data",
        ),
    ],
)
def test_a_papers_name_is_not_enough(tmp_path, table, columns, reason):
    study(tmp_path, {"50d20c": {"gpgc-aic": [1.0]}})
    change(
        tmp_path, "runs", data_source="file", parameters='{"generations": 100, "random_state": 3}'
    )
    change(tmp_path, "datasets", **AUTHORS_FILE)
    before = made("published", read_results(tmp_path))
    assert len(before.frame) == len(before.findings) == 1
    change(tmp_path, table, **columns)
    after = made("published", read_results(tmp_path))
    assert after.frame.empty and not after.findings
    assert f"gpgc-aic on 50d20c ({reason})" in text("published", read_results(tmp_path))


@pytest.mark.parametrize(("dataset", "is_compared"), [("10d100c", True), ("10d20c", False)])
def test_mock_may_be_allowed_more_clusters_only_where_the_truth_has_more(
    tmp_path, dataset, is_compared
):
    change(study(tmp_path, {dataset: {"mock": [1.0]}}), "runs", parameters='{"max_clusters": 150}')
    assert len(made("published", read_results(tmp_path)).frame) == is_compared


@pytest.mark.parametrize("method", ["optics-elki", "gpkm-mt-conn", "gpkm-mt-intra"])
def test_recorded_defaults_are_no_change(tmp_path, method):
    parameters = json.dumps(METHODS[method].build(7, 10).get_params())
    change(study(tmp_path, {"100d10c": {method: [1.0]}}), "runs", parameters=parameters)
    assert len(made("published", read_results(tmp_path)).frame) == 1


def test_a_real_study_compares_its_built_in_methods_and_no_redefined_one(tmp_path):
    config = {
        "datasets": ["10d20cGaussian"],
        "methods": ["kmeans++", "ng-2nn", "gpgc-aic"],
        "seeds": 1,
    }
    config["method_definitions"] = {"gpgc-aic": {"population_size": 16, "generations": 2}}
    results = read_results(run_study(tmp_path, config)[0])
    assert made("published", results).frame["method"].tolist() == ["kmeans++", "ng-2nn"]
    assert "(generations=2, population_size=16)" in text("published", results)


@pytest.mark.slow
def test_every_file_of_the_authors_and_every_method_of_theirs_is_recognised(
    tmp_path, published_data, pytestconfig
):
    files = {
        name: {"path": str(published_data / "handl" / file)} for name, file in HANDL_FILES.items()
    }
    methods = [*pd.read_csv(pytestconfig.rootpath / "data/published/gpgc.csv")["method"].unique()]
    experiments = {
        "files": {"datasets": list(files), "methods": ["ng-2nn"]},
        "methods": {"datasets": ["10d20cGaussian"], "methods": methods},
        "features": {"datasets": ["100d10c"], "methods": ["kmeans"]},
    }
    config = {"seeds": 1, "experiments": experiments, "dataset_definitions": files}
    results = read_results(run_study(tmp_path, config)[0])
    assert len(made("published", results).frame) == len(results.runs) == len(files) + len(methods)
