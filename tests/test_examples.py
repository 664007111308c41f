"""The examples of today's manual run as written, and so do those of release 2's.

A page that has not changed runs once. Commands that need a queue are only parsed here, and run in
execution/test_slurm.py. Snakemake plans each study, and runs only the tutorial's.
"""

import gzip
import json
import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest
import yaml
from sklearn.datasets import load_wine

from gpclust import AdaptiveGPGC, ClusterRules
from gpclust.cli.main import build_parser, main
from gpclust.datasets import make_gaussian
from tests.manual import ROOT, Example, examples_in
from tests.release2.cases import STORED

TODAY = examples_in()
RELEASE_2 = {
    page: [Example(*example) for example in examples]
    for page, examples in json.loads((STORED / "examples.json").read_text("utf-8")).items()
}
TUTORIAL, SEQUEL = "docs/variant.md", "docs/extending.md"
# test_tutorial.py and cli/test_example.py run today's, and check what they promise as well.
TESTED_ELSEWHERE = (TUTORIAL, "docs/example.md")
# These install another package, or run a benchmark of this repository. Neither is the product.
OTHER_PROGRAMS = ("pip", "python", "make")
SCORES = "def purity(X, labels, truth):\n    return 1.0\n\n\nerror = purity\n"
SMALL_STUDY = {
    "study": "quick",
    "seeds": 2,
    "datasets": ["50d20c", "iris", "wine"],
    "methods": ["gpgc-aic", "kmeans++", "ng-2nn"],
    "method_definitions": {"gpgc-aic": {"population_size": 16, "generations": 2}},
    "figures": ["critical_difference"],
}


def clusters_its_rows(names):
    return 1 < names["model"].n_clusters_ < len(names["X"]) / 10


# What must hold of a page's variables once it has run.
CHECKS = {
    "README.md": clusters_its_rows,
    "docs/adaptive.md": clusters_its_rows,
    "docs/gpgc.md": clusters_its_rows,
    "docs/gpkmeans.md": clusters_its_rows,
    "docs/baselines.md": lambda names: names["doc"].n_clusters_ == 10,
    "docs/datasets.md": lambda names: names["X"].shape[1] == 50,
    "docs/example.md": lambda names: names["found"].cluster.nunique() == 3,
    "docs/files.md": lambda names: names["table"].X.tolist() == [[1.5, 20], [2.25, 31]],
    "docs/new-methods.md": lambda names: names["model"].n_clusters_ == 4,
    "docs/results.md": lambda names: len(names["best"]["formulas"]) == 7,
    "docs/rules.md": lambda names: names["rules"].agreement_ > 0.8,
    "docs/trust.md": lambda names: names["model"].verdict_ != "none",
    TUTORIAL: lambda names: Path("paper.pdf").exists() and names["model"].n_clusters_ > 1,
}


def pages_to_run():
    def whole(manual, page):
        return manual.get(page, []) + (manual[SEQUEL] if page == TUTORIAL else [])

    for page in sorted({*TODAY, *RELEASE_2} - {SEQUEL}):
        today, old = whole(TODAY, page), whole(RELEASE_2, page)
        if today and page not in TESTED_ELSEWHERE:
            is_quick = {example.language for example in today} == {"python"}
            yield pytest.param(page, today, id=page, marks=[] if is_quick else pytest.mark.slow)
        if old and old != today:
            yield pytest.param(page, old, id=f"{page} of release 2", marks=pytest.mark.slow)


@pytest.mark.parametrize(("page", "examples"), list(pages_to_run()))
def test_a_pages_examples_run(page, examples, reader):
    for example in examples:
        reader.follow(example, runs_studies=page == TUTORIAL)
    assert page not in CHECKS or CHECKS[page](reader.names)


