import io
import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from gpclust import GPGC, InputError, load
from gpclust.geometry.limits import require_measurable
from gpclust.methods.registry import METHODS

FEATURES = ["bill (mm)", "mass", "größe"]


def written():
    return pd.read_csv("out/labels.csv", dtype=str, keep_default_na=False)


def test_fit_writes_what_the_estimator_finds_beside_the_ids(fit, birds):
    outcome = fit("birds.csv", "--seed", 5, "--label-column", "kind", report=True)
    model = GPGC(generations=3, population_size=24, random_state=5).fit(birds[FEATURES])
    expected = birds[["ring", "kind"]].assign(cluster=model.labels_.astype(str))
    pd.testing.assert_frame_equal(written(), expected)
    assert load("out/model.json").formulas_ == model.formulas_
    assert sorted(path.name for path in Path("out").iterdir()) == [
        "labels.csv",
        "model.json",
        "profile.csv",
        "report.html",
        "rules.json",
    ]
    for told in (
        "Read 29 rows and 3 features",
        "generation 3/3",
        f"left, best fitness {model.fitness_:.4g}, K = {model.n_clusters_}",
        f"ARI {adjusted_rand_score(birds['kind'], model.labels_):.3f}",
        "holds the rows of your data",
    ):
        assert told in outcome.err


@pytest.mark.parametrize("method", ["gpgc-st", "kmeans", "optics"])
def test_threads_and_true_classes_change_no_label(method, fit, birds):
    birds.assign(kind=np.random.default_rng(0).permutation(birds["kind"])).to_csv("mixed.csv")
    assert fit("birds.csv", "--quiet", method=method) == (0, "", "")
    plain = written()["cluster"]
    flags = ["--jobs", 3, "--label-column", "kind", "--overwrite"]
    assert fit("mixed.csv", *flags, method=method).code == 0
    assert written()["cluster"].equals(plain)


@pytest.mark.slow
@pytest.mark.parametrize("method", METHODS)
def test_every_method_fits_and_predicts_its_own_labels(method, fit, gpclust, birds):
    assert fit("birds.csv", *["--generations", 5] * (method == "mock"), method=method).code == 0
    assert gpclust("predict", "out", "birds.csv").out == Path("out/labels.csv").read_text("utf-8")
    assert (gpclust("explain", "out").code == 0) == METHODS[method].evolves


def test_by_default_it_needs_no_k_and_names_the_columns_that_it_set_aside(gpclust):
    rng, kinds = np.random.default_rng(0), np.repeat([0, 1, 2], 60)
    frame = pd.DataFrame(rng.normal(8 * np.eye(3)[kinds]), columns=["a", "b", "c"])
    frame.assign(luck=rng.random(180)).to_csv("data.csv", index=False)
    told = gpclust("fit", "data.csv", "--out", "out", "--no-report").err
    assert "Not used to measure distances, as showing no clusters: 'luck'." in told
    assert written()["cluster"].astype(int).tolist() == kinds.tolist()


def test_noise_is_counted_and_its_scoring_stated(fit, birds):
    birds.loc[len(birds)] = ["999", 400, 90000, 90, "tern"]
    birds.to_csv("stray.csv", index=False)
    outcome = fit("stray.csv", "--label-column", "kind", method="hdbscan", report=True)
    assert written()["cluster"].iloc[-1] == "-1"
    assert f"Noise, labelled -1: {(written()['cluster'] == '-1').sum()} row" in outcome.err
    assert "each noise row in its nearest cluster" in outcome.err
    assert "<bdi>Noise</bdi></h3>" in Path("out/report.html").read_text("utf-8")


def test_a_dropped_row_keeps_its_place_and_has_no_cluster(fit, birds):
    birds.assign(mass=birds["mass"].mask(birds.index == 2)).to_csv("gap.csv", index=False)
    assert fit("gap.csv", "--missing", "drop", method="kmeans++").code == 0
    assert written()["ring"].equals(birds["ring"])
    assert "".join(c or "_" for c in written()["cluster"]) == "00_" + "0" * 12 + "1" * 9 + "2" * 5


