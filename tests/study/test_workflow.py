"""Studies that go well, through the real Snakemake and real worker processes."""

import json
import platform
import re
import shutil
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import gpclust
from gpclust.analysis.outputs import Outputs, experiment_files, study_files
from gpclust.datasets.generation import generate
from gpclust.methods.gpgc.estimator import GPGC
from gpclust.study.storage.layout import Layout
from tests.study.project import BLOBS, REPOSITORY, SMALL, Project

SETTINGS = {name: value for name, value in SMALL.items() if name != "method"}


@pytest.mark.slow
def test_a_study_runs_from_config_to_tables_and_then_has_nothing_to_do(tmp_path):
    project = Project(
        tmp_path / "a folder",
        experiments={
            "rivals": {"methods": ["kmeans++", "small", "ward"], "reference": "small"},
            "sweep": {"methods": ["small"], "grid": {"n_trees": [2, 7]}},
        },
        method_definitions={
            "small": SMALL,
            "ward": {"method": "sklearn.cluster.AgglomerativeClustering", "given_k": True},
        },
        parallelism="generations",
    )
    said = project.snakemake(target=None)
    assert "Study trial: 9 runs of 5 methods on 1 dataset" in said
    assert re.search(r"0 stored, 9 to do: roughly \d+ s on one core", said)
    assert "The results of study trial are in results/trial/" in said
    files = [*experiment_files("rivals"), *experiment_files("sweep", Outputs().with_sweep())]
    assert all((project.layout.results / f).stat().st_size for f in [*files, *study_files()])
    assert len(project.stored()) == 7  # the sweep's seven trees are `small` itself

    runs = project.table().set_index(["method", "seed"])
    labels = project.table("labels").set_index(["method", "seed"])["labels"]
    X, y = generate(**BLOBS)
    by_hand = GPGC(random_state=1, **SETTINGS).fit(X)
    run = runs.loc["small", 1]
    assert list(run["formulas"]) == by_hand.formulas_
    np.testing.assert_array_equal(labels["small", 1], by_hand.labels_)
    assert run["fitness"] == pytest.approx(by_hand.fitness_, rel=1e-9)
    assert run["ari"] == pytest.approx(adjusted_rand_score(y, by_hand.labels_))
    curve = project.table("generations").query("method == 'small' and seed == 1")
    assert curve["best_fitness"].tolist() == by_hand.history_["best_fitness"].tolist()

    assert (run["data_source"], run["parallelism"]) == ("generated", "generations")
    assert (run["version"], run["machine"]) == (gpclust.__version__, platform.node())
    assert json.loads(run["parameters"]).items() >= (SETTINGS | {"random_state": 1}).items()
    assert run["data_digest"] == project.table("datasets")["data_digest"].item()
    ward = runs.loc["ward"]
    assert ward[["deterministic", "given_k", "n_clusters"]].to_numpy().tolist() == [[True, True, 3]]
    references = project.table("experiments").query("is_reference")
    assert set(references["method"]) == {"small", "small(n_trees=2)"}

    # Not even the address of a cluster matters now.
    again = project.snakemake("--config", "cluster=scheduler.json", target=None)
    assert "Nothing to be done" in again


@pytest.mark.parametrize(
    ("flags", "is_limited"), [((), False), (("--max-jobs-per-timespan", "5/1s"), True)]
)
@pytest.mark.slow
def test_snakemake_polls_only_for_a_limit_that_was_asked_for(tmp_path, flags, is_limited):
    project = Project(tmp_path, methods=["ng-3nn"])
    project.snakefile = tmp_path / "Snakefile"
    project.snakefile.write_text(
        f"include: {str(REPOSITORY / 'Snakefile')!r}\n"
        "rule nothing:\n    shell: 'true'\n"
        "onsuccess:\n    print('Limited:', workflow.scheduler.job_rate_limiter is not None)\n"
    )
    assert f"Limited: {is_limited}" in project.snakemake(*flags, target="nothing")


