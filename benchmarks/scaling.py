"""Both levels of parallelism on many workers: their costs, the model's check, and its forecast.

    python -m benchmarks.scaling [check] [forecast]

`check` starts 32 real Dask workers, whose evaluations only wait. All else is real: breeding, the
programs, TLS, the scheduler and the stored results. `forecast` is the model alone.
"""

import math
from itertools import product

import yaml

from benchmarks.common import ROOT, SEARCH, call_under, load, run_parts, sized, versions
from gpclust.execution import scaling
from gpclust.execution.scaling import Load, best_parts, farmed_seconds, whole_runs_seconds
from gpclust.methods.registry import METHODS
from gpclust.study.config.study import Study
from gpclust.study.planning import costs

WORKERS = sized((2, 4, 8, 16, 32), (2,))
GENERATIONS = SEARCH.get("generations", 100)
# How many fits at once, and the seconds for which each one's scoring would occupy one worker.
FITS = sized(((1, 3), (1, 10), (4, 10)), ((1, 0.1),))
# How many whole runs for each worker, and the seconds of each.
RUNS = sized(((2, 1), (10, 0.1)), ((1, 0.1),))
N_JOBS = 16  # that feed a large cluster at once


def check() -> None:
    X, _ = load("50d10c")
    found = {}
    for name, source in versions():
        counts = WORKERS if source == ROOT else WORKERS[-1:]
        plan = (X, SEARCH, counts, FITS, RUNS, source == ROOT)
        found[name] = call_under(source, "benchmarks.waiting_workers:measure", *plan)
    ours, theirs = found["checkout"], found.get("release 2", {})
    print(f"{'Cost':<22}{'measured':>10}{'in model':>10}")
    for name, value in ours["costs"].items():
        print(f"{name:<22}{value:10.3g}{getattr(scaling, name):10.3g}")
    for name, own in found.items():
        print(f"{name}: checking a worker's code takes the scheduler {own['look'] * 1e3:.2f} ms")

    print(f"{'Seconds':<22}{'workers':>8}{'measured':>10}{'modelled':>10}{'ratio':>8}  release 2")
    cases: dict[tuple, tuple[str, float]] = {}
    for (each, seconds), n in product(RUNS, WORKERS):
        modelled = whole_runs_seconds([seconds] * each * n, n)
        cases["runs", each, seconds, n] = f"{each} runs each, of {seconds} s", modelled
    for n_fits, seconds in FITS:
        for n in (n for n in WORKERS if n > n_fits):
            modelled = GENERATIONS * farmed_seconds(Load(seconds / GENERATIONS), n, n_fits)
            cases[n_fits, seconds, n] = f"{n_fits} farmed, of {seconds} s", modelled
    for case, (title, modelled) in cases.items():
        before = f"{theirs[case]:11.2f}" if case in theirs else ""
        times = f"{ours[case]:10.2f}{modelled:10.2f}{ours[case] / modelled:7.2f}x"
        print(f"{title:<22}{case[-1]:8}{times}{before}")


def forecast() -> None:
    """Modelled, for a cluster that is already up."""
    counts, method = (1, 2, 8, 32, 64, 250, 1000), METHODS["gpgc-aic"]
    print(f"{'Modelled seconds on workers':<34}" + "".join(f"{n:>11,}" for n in counts))
    for n_rows, n_runs in ((2500, 1), (25_000, 1), (100_000, 1), (2500, 30), (100_000, 30)):
        runs = [(method, costs.Size(n_rows, 50, 10))] * n_runs
        for level in ("runs", "generations"):
            line = f"{n_runs} of {n_rows:,} rows, by {level}".ljust(34)
            for n in counts:
                chosen = "*" if costs.faster_level(runs, n) == level else " "
                line += f"{costs.level_seconds(runs, n)[level]:10,.1f}{chosen}"
            print(line)
        scoring = costs.fit_seconds(*runs[0]) / costs.generations(method)
        if n_runs == 1:
            print(f"  it uses at most {best_parts(Load(scoring), counts[-1])} workers")
    print("* is the choice of `parallelism: auto`")

    study = Study(yaml.safe_load((ROOT / "config/paper.yaml").read_bytes()))
    sizes = {name: costs.guess_size(dataset) for name, dataset in study.datasets.items()}
    fits = {
        (name, repr(method), run.seed): costs.run_seconds(method, sizes[name])
        for name, runs in study.runs.items()
        for run in runs
        for method in [study.variant_of(run).method]
    }
    durations = list(fits.values())
    preparing = max(
        costs.seconds(costs.PREPARING, size) + costs.seconds(costs.NEIGHBOR_TABLES, size)
        for size in sizes.values()
    )
    analysing = len(durations) * costs.ANALYSIS_SECONDS_A_RUN
    print(
        f"config/paper.yaml: {len(durations):,} runs, {sum(durations) / 3600:.1f} core-hours, the "
        f"longest {max(durations):.0f} s; preparing {preparing:.0f} s, analysing {analysing:.0f} s"
    )
    for n in counts[1:]:
        running = whole_runs_seconds(durations, n, N_JOBS)
        total = math.ceil((preparing + running + analysing) / 60)
        print(
            f"  {n:,} workers, modelled: runs {running / 60:.1f} min "
            f"({sum(durations) / running:.0f}x one core), {total} min in all"
        )


if __name__ == "__main__":
    run_parts(__doc__, check, forecast)