def test_ids_stay_text_in_a_spreadsheet_and_keep_clear_of_the_cluster_column(fit, birds):
    risky, harmless = ["=1+1", "@SUM(A1)", "+cmd|x", "-2+3"], ["-1", "+2.5", "a=b", 'q,"r"']
    ids = (risky + harmless + ["x"] * 29)[:29]
    birds.assign(**{"=id": ids, "cluster": "old"}).to_csv("ids.csv", index=False)
    fit("ids.csv", method="kmeans")
    assert list(written()) == ["ring", "kind", "'=id", "input_cluster", "cluster"]
    assert written()["'=id"][:8].tolist() == [f"'{text}" for text in risky] + harmless


def test_an_earlier_fit_is_replaced_only_when_asked_and_then_wholly(fit, birds):
    Path("out").mkdir()
    for name in ("report.html", "notes.txt"):
        Path("out", name).write_text("mine")
    assert "report.html exists" in fit("birds.csv").error()
    assert "none.csv" in fit("none.csv", "--overwrite").error()
    assert Path("out/report.html").read_text() == "mine"
    assert fit("birds.csv", "--overwrite").code == 0
    assert sorted(path.name for path in Path("out").iterdir()) == [
        "labels.csv",
        "model.json",
        "notes.txt",
        "profile.csv",
    ]
    assert "also an input" in fit("out/labels.csv", "--overwrite").error()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--method", "gpgc"], "no method 'gpgc'; choose from gpgc-adaptive, gpgc-st"),
        (["--method", "kmeans"], "give --n-clusters"),
        (["--method", "kmeans", "--n-clusters", "auto"], "'n_clusters' parameter"),
        (["--method", "gpgc-aic", "--n-clusters", 3], "--n-clusters does not apply"),
        (["--method", "hdbscan", "--time-limit", 3], "--time-limit does not apply"),
        (["--method", "hdbscan", "--formulas-only"], "has no formulas"),
        (["--set", "trees=3"], "no parameter 'trees'; it has"),
        (["--set", "n_elites=many"], "'n_elites' parameter"),
        (["--set", "n_trees"], "NAME=VALUE"),
        (["--set", "random_state=1"], "give --seed"),
        (["--seed", -1], "--seed"),
        (["--generations", 0], "--generations"),
        (["--time-limit", "nan"], "--time-limit"),
        (["--jobs", 0], "--jobs"),
        (["--out", "birds.csv"], "is a file"),
        (["--out", "birds.csv/out"], "cannot write to"),
    ],
)
def test_bad_flags_get_one_line(flags, message, gpclust, birds):
    assert message in gpclust("fit", "birds.csv", "--out", "out", *flags).error()
    assert not Path("out").exists()


def test_set_reaches_the_estimator(fit, birds):
    fit("birds.csv", "--set", "n_trees=2", "--set", "scale=False", "--set", "crossover=same-index")
    model = load("out/model.json")
    assert (len(model.formulas_), model.scale, model.crossover) == (2, False, "same-index")


def test_a_time_limit_keeps_the_best_so_far(fit, birds):
    outcome = fit("birds.csv", "--generations", 10**9, "--time-limit", 0.05)
    assert outcome.code == 0 and "The time limit ended the search" in outcome.err
    assert load("out/model.json").stop_reason_ == "time_limit"