@pytest.mark.slow
def test_an_experiment_that_is_named_like_a_rule_has_a_target_of_its_own(tmp_path):
    names = ["a", "run", "all", "collect_experiment", "analyze", "analyze_a"]
    project = Project(tmp_path, methods=["ng-3nn"], experiments={name: {} for name in names})
    said = project.snakemake("--dry-run", "--", "a", *(f"_{n}" for n in names[1:]), target=None)
    assert all(f"experiments/{name}/report.html" in said for name in names)
    assert "with results in results/trial/experiments/a/" in said


def test_a_typo_stops_snakemake_without_a_traceback(tmp_path):
    said = Project(tmp_path, methods=["kmeans+"]).snakemake("--dry-run", succeeds=False)
    assert "config key methods: unknown method 'kmeans+' (did you mean" in said
    assert "Traceback" not in said


@pytest.mark.slow
def test_results_are_the_same_for_any_workers_and_level(tmp_path):
    project = Project(tmp_path, methods=["small"], method_definitions={"small": SMALL})
    project.snakemake("--cores", "1", "--config", "parallelism=runs")
    expected = project.answers()
    for level, n_workers in (("runs", "2"), ("generations", "1"), ("generations", "2")):
        project.gpclust("study", "forget", "results/trial", "--all")
        project.layout.config.write_text(json.dumps(project.config | {"parallelism": level}))
        project.gpclust("study", "run", "results/trial", "blobs", "1", "--workers", n_workers)
        project.gpclust("study", "collect", "results/trial")
        assert set(project.table()["parallelism"]) == {level}
        pd.testing.assert_frame_equal(project.answers(), expected, check_exact=True)


@pytest.mark.slow
def test_the_workflow_is_a_module_from_a_git_url(tmp_path):
    datasets = ["10d20c", "blobs", "iris", "wine", "breast_cancer"]
    little = {"tables": ["summary"], "figures": []}
    experiments = {
        "main": {"datasets": datasets[1:]},
        "alone": {"datasets": datasets[:1], **little},
    }
    project = Project(tmp_path / "mine", methods=["ng-3nn"], experiments=experiments)
    origin = tmp_path / "origin"
    shutil.copytree(REPOSITORY / "workflow", origin / "workflow")
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    for step in ("init -q", "add .", "commit -qm Workflow", "tag v1"):
        project.call(["git", "-C", origin, *identity, *step.split()])
    project.snakefile = project.folder / "Snakefile"
    project.snakefile.write_text(
        "module clustering:\n"
        f'    snakefile: "git+file://{origin}/workflow/Snakefile@v1"\n'
        "    config: config\n"
        '    prefix: "inner"\n'
        "use rule * from clustering as clustering_*\n"
    )
    said = project.snakemake(target=None)
    assert "with results in inner/results/trial/" in said
    assert said.count("rule clustering_run:") == 2 and "shard=_small1" in said
    assert "Nothing to be done" in project.snakemake(target=None)
    project.layout = Layout("trial", project.folder / "inner")
    project.stored()[0].unlink()
    assert "rule clustering_run:" in project.snakemake("--dry-run", target=None)
    results = project.folder / "inner/results/trial"
    assert pd.read_parquet(results / "runs.parquet")["method"].tolist() == ["ng-3nn"] * 5
    assert all((results / name).exists() for name in experiment_files("main"))


@pytest.mark.slow
def test_a_wheel_sets_up_and_runs_a_study_in_an_empty_folder(tmp_path):
    project = Project(tmp_path / "empty")
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    project.call(["env", "-C", REPOSITORY, *build])
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    project.environment["PYTHONPATH"] = str(tmp_path / "site")

    assert "Wrote Snakefile" in project.gpclust("init")
    assert "already exists" in project.gpclust("init", succeeds=False)
    said = project.call([sys.executable, "-m", "snakemake", "--cores", "2", "--until", "dataset"])
    assert "Study quick" in said
    assert list(project.folder.glob("data/prepared/quick/*/data.parquet"))
    assert len(list(tmp_path.glob("site/gpclust/shipped/data/published/*.csv"))) == 3
    assert (tmp_path / "site/gpclust/analysis/report/page.html.jinja").exists()
    where = "from gpclust.study.scaffold import installed_workflow as w; print(w())"
    assert project.call([sys.executable, "-c", where]).startswith(str(tmp_path / "site"))
