"""What Snakemake and Dask add to a study, and how well its cost is foretold, on two cores.

python -m benchmarks.studies [many_tables] [overhead] [dry_run] [cost_model] [shipped_costs]
"""

import json
import multiprocessing
import subprocess
import sys
import tempfile
import time
from multiprocessing.synchronize import Barrier
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_wine, make_blobs
from threadpoolctl import threadpool_limits

from benchmarks.common import ROOT, SEARCH, TINY_SEARCH, load, run_parts, sized, timed
from gpclust.datasets.catalog import PAPER_DATASETS
from gpclust.datasets.generation import generate
from gpclust.geometry.tables import NeighborTables, build_tables
from gpclust.methods.registry import METHODS
from gpclust.study.planning import costs
from gpclust.study.results.recorded_methods import method_of
from gpclust.study.running.scoring import score
from gpclust.tables.scaling import scale_features

N_CORES, N_TABLES, N_SEEDS = 2, sized(40, 2), sized(30, 1)
GPGC_METHODS = ["gpgc-st", "gpgc-ric", "gpgc-sic", "gpgc-aic"]
# The largest is left out for the slowest methods.
DATASETS = ("wine", "50d20c", "100d10c", "1000d20c", "10d100c")
WITHOUT_LARGEST = ("gpgc-ric", "gpgc-sic", "gpkm")
Prepared = tuple[np.ndarray, np.ndarray, NeighborTables]


def many_tables() -> None:
    """A study of many small tables against a study of one, from a cold start to the report."""
    _, one, many = map(_time_tables, (1, 1, N_TABLES))  # The first only compiles.
    print(f"1 table: {one:.1f} s; {N_TABLES} tables: {many:.1f} s, or {many / one:.2f} times")


def overhead() -> None:
    """A study from a cold start to runs.parquet, against its data, tables, fits and scores alone.

    Those are timed in a bare pool of warm processes, on every third seed. The study's own record of
    each fit's time says what share of the work those seeds are.
    """
    dataset = sized("50d10c", "10d20cGaussian")
    preparing, working, fitness = _time_bare(dataset, range(0, N_SEEDS, 3))
    config = {"study": "timed", "seeds": N_SEEDS, "datasets": [dataset], "methods": GPGC_METHODS}
    config["method_definitions"] = {name: SEARCH for name in GPGC_METHODS if SEARCH}
    with tempfile.TemporaryDirectory() as folder:
        orchestrated, _ = _time_snakemake(folder, config, "results/timed/runs.parquet")
        runs = pd.read_parquet(Path(folder, "results/timed/runs.parquet"))
    sample = runs[runs["seed"] % 3 == 0]
    if sample["fitness"].tolist() != fitness:
        sys.exit("The study and the bare pool gave different results.")
    fitting = runs["seconds"].sum() / N_CORES
    bare = preparing + fitting * working / sample["seconds"].sum()
    print(f"{len(runs)} GPGC runs: bare pool {bare:.1f} s, snakemake {orchestrated:.1f} s")
    print(f"  orchestration and simplifying add {orchestrated / bare - 1:.1%} (target: 8%)")
    # A shared host's speed drifts between the two timings, which this one does not feel.
    share = orchestrated / (preparing + fitting) - 1
    print(f"  over the data and the study's own record of its fits ({fitting:.1f} s), {share:.1%}")


def dry_run() -> None:
    """Every method and a sweep of 1 to 10 trees, on all of the paper's datasets with 30 seeds."""
    sweep = {"methods": ["gpgc-aic"], "grid": {"n_trees": list(range(1, 11))}}
    experiments = {"methods": {"methods": list(METHODS)}, "trees": sweep}
    config = {"study": "full", "datasets": list(PAPER_DATASETS), "experiments": experiments}
    with tempfile.TemporaryDirectory() as folder:
        seconds, output = _time_snakemake(folder, config, "--dry-run", cores=64)
    size = next(line for line in output.splitlines() if line.startswith("Study"))
    print(f"{size}\n  dry run: {seconds:.1f} s (target: under 15 s)")