@pytest.mark.slow
def test_ctrl_c_keeps_the_best_so_far(birds, tmp_path):
    command = [sys.executable, "-m", "gpclust.cli", "fit", "birds.csv", "--out", "out"]
    with subprocess.Popen(
        [*command, "--generations", "1000000000", "--population-size", "24"],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        try:
            told = b""
            while b"generation 1/" not in told:
                told += (chunk := process.stderr.read1())
                assert chunk, told
            process.send_signal(signal.SIGINT)
            told += process.communicate(timeout=300)[1]
        finally:
            process.kill()
    assert process.returncode == 130 and b"Traceback" not in told
    model = load(tmp_path / "out/model.json")
    assert model.stop_reason_ == "interrupted"
    assert pd.read_csv(tmp_path / "out/labels.csv")["cluster"].tolist() == model.labels_.tolist()
    assert "Ctrl-C ended the search" in (tmp_path / "out/report.html").read_text("utf-8")


def test_ctrl_c_while_simplifying_keeps_the_model(fit, gpclust, birds, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("gpclust.cli.fit_folder.find", lambda *_: signal.default_int_handler(2, None))
        assert fit("birds.csv").code == 130
    assert "Simplified from" in gpclust("explain", "out").out


def test_predict_matches_columns_by_name(fit, gpclust, birds):
    fit("birds.csv")
    shuffled = birds.assign(extra=np.pi * birds.index)[["größe", "extra", "ring", *FEATURES[:2]]]
    shuffled[::-1].to_csv("new.csv", index=False, sep=";", decimal=",")
    predicted = pd.read_csv(io.StringIO(gpclust("predict", "out", "new.csv").out), dtype=str)
    assert predicted.values.tolist() == written()[["ring", "cluster"]][::-1].values.tolist()
    birds.rename(columns={"mass": "Masse"}).to_csv("new.csv", index=False)
    assert "no column 'mass'; did you mean" in gpclust("predict", "out", "new.csv").error()


def test_predict_names_a_column_in_other_units(fit, gpclust, birds):
    fit("birds.csv", method="kmeans++")
    assert "units" not in gpclust("predict", "out", "birds.csv").err
    birds.assign(mass=birds["mass"] * 1000).to_csv("new.csv", index=False)
    assert "check the units: 'mass'." in gpclust("predict", "out", "new.csv").err
    birds.assign(mass=birds["mass"] * 1e300).to_csv("new.csv", index=False)
    assert "row 2, column 'mass' holds '2.99" in gpclust("predict", "out", "new.csv").error()


def test_predict_takes_one_row_and_overwrites_only_when_asked(fit, gpclust, birds):
    fit("birds.csv", method="kmeans++")
    birds[-1:].to_csv("one.csv", index=False)
    command = ["predict", "out/model.json", "one.csv", "--quiet", "--out", "new.csv"]
    assert gpclust(*command) == (0, "", "")
    assert Path("new.csv").read_text() == "ring,kind,cluster\n028,skua,2\n"
    assert "new.csv exists" in gpclust(*command).error()
    assert gpclust(*command, "--overwrite").code == 0
    os.mkfifo("pipe")
    assert "not an ordinary file" in gpclust(*command, "--overwrite", "--out", "pipe").error()


def test_predict_imputes_the_medians_of_the_training_data(fit, gpclust, birds):
    fit("birds.csv", method="kmeans++")
    Path("new.csv").write_text("bill (mm),mass,größe\n20.5,,\n" + "20.5,6000,9\n" * 2, "utf-8")
    assert "row 2, column 'mass' is empty" in gpclust("predict", "out", "new.csv").error()
    assert gpclust("predict", "out", "new.csv", "--missing", "impute").out == "cluster\n0\n2\n2\n"


@pytest.mark.parametrize("from_python", [False, True])
def test_predict_imputes_in_a_file_of_one_row(from_python, fit, gpclust, birds):
    fit("birds.csv")
    model = load("out/model.json")
    if from_python:
        model.save("out/model.json")
    Path("new.csv").write_text("bill (mm),mass,größe\n40.5,,5.1\n", "utf-8")
    row = pd.DataFrame([[40.5, birds["mass"].median(), 5.1]], columns=FEATURES)
    outcome = gpclust("predict", "out", "new.csv", "--missing", "impute")
    assert outcome.out == f"cluster\n{model.predict(row)[0]}\n"
    assert "gaps in 'mass' (1 row)." in outcome.err


def test_a_model_without_column_names_goes_by_position(gpclust, birds):
    X = birds[FEATURES].to_numpy()
    model = GPGC(generations=2, population_size=8, random_state=0).fit(X)
    model.save("model.json")
    np.save("rows.npy", X)
    assert gpclust("predict", "model.json", "rows.npy").out.split()[1:] == [
        *map(str, model.labels_)
    ]
    np.save("rows.npy", X[:, :2])
    assert "takes 3 features" in gpclust("predict", "model.json", "rows.npy").error()


def test_formulas_only_explains_as_fully_but_cannot_predict(fit, gpclust, birds):
    fit("birds.csv")
    whole = gpclust("explain", "out").out
    assert "holds the rows" not in fit("birds.csv", "--formulas-only", "--overwrite").err
    assert not {"rows", "labels", "links"} & set(
        json.loads(Path("out/model.json").read_bytes())["fitted"]
    )
    assert gpclust("explain", "out").out == whole
    assert "formulas only" in gpclust("predict", "out", "birds.csv").error()


def test_explain_writes_each_format(fit, gpclust, birds):
    fit("birds.csv")
    starts = {"txt": "GPGC found", "tex": r"\documentclass", "py": '"""GPGC', "svg": "<svg"}
    for (ending, start), form in zip(
        starts.items(), ["text", "latex", "sympy", "svg"], strict=True
    ):
        assert gpclust("explain", "out", "--out", f"a.{ending}").code == 0
        shown = gpclust("explain", "out", "--format", form).out
        assert shown.startswith(start) and shown == Path(f"a.{ending}").read_text("utf-8")
    assert "a.svg exists" in gpclust("explain", "out", "--out", "a.svg").error()
    assert "give --format" in gpclust("explain", "out", "--out", "a.png").error()
    assert "not a gpclust model" in gpclust("explain", "birds.csv").error()
    assert "none.json" in gpclust("explain", "none.json").error()


@pytest.mark.parametrize("ids", [[], ["ring"]])
def test_the_report_numbers_rows_as_the_messages_do(ids, fit, birds):
    gap = birds[[*ids, *FEATURES]].assign(mass=birds["mass"].mask(birds.index == 3))
    gap.to_csv("gap.csv", index=False)
    assert "row 5, column 'mass' is empty" in fit("gap.csv").error()
    gap.loc[7, "mass"] = 1e9
    gap.assign(secret=[f"SECRET{i}" for i in gap.index]).to_csv("gap.csv", index=False)
    assert (
        fit(
            "gap.csv",
            "--missing",
            "drop",
            "--ignore-column",
            "secret",
            method="gpgc-adaptive",
            report=True,
        ).code
        == 0
    )
    page = Path("out/report.html").read_text("utf-8")
    named = re.findall(r"r(?:ing|ow) \d+(?=</bdi>)", page)
    assert named[0] == ("ring 007" if ids else "row 9") and "SECRET" not in page
    assert len(re.findall(r"ring \d", page)) == len(named) * bool(ids) < 15


def test_an_estimators_error_names_the_row_of_the_file(fit, gpclust, birds):
    fit("birds.csv", method="gpkm-mt-conn")
    model, rows = load("out/model.json"), birds[FEATURES][:4].copy()
    rows.iloc[3] = [1e150, 1e150, 1e150]
    with pytest.raises(InputError, match=r"^Row 3\b"):
        model.predict(rows)
    rows.iloc[0, 0] = np.nan
    rows.to_csv("new.csv", index=False)
    assert "error: Row 5" in gpclust("predict", "out", "new.csv", "--missing", "drop").error()


def test_an_estimators_error_names_the_column_of_the_file(fit, birds, monkeypatch):
    monkeypatch.setattr(GPGC, "fit", lambda _, X: require_measurable(X.numbers * [1, 1e150, 1]))
    assert "error: Row 2, column 'mass' is " in fit("birds.csv").error()
