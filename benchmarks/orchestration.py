"""What Snakemake and Dask add to a study, and how long the dry run of a full-size study takes.

The same datasets, tables, fits, scores and formula sizes are timed twice: in a bare pool of warm
processes that write nothing, and as `snakemake`, from a cold start to runs.parquet.

    python -m benchmarks.orchestration [--datasets 50d10c] [--seeds 30] [--cores 2]
"""

import argparse
import json
import multiprocessing
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

from gpclust.datasets.catalog import PAPER_DATASETS
from gpclust.datasets.generation import generate
from gpclust.geometry.tables import build_tables
from gpclust.methods.registry import METHODS
from gpclust.study.running.scoring import score
from gpclust.study.running.tasks import simplified_size
from gpclust.tables.scaling import scale_features

SNAKEFILE = Path(__file__).resolve().parents[1] / "Snakefile"
GPGC_METHODS = ["gpgc-st", "gpgc-ric", "gpgc-sic", "gpgc-aic"]


def prepare(dataset: str) -> tuple[Any, ...]:
    X, y = generate(*PAPER_DATASETS[dataset])
    X = scale_features(X)
    return X, y, build_tables(X)


def bare_run(
    data: tuple[Any, ...], method: str, seed: int, generations: int = 100
) -> tuple[float, float]:
    """The fitness, and the seconds spent on simplifying."""
    X, y, tables = data
    model = METHODS[method].with_parameters({"generations": generations}).build(seed)
    fitness = score(X, y, model.fit(X, tables=tables).labels_, tables)["fitness"]
    start = time.perf_counter()
    simplified_size(model, X)
    return fitness, time.perf_counter() - start


def warm_up(ready: Any) -> None:
    threadpool_limits(1)
    bare_run(prepare("10d20cGaussian"), GPGC_METHODS[-1], 0, generations=2)
    ready.wait()


def time_bare(datasets: list[str], n_seeds: int, n_cores: int) -> tuple[float, float, list[float]]:
    context = multiprocessing.get_context("spawn")
    ready = context.Barrier(n_cores + 1)
    with context.Pool(n_cores, warm_up, [ready]) as pool:
        ready.wait()
        start = time.perf_counter()
        prepared = pool.map(prepare, datasets, chunksize=1)
        runs = [(d, m, seed) for d in prepared for m in GPGC_METHODS for seed in range(n_seeds)]
        fitness, simplifying = zip(*pool.starmap(bare_run, runs, chunksize=1), strict=True)
        return time.perf_counter() - start, sum(simplifying) / n_cores, list(fitness)


def time_snakemake(folder: Path, config: dict[str, Any], *flags: str) -> tuple[float, str]:
    (folder / "study.json").write_text(json.dumps(config))
    command = [sys.executable, "-m", "snakemake", *flags, "--snakefile", str(SNAKEFILE)]
    start = time.perf_counter()
    done = subprocess.run(
        [*command, "--configfile", "study.json"], cwd=folder, capture_output=True, text=True
    )
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    return time.perf_counter() - start, done.stdout + done.stderr


def dry_run(folder: Path) -> None:
    """Every method and a sweep of 1 to 10 trees, on all of the paper's datasets with 30 seeds."""
    sweep = {"methods": ["gpgc-aic"], "grid": {"n_trees": list(range(1, 11))}}
    experiments = {"methods": {"methods": list(METHODS)}, "trees": sweep}
    config = {"study": "full", "datasets": list(PAPER_DATASETS), "experiments": experiments}
    seconds, said = time_snakemake(folder, config, "--dry-run", "--cores", "64")
    size = next(line for line in said.splitlines() if line.startswith("Study"))
    print(f"{size}\n  dry run: {seconds:.1f} s (target: under 15 s)")


def overhead(
    folder: Path, datasets: list[str], n_seeds: int, n_cores: int, parallelism: str
) -> None:
    bare, simplifying, fitness = time_bare(datasets, n_seeds, n_cores)
    config = {"study": "timed", "seeds": n_seeds, "datasets": datasets, "methods": GPGC_METHODS}
    config["parallelism"] = parallelism
    runs, cores = "results/timed/runs.parquet", f"--cores={n_cores}"
    orchestrated, _ = time_snakemake(folder, config, runs, cores)
    if pd.read_parquet(folder / runs)["fitness"].tolist() != fitness:
        sys.exit("The study and the bare pool gave different results.")
    print(f"{len(fitness)} full-size GPGC runs on {n_cores} cores, parallelism: {parallelism}")
    print(f"  bare pool: {bare:.1f} s\n  snakemake: {orchestrated:.1f} s")
    print(f"  orchestration adds {orchestrated / bare - 1:.1%} (target: under 10%)")
    share = orchestrated / (bare - simplifying) - 1
    print(f"  with simplifying ({simplifying:.1f} s) counted against it, {share:.1%}")
    print(f"  the tables and figures then take {time_snakemake(folder, config, cores)[0]:.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--datasets", nargs="+", default=["50d10c"])
    parser.add_argument("--seeds", type=int, default=30)
    parser.add_argument("--cores", type=int, default=2)
    parser.add_argument("--parallelism", choices=["auto", "runs", "generations"], default="auto")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        dry_run(Path(folder))
        overhead(Path(folder), args.datasets, args.seeds, args.cores, args.parallelism)


if __name__ == "__main__":
    main()