@pytest.fixture
def reader(tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delenv("GPCLUST_CLUSTER", raising=False)
    yield Reader(request.getfixturevalue)
    for script in tmp_path.glob("*.py"):
        sys.modules.pop(script.stem, None)


class Reader:
    """Someone who follows a page in an empty folder, and has whatever it takes for granted."""

    def __init__(self, fixture):
        self._fixture, self._wine = fixture, load_wine(as_frame=True)
        self.names = {
            "AdaptiveGPGC": AdaptiveGPGC,
            "ClusterRules": ClusterRules,
            "frame": self._wine.data,
            "labels": self._wine.target,
            "new": self._wine.data[:5],
            "X": make_gaussian(2, 2, cluster_sizes=(10, 10), random_state=0)[0],
        }

    def follow(self, example, runs_studies):
        if example.file_name:
            Path(example.file_name).write_text(example.code, "utf-8")
            return
        self._provide(example.code)
        match example.language:
            case "sh" | "console":
                for program, *arguments in example.commands():
                    self._call(program, arguments, runs_studies)
            case "python" if "\nuse rule " in example.code:
                plan_as_a_module(example.code)
            case "python" if "client=" in example.code:
                self._run_on_a_cluster(example.code)
            case "python":
                exec(example.code, self.names)
            case "yaml" if example.code.startswith("jobqueue:"):
                check_job_script(example.code)
            case "yaml":
                Path("example.yaml").write_text(example.code, "utf-8")
                self._call("snakemake", ["--cores", "1", "--configfile", "example.yaml"], False)
            case "latex":
                Path("results/quick/paper.tex").write_text(example.code, "utf-8")
                call(["pdflatex", "-halt-on-error", "paper.tex"], cwd="results/quick")
            case language:
                pytest.fail(f"Nothing runs an example in {language}.")

    def _provide(self, code):
        """The user's own files that an example names, unless the page has made them."""
        for name in ("cells.csv", "new-cells.csv", "data/cells.csv", "penguins.csv", "new.csv"):
            if name in code and not Path(name).exists():
                column = "species" if name == "penguins.csv" else "type"
                Path(name).parent.mkdir(exist_ok=True)
                self._wine.data.assign(**{column: self._wine.target}).to_csv(name, index=False)
        if "my-fit" in code:
            shutil.copytree(STORED / "fits/mixed", "my-fit", dirs_exist_ok=True)
        if "mine.purity" in code:
            Path("mine.py").write_text(SCORES)
        if "examples/study.yaml" in code:
            shutil.copytree(ROOT / "examples", "examples")
        if "FOLDER" in code and ("replication" in code or "examples/" in code):
            Path("FOLDER").symlink_to(self._fixture("published_data"))
        elif "FOLDER" in code and not Path("FOLDER").exists():
            Path("FOLDER/real").mkdir(parents=True)
            Path("FOLDER/real/one.csv.gz").write_bytes(gzip.compress(b"a,class\n1,x\n2,y\n"))
        lines = (line.partition("#")[0] for line in code.splitlines())
        if "results/replication" in code:
            Path("results/replication").mkdir(parents=True, exist_ok=True)
            for path in ROOT.glob("results/replication/*.parquet"):
                shutil.copy(path, "results/replication")
        elif any("results/" in line for line in lines) and not Path("results/quick").exists():
            for root, name in (("", "quick"), ("", "mine"), ("", "old"), ("theirs", "mine")):
                copy_study(self._fixture("small_study"), Path(root), name)

    def _call(self, program, arguments, runs_studies):
        if program == "gpclust" and arguments[0] == "cluster":
            build_parser().parse_args(arguments)
        elif program == "gpclust":
            assert main(arguments) == 0, arguments
        elif program == "snakemake" and runs_studies:
            call([sys.executable, "-m", "snakemake", *arguments])
        elif program == "snakemake":
            config = Path("example.yaml").read_text() if "example.yaml" in arguments else ""
            plan(tuple(word for word in arguments if word != "--dry-run"), config)
        elif program == "pdflatex":
            call([program, "-halt-on-error", *arguments])
        else:
            assert program in OTHER_PROGRAMS

    def _run_on_a_cluster(self, code):
        from distributed import Client, LocalCluster

        Path(".gpclust-cluster").mkdir(exist_ok=True)
        with LocalCluster(
            n_workers=1,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"scheduler_file": ".gpclust-cluster/scheduler.json"},
        ) as cluster:
            assert code.count("://") == code.count("tcp://host:8786")  # Ours is the only cluster.
            code = code.replace("tcp://host:8786", cluster.scheduler_address)
            code = code.replace("GPGC(", "models.append(GPGC(generations=2, ")
            exec(code.replace("(X)", "(X))"), self.names | {"models": (models := [])})
            for model in models:
                if isinstance(model.client, Client):
                    model.client.close()
        assert {len(model.labels_) for model in models} == {20}


def call(command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=900, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


@cache  # Many pages show the same command.
def plan(arguments, config):
    if not Path("Snakefile").exists():
        assert main(["init", "."]) == 0
    Path("mine.yaml").write_text("study: mine\ndatasets: [iris]\nmethods: [gpgc-aic, kmeans++]\n")
    assert " to do" in call([sys.executable, "-m", "snakemake", "--dry-run", *arguments])


def plan_as_a_module(code):
    code = code.replace("git+file:///path/to/gpclust", str(ROOT)).replace("@main", "")
    Path("outer.smk").write_text(code)
    Path("outer.yaml").write_text(yaml.safe_dump({"clustering": SMALL_STUDY}))
    flags = ["--snakefile", "outer.smk", "--configfile", "outer.yaml", "--cores", "1", "--dry-run"]
    assert " to do" in call([sys.executable, "-m", "snakemake", *flags, "clustering_all"])


def check_job_script(settings):
    """Dask's settings for a queue reach the script of a job, which is printed and not submitted."""
    Path("dask.yaml").write_text(settings)
    [(queue, options)] = yaml.safe_load(settings)["jobqueue"].items()
    command = [sys.executable, "-m", "gpclust.cli", "cluster", "script", "--system", queue]
    script = call(command, env=os.environ | {"DASK_CONFIG": str(Path("dask.yaml").resolve())})
    assert all(line in script for line in options["job-script-prologue"])


@pytest.fixture(scope="module")
def small_study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    (folder / "study.yaml").write_text(yaml.safe_dump(SMALL_STUDY))
    flags = ["--snakefile", ROOT / "Snakefile", "--configfile", "study.yaml", "--cores", "2"]
    call([sys.executable, "-m", "snakemake", *flags], cwd=folder)
    return folder


def copy_study(source, root, name):
    shutil.copytree(source / "data/prepared/quick", root / "data/prepared" / name)
    results = shutil.copytree(source / "results/quick", root / "results" / name)
    config = json.loads((results / "config.json").read_text())
    (results / "config.json").write_text(json.dumps(config | {"study": name}))