def cost_model() -> None:
    """Each fit's time over the model's."""
    data = {name: load_wine(return_X_y=True) if name == "wine" else load(name) for name in DATASETS}
    print(f"{'method':<16}" + "".join(f"{name:>10}" for name in DATASETS))
    for name, method in sized(METHODS, {"kmeans": METHODS["kmeans"]}).items():
        few = [column[::10] for column in data["50d20c"][: 1 + method.tuned_on_labels]]
        method.with_parameters(method.warm_up or {}).build(0, 2).fit(*few)
        print(f"{name:<16}", end="")
        for X, y in list(data.values())[: len(data) - name.startswith(WITHOUT_LARGEST)]:
            size = costs.Size(len(X), X.shape[1], len(set(y)))
            _, measured = timed(
                method.build(0, size.n_clusters).fit, X, *[y] * method.tuned_on_labels
            )
            print(f"{measured / costs.fit_seconds(method, size):10.2f}", end="", flush=True)
        print()


def shipped_costs() -> None:
    """The median time of each method on each file of the shipped results, over the model's."""
    folder = ROOT / "results" / "replication"
    datasets = pd.read_parquet(folder / "datasets.parquet").set_index("dataset")
    ratios = {}
    for (name, dataset), runs in pd.read_parquet(folder / "runs.parquet").groupby(
        ["method", "dataset"]
    ):
        size = costs.Size(*datasets.loc[dataset, list(costs.Size._fields)])
        expected = costs.fit_seconds(method_of(runs.iloc[0].to_dict(), 0), size)
        ratios[f"{name} on {dataset}"] = runs["seconds"].median() / expected
    low, high = np.quantile(list(ratios.values()), [0.05, 0.95])
    print(f"Nine in ten of {len(ratios)} took {low:.2f} to {high:.2f} times the estimate")
    print(pd.Series(ratios).nlargest(3).round(2).to_string())


def _time_snakemake(
    folder: str, config: dict, *flags: str, cores: int = N_CORES
) -> tuple[float, str]:
    Path(folder, "study.json").write_text(json.dumps(config))
    command = [sys.executable, "-m", "snakemake", *flags, f"--cores={cores}"]
    command += ["--snakefile", str(ROOT / "Snakefile"), "--configfile", "study.json"]
    done, seconds = timed(subprocess.run, command, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    return seconds, done.stdout + done.stderr


def _time_tables(n_tables: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        for number in range(n_tables):
            X, y = make_blobs(150, 4, cluster_std=2, random_state=number)
            table = pd.DataFrame(X, columns=list("abcd")).assign(kind=y)
            table.to_csv(Path(folder, f"table{number}.csv"), index=False)
        config = {"study": "many", "seeds": 3, "datasets": ["tables"]}
        config["methods"] = ["kmeans++", "hdbscan"]
        config["dataset_definitions"] = {"tables": {"path": "*.csv", "label_column": "kind"}}
        return _time_snakemake(folder, config)[0]


def _time_bare(dataset: str, seeds: range) -> tuple[float, float, list[float]]:
    """The seconds of preparing, the sum of the runs' seconds, and each run's fitness."""
    context = multiprocessing.get_context("spawn")
    ready = context.Barrier(N_CORES + 1)
    with context.Pool(N_CORES, _warm_up, [ready]) as pool:
        ready.wait()
        data, preparing = timed(pool.apply, _prepare, [dataset])
        runs = [(data, method, seed, SEARCH) for method in GPGC_METHODS for seed in seeds]
        fitness, seconds = zip(*pool.starmap(_bare_run, runs, chunksize=1), strict=True)
        return preparing, sum(seconds), list(fitness)


def _warm_up(ready: Barrier) -> None:
    threadpool_limits(1)
    _bare_run(_prepare("10d20cGaussian"), GPGC_METHODS[-1], 0, TINY_SEARCH)
    ready.wait()


def _prepare(dataset: str) -> Prepared:
    X, y = generate(*PAPER_DATASETS[dataset])
    X = scale_features(X)
    return X, y, build_tables(X)


def _bare_run(data: Prepared, method: str, seed: int, search: dict) -> tuple[float, float]:
    """The fitness, and the seconds of fitting and scoring."""
    X, y, tables = data
    start = time.perf_counter()
    model = METHODS[method].with_parameters(search).build(seed)
    fitness = score(X, y, model.fit(X, tables=tables).labels_, tables)["fitness"]
    return fitness, time.perf_counter() - start


if __name__ == "__main__":
    run_parts(__doc__, many_tables, overhead, dry_run, cost_model, shipped_costs)
