"""What the workflow's rules ask about a study: its files, what reruns a job, and what jobs need.

Snakemake reruns a job when its `params` change, so each stage gets a digest of its own inputs.
"""

import json
import math
import os
import re
import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from gpclust.models.method import Method
from gpclust.runtime.digests import code_digest, files_digest
from gpclust.runtime.errors import InputError
from gpclust.runtime.shipped import shipped_files
from gpclust.study.config.dataset import absent_datasets
from gpclust.study.config.fingerprints import scoring_code, text_digest
from gpclust.study.config.study import Study, without_datasets
from gpclust.study.planning import costs
from gpclust.study.planning.batches import batches_for, batches_of
from gpclust.study.planning.groups import small_groups
from gpclust.study.storage.facts import current_facts, source_digest
from gpclust.study.storage.layout import Layout
from gpclust.study.storage.records import write_text


def is_whole(config: Mapping[str, Any]) -> bool:
    """Whether `config` is a study of its own, which the default config must not leak into."""
    return "study" in config and ("experiments" in config or {"datasets", "methods"} <= {*config})


def command(arguments: str) -> str:
    """A rule's shell line. All output goes to its log, and errors to the terminal as well.

    It runs Snakemake's own Python, since a conda environment changes PATH and drops PYTHONPATH.
    Both come from variables: a line that held them would rerun every job when they changed.
    """
    variables = 'GPCLUST_PARENT_PID=$PPID PYTHONPATH="$GPCLUST_PYTHONPATH"'
    logging = "2>&1 >>{log:q} | tee -a {log:q} >&2"
    return f'{variables} "$GPCLUST_PYTHON" -P -m gpclust.cli {arguments} {logging}'


def job_threads(share_of: Callable[[int], int], cores: int, in_queue: bool) -> int:
    """A job's share of the study's cores, the same in a queue job as when that was submitted.

    A SLURM job works out its threads again, and is told to use all the cores of its node.
    """
    if not in_queue:
        os.environ["GPCLUST_CORES"] = str(cores)
        return share_of(cores)
    share = share_of(int(os.environ.get("GPCLUST_CORES", cores)))
    # The share may have grown since, as the dataset's true size became known.
    return min(share, int(os.environ.get("SLURM_CPUS_PER_TASK", share)))


def one_of(names: Iterable[str]) -> str:
    return "|".join(map(re.escape, names))


