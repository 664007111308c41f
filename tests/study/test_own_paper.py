"""One study with scores, globs, categories, labellings and steps, checked against work by hand."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets, metrics
from sklearn.cluster import AgglomerativeClustering
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler, minmax_scale

from gpclust import GPGC, AdaptiveGPGC, InputError
from gpclust.baselines import KMeans
from gpclust.explain.findings import Findings
from gpclust.formats import results_columns as schemas
from gpclust.gp.expression import count_nodes
from gpclust.study.config.scores import TAKEN_NAMES
from gpclust.study.loading import load_run
from tests.study.in_process import OWN, by_run, mixed_table, run_study, table
from tests.study.project import SMALL

IRIS, SPECIES = datasets.load_iris(return_X_y=True)
WARD = {"method": "sklearn.cluster.AgglomerativeClustering", "given_k": True}
STEPS = [
    "sklearn.preprocessing.StandardScaler",
    {"step": "sklearn.decomposition.PCA", "n_components": 2},
]
BUILT_IN = ["nmi", "ami", "accuracy", "silhouette", "davies_bouldin", "calinski_harabasz"]
TRIVIAL = {"population_size": 8, "generations": 1}


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    data = tmp_path_factory.mktemp("data")
    mixed_table().to_csv(data / "mixed table.csv.gz", index=False)
    return {
        "seeds": 1,
        "data_folder": str(data),
        "datasets": ["iris", "tables"],
        "methods": ["small", "adaptive", "reduced", "ward", "mixture", "one"],
        "scores": [
            *BUILT_IN,
            *(f"{OWN}.{name}" for name in ("purity", "broken", "wordy")),
            {"score": f"{OWN}.n_wrong", "direction": "lower", "name": "slips"},
        ],
        "rank_by": "NMI",
        "dataset_definitions": {
            "tables": {"path": "*.csv.gz", "label_column": ["kind", "coarse"], "scale": "standard"}
        },
        "method_definitions": {
            "small": SMALL,
            "adaptive": {"method": "gpgc-adaptive", "scale": "auto", **TRIVIAL},
            "reduced": {"method": "kmeans++", "before": STEPS},
            "ward": WARD | {"on_datasets": {"tables": {"n_clusters": 2}}},
            "mixture": {"method": "sklearn.mixture.GaussianMixture", "given_k": "n_components"},
            "one": {"method": "kmeans", "n_clusters": 1, "scale": False},
        },
    }


@pytest.fixture(scope="module")
def folder(config, tmp_path_factory):
    return run_study(tmp_path_factory.mktemp("study"), config)[0]


def labels_of(folder, dataset, method):
    return by_run(folder, "labels")["labels"][dataset, method, 0]


def test_scores_are_scikit_learns_on_the_scaled_rows(folder):
    run, labels = by_run(folder).loc["iris", "ward", 0], labels_of(folder, "iris", "ward")
    counts, X = metrics.confusion_matrix(SPECIES, labels), minmax_scale(IRIS)
    assert run[[*BUILT_IN, "purity", "slips"]].tolist() == pytest.approx(
        [
            metrics.normalized_mutual_info_score(SPECIES, labels),
            metrics.adjusted_mutual_info_score(SPECIES, labels),
            counts.max(axis=1).sum() / 150,
            metrics.silhouette_score(X, labels),
            metrics.davies_bouldin_score(X, labels),
            metrics.calinski_harabasz_score(X, labels),
            counts.max(axis=0).sum() / 150,
            (labels != SPECIES).sum(),
        ]
    )
    first = table(folder, "experiments").iloc[0]
    directions = dict(zip(first["scores"], first["score_directions"], strict=True))
    assert [name for name in directions if directions[name] < 0] == ["davies_bouldin", "slips"]
    assert first["rank_by"] == "nmi"


def test_a_score_that_raises_or_is_undefined_leaves_a_gap_with_its_reason(folder):
    run = by_run(folder).loc["iris", "one", 0]
    errors = json.loads(run["score_errors"])
    assert errors == {
        **dict.fromkeys(BUILT_IN[3:], "there is one cluster"),
        "broken": "ZeroDivisionError: division by zero",
        "wordy": "it returned 'good', not a number",
    }
    assert run[list(errors)].isna().all()
    assert (run["status"], run["accuracy"]) == ("finished", pytest.approx(1 / 3))


def test_no_score_can_take_a_columns_name():
    assert set(schemas.RUNS.names) <= TAKEN_NAMES


def test_a_run_has_its_best_score_over_the_labellings(folder):
    frame, labels = mixed_table(), labels_of(folder, "mixed-table", "ward")
    run = by_run(folder).loc["mixed-table", "ward", 0]
    for name, score in [
        ("ari", metrics.adjusted_rand_score),
        ("ami", metrics.adjusted_mutual_info_score),
    ]:
        first, second = (score(frame[column], labels) for column in ("kind", "coarse"))
        assert run[name] == pytest.approx(max(first, second)) != min(first, second)
    about = table(folder, "datasets")
    assert about[["n_labellings", "n_clusters"]].to_numpy().tolist() == [[1, 3], [2, 3]]
    assert about["data_source"].tolist() == ["bundled", "file"]


def test_each_method_is_given_what_the_results_say(folder):
    assert by_run(folder)["preparation"].tolist() == [
        *("min-max", "as it is", "raw, StandardScaler, PCA(n_components=2)"),
        *("min-max", "min-max", "raw"),
        *(
            "one-hot, standard",
            "as it is",
            "one-hot, standard, StandardScaler, PCA(n_components=2)",
        ),
        *("one-hot, standard", "one-hot, standard", "one-hot, raw"),
    ]
    reduced = PCA(2).fit_transform(StandardScaler().fit_transform(IRIS))
    expected = KMeans(3, scale=False, random_state=0).fit_predict(reduced)
    assert labels_of(folder, "iris", "reduced").tolist() == expected.tolist()

    frame = mixed_table()[["size", "colour", "mass"]]
    expected = AdaptiveGPGC(random_state=0, **TRIVIAL).fit_predict(frame)
    assert labels_of(folder, "mixed-table", "adaptive").tolist() == expected.tolist()
    numbers = frame[["size", "mass"]].fillna(frame["size"].median())
    encoded = np.c_[StandardScaler().fit_transform(numbers), pd.get_dummies(frame["colour"])]
    expected = AgglomerativeClustering(2).fit_predict(encoded)
    assert metrics.adjusted_rand_score(labels_of(folder, "mixed-table", "ward"), expected) == 1
    assert by_run(folder)["silhouette"]["mixed-table", "ward", 0] == pytest.approx(
        metrics.silhouette_score(encoded, expected)
    )


def test_formula_sizes_are_those_of_the_model_and_its_explanation(folder):
    model, runs = load_run(folder, "iris", "small", 0), by_run(folder)
    assert type(model) is GPGC
    sizes = [model.structure().formulas, Findings.of(model, model.rows_).formulas]
    before, after = (count_nodes(*formulas) for formulas in sizes)
    assert runs.loc["iris", "small", 0][["n_nodes", "n_nodes_simplified"]].tolist() == [
        before,
        after,
    ]
    assert after < before
    assert runs.loc["iris", "ward", 0][["n_nodes", "n_nodes_simplified"]].isna().all()


def test_every_run_loads_and_takes_rows_as_the_dataset_has_them(folder):
    for (dataset, method, seed), labels in by_run(folder, "labels")["labels"].items():
        model = load_run(folder, dataset, method, seed)
        assert model.labels_.tolist() == labels.tolist()
        if hasattr(model, "predict"):
            rows = IRIS if dataset == "iris" else mixed_table().dropna()[["size", "colour", "mass"]]
            known = slice(None) if dataset == "iris" else rows.index
            assert model.predict(rows).tolist() == labels[known].tolist()


@pytest.mark.parametrize(
    ("run", "words"),
    [
        (("irs", "ward", 0), "did you mean 'iris'"),
        (("iris", "wart", 0), "did you mean 'ward'"),
        (("iris", "ward", 3), "unknown seed 3; choose from 0"),
    ],
)
def test_a_run_that_is_not_there_gets_the_choices(folder, run, words):
    with pytest.raises(InputError, match=words):
        load_run(folder, *run)


def test_a_run_loads_from_the_parquet_files_and_the_source_alone(folder, tmp_path):
    for path in folder.glob("*.parquet"):
        shutil.copy(path, tmp_path)
    model = load_run(tmp_path, "mixed-table", "mixture", 0)
    assert model.labels_.tolist() == labels_of(folder, "mixed-table", "mixture").tolist()


def test_a_model_that_does_not_give_the_stored_labels_is_refused(tmp_path):
    definitions = {"m": {"method": f"{OWN}.Unseeded"}}
    config = {"datasets": ["iris"], "methods": ["m"], "method_definitions": definitions}
    with pytest.raises(InputError, match="does not give the stored labels"):
        load_run(run_study(tmp_path, config)[0], "iris", "m")


def test_adding_a_score_refits_nothing_and_a_step_refits_its_method(tmp_path, capsys):
    config = {"datasets": ["iris"], "methods": ["kmeans", "doc"]}
    folder, n_fits = run_study(tmp_path, config)
    before = table(folder)
    config["scores"] = ["silhouette", f"{OWN}.broken"]
    assert (n_fits, run_study(tmp_path, config)[1]) == (4, 0)
    assert table(folder)["silhouette"].notna().all()
    assert table(folder)["finished"].equals(before["finished"])
    assert capsys.readouterr().err.count("return 1 / 0") == 1
    config["method_definitions"] = {"kmeans": {"before": STEPS[0]}}
    assert run_study(tmp_path, config)[1] == 2