class Wiring:
    """A `job` is the name of a dataset, or of a group of small ones."""

    def __init__(self, config: Mapping[str, Any]) -> None:
        _find_python_and_modules()
        self.study = Study(config)
        # Jobs get a config without these, so a file that turns up later cannot confuse them.
        self.absent = [d for d in absent_datasets(self.study.config) if d in self.study.datasets]
        if self.absent:
            self.study = Study(without_datasets(self.study.config, self.absent))
        for variant in self.study.variants.values():
            variant.check_parameters()
        self.cluster = self.study.config.get("cluster", os.environ.get("GPCLUST_CLUSTER"))
        self.config_file = _saved_for_jobs(self.study.config)
        self.batches = {name: batches_of(self.study, name) for name in self.study.datasets}
        self.groups = small_groups(self.study, self.batches)
        # Rules declare `paths`. A module's prefix moves the files to where `layout` says.
        self.paths = self.layout = Layout(self.study.name)
        # Snakemake takes a file that it has no record of, as in a copied folder, for up to date.
        # This input is as old as its records, so every job looks again at what came before them.
        self.first_call = Path(".snakemake", "gpclust", f"{self.study.name}.first-call")

    def locate(self, result_table: str) -> None:
        """Learn from the real path of an output where the study's files are."""
        self.layout = Layout.of_results(Path(result_table).parent)
        write_text(self.layout.root / self.first_call, "")
        for dataset in self.study.datasets.values():
            for key, path in dataset.files:
                if not (self.layout.root / path).exists():
                    where = f"dataset_definitions.{dataset.base}.{key}"
                    missing = (self.layout.root / path).absolute()
                    folder = self.study.config.get("data_folder")
                    advice = f". Is data_folder, {folder}, right?" if folder else ""
                    raise InputError(f"config key {where}: there is no file {missing}{advice}")

    def collected_files(self, experiment: str | None = None) -> list[Path]:
        """What is gathered into the result tables of the study, or of one experiment."""
        paths, files = self.paths, []
        for dataset, batches in self.batches.items():
            if wanted := batches_for(self.study, batches, experiment):
                files += [paths.batch(dataset, number) for number in wanted]
                files += [paths.data(dataset), paths.facts(dataset), paths.truth(dataset)]
        return files

    def dataset_digest(self, dataset: str) -> str:
        return source_digest(self.study.datasets[dataset], self.layout)

    def tables_digest(self) -> str:
        return code_digest("gpclust.study.running.neighbors")

    def group_digest(self, group: str) -> str:
        return text_digest(list(map(self.dataset_digest, self.groups[group])), self.tables_digest())

    def batch_digest(self, job: str, batch: str | int) -> str:
        runs = [run for name in self._datasets(job) for run in self.batches[name][int(batch)]]
        fits = [(run.dataset, self.study.variant_of(run).digest, run.seed) for run in runs]
        study = self.study
        return text_digest(sorted(fits), scoring_code(), study.scores, study.run_time_limit)

    def collect_digest(self, experiment: str | None = None) -> str:
        """Covers the earlier stages too, since Snakemake overlooks those whose output is gone."""
        names = [experiment] if experiment else list(self.study.experiments)
        code = (scoring_code(), code_digest("gpclust.study.running.collect"))
        shared = (code, self.study.scores, self.study.run_time_limit)
        return text_digest(names, list(map(self._experiment_digest, names)), *shared)

    def analysis_digest(self) -> str:
        """Of the code, the report's template and the published figures."""
        page, published = Path(__file__).parents[2] / "analysis/report", shipped_files() / "data"
        return text_digest(
            code_digest("gpclust.cli.analyze"),
            files_digest(page, page.glob("page.[ch]*")),
            files_digest(published, published.glob("published/*.csv")),
        )

    def batch_threads(self, job: str, batch: str | int, cores: int) -> int:
        """Jobs get equal shares of the cores, so that none is left idle."""
        if self.cluster:
            return 1
        spared = {name for group in self.groups.values() for name in group[1:]}
        n_jobs = sum(len(own) for name, own in self.batches.items() if name not in spared)
        share = cores // min(math.ceil(cores / costs.WORKERS_A_JOB), n_jobs)
        runs, level = self._sized_runs(job, batch), self.study.parallelism
        if level == "auto":
            level = costs.faster_level(runs, share)
        farms = level == "generations" and any(method.evolves for method, _ in runs)
        return share if farms else min(share, len(runs))

    def batch_memory(self, job: str, batch: str | int, threads: int, attempt: int) -> int:
        runs, sizes = self._sized_runs(job, batch), self._sizes(job)
        worker = max(costs.run_megabytes(*run) for run in runs)
        # A worker is sent all of a group's datasets.
        worker += sum(sorted(map(costs.data_megabytes, sizes))[:-1])
        if self.study.run_time_limit:  # A worker then has a second process, which does the runs.
            worker += max(costs.megabytes(costs.SCORING, size) for size in sizes)
        results = sum(size.n_rows for _, size in runs) * costs.RESULT_BYTES_A_ROW / 1e6
        # The job's own process holds the data too.
        return costs.megabytes_to_ask((threads + 1) * worker + results, attempt)

    def batch_minutes(self, job: str, batch: str | int, threads: int, attempt: int) -> int:
        limit = self.study.run_time_limit
        durations = [costs.run_seconds(*run, limit) for run in self._sized_runs(job, batch)]
        # A job must outlive a run that hangs, or that run would never become a time-out.
        hanging = (limit or 0) / costs.TIME_MARGIN
        return costs.minutes_to_ask(costs.makespan(durations, threads) + hanging, attempt)

    def tables_threads(self, dataset: str, cores: int) -> int:
        seconds = costs.seconds(costs.NEIGHBOR_TABLES, self.size(dataset))
        return min(math.ceil(seconds / costs.SECONDS_WORTH_A_THREAD), cores)

    def step_memory(self, cost: costs.Cost, job: str, attempt: int) -> int:
        most = max(costs.megabytes(cost, size) for size in self._sizes(job))
        return costs.megabytes_to_ask(most, attempt)

    def step_minutes(self, cost: costs.Cost, job: str, threads: int, attempt: int) -> int:
        seconds = sum(costs.seconds(cost, size) for size in self._sizes(job))
        return costs.minutes_to_ask(seconds / threads, attempt)

    def summary_memory(self, attempt: int) -> int:
        """For the rules that read every run."""
        n_rows = sum(len(runs) * self.size(name).n_rows for name, runs in self.study.runs.items())
        results = n_rows * costs.RESULT_BYTES_A_ROW / 1e6
        return costs.megabytes_to_ask(costs.PROCESS_MB + results, attempt)

    def summary_minutes(self, attempt: int) -> int:
        n_runs = sum(map(len, self.study.runs.values()))
        return costs.minutes_to_ask(n_runs * costs.ANALYSIS_SECONDS_A_RUN, attempt)

    def placement(self, threads: int, in_queue: bool) -> list[str]:
        flags = ["--cluster", self.cluster] if self.cluster else ["--workers", str(threads)]
        return [*flags, "--fail-for-memory"] if in_queue else flags

    def size(self, dataset: str) -> costs.Size:
        facts = current_facts(self.study.datasets[dataset], self.layout)
        return costs.size_of(facts) if facts else costs.guess_size(self.study.datasets[dataset])

    def _experiment_digest(self, name: str) -> str:
        own = self.study.experiments[name]
        datasets = [(d.name, self.dataset_digest(d.name)) for d in own.datasets]
        variants = [
            (v.name, v.base, v.digest, v.method.deterministic, v.on_datasets) for v in own.variants
        ]
        # Steps and plug-ins that only `on_datasets` names have code too.
        codes = sorted({self.study.variant_of(run).code for run in own.runs()})
        shown = (own.reference, own.outputs, own.scores, own.rank_by)
        return text_digest(datasets, variants, codes, own.seeds, *shown)

    def _datasets(self, job: str) -> list[str]:
        return self.groups.get(job, [job])

    def _sizes(self, job: str) -> list[costs.Size]:
        return list(map(self.size, self._datasets(job)))

    def _sized_runs(self, job: str, batch: str | int) -> list[tuple[Method, costs.Size]]:
        return [
            (self.study.variant_of(run).method, size)
            for name, size in zip(self._datasets(job), self._sizes(job), strict=True)
            for run in self.batches[name][int(batch)]
        ]


def _saved_for_jobs(config: Mapping[str, Any]) -> Path:
    """A file named by its content, so that editing the config cannot disturb a running study.

    No rule makes it. As an input it would rerun every job on any edit, and if it were marked
    `ancient`, Snakemake would overlook the other reasons to run the jobs that follow it.
    """
    text = json.dumps({key: value for key, value in config.items() if key != "cluster"}, indent=2)
    path = Path(".snakemake", "gpclust", f"{text_digest(text)}.json")
    write_text(path, text + "\n")
    return path


def _find_python_and_modules() -> None:
    """Set the variables that `command` reads, and let configs name the user's modules."""
    os.environ["GPCLUST_PYTHON"] = sys.executable
    os.environ["GPCLUST_PYTHONPATH"] = os.environ.get("PYTHONPATH", "")
    sys.path.append(str(Path.cwd()))
