"""A study as Snakemake's jobs: their files, and which of them have work to do."""

import json
import os
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

from gpclust.formats.stored_runs import write_text
from gpclust.runtime.digests import code_digest, files_digest, text_digest
from gpclust.runtime.errors import InputError
from gpclust.runtime.shipped import shipped_files
from gpclust.study.config.dataset import absent_datasets
from gpclust.study.config.fingerprints import stage_code
from gpclust.study.config.study import Run, Study, without_datasets
from gpclust.study.planning.shards import batches_of, experiments_served, shards_of
from gpclust.study.storage.facts import current_facts, is_prepared, is_read, source_digest
from gpclust.study.storage.layout import Layout
from gpclust.study.storage.store import PlannedRun, Store

_SCRATCH = Path(".snakemake", "gpclust")


class Plan:
    def __init__(self, config: Mapping[str, Any]) -> None:
        study = Study(config)
        # Jobs get a config without these, so a file that turns up later cannot confuse them.
        self.absent = [name for name in absent_datasets(study.config) if name in study.datasets]
        if self.absent:
            study = Study(without_datasets(study.config, self.absent))
        for variant in study.variants.values():
            variant.check_parameters()
        self.study = study
        self.cluster = study.config.get("cluster", os.environ.get("GPCLUST_CLUSTER"))
        self.config_file = _saved_for_jobs(study.config)

        batches = {name: batches_of(study, name) for name in study.datasets}
        self.shards = shards_of(study, batches)
        self.batches: dict[tuple[str, int], list[Run]] = {
            (shard, number): [run for name in names for run in batches[name][number]]
            for shard, names in self.shards.items()
            for number in batches[names[0]]
        }
        # Rules declare `paths`. A module's prefix moves the files to where `layout` says.
        self.paths = self.layout = Layout(study.name)
        # Snakemake takes a file that it has no record of, as in a copied folder, for up to date.
        # This input is as old as its records, so the jobs look again at what came before them.
        self.first_call = _SCRATCH / f"{study.name}.first-call"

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

    def source_files(self, shard: str) -> list[str]:
        return [path for name in self.shards[shard] for _, path in self.study.datasets[name].files]

    def job_files(self, experiment: str | None = None) -> list[Path]:
        """The outputs of the jobs that the whole study, or one experiment, waits for."""
        files = []
        for (shard, batch), runs in self.batches.items():
            if experiment is None or experiment in experiments_served(self.study, runs):
                files.append(self.paths.after_preparing(shard, "neighbor_tables"))
                files.append(self.paths.after_batch(shard, batch))
        return files

    def unfinished_jobs(self) -> Iterator[Path]:
        """The output of each job whose work is not on disk, whatever Snakemake remembers."""
        study, layout = self.study, self.layout
        for shard, names in self.shards.items():
            # If all the prepared data was deleted, it is made again only for a job that needs it.
            if not layout.prepared.exists():
                continue
            if not all(is_read(study.datasets[name], layout) for name in names):
                yield layout.after_preparing(shard, "dataset")
            if not all(is_prepared(layout, name) for name in names):
                yield layout.after_preparing(shard, "neighbor_tables")
        store = Store(layout, study.run_time_limit)
        facts = {name: current_facts(dataset, layout) for name, dataset in study.datasets.items()}
        for job, runs in self.batches.items():
            for run in runs:
                known = facts[run.dataset]
                if not known or store.needs_job(PlannedRun(run, study.variant_of(run), known)):
                    yield layout.after_batch(*job)
                    break

    def digest(self, runs: Collection[Run]) -> str:
        """Of what these runs and their scores are made from, before any dataset has been read.

        As a rule's `params`, it starts a job when the store may hold other results than last time.
        """
        study = self.study
        names = sorted({run.dataset for run in runs})
        sources = [source_digest(study.datasets[name], self.layout) for name in names]
        fits = [(run, study.variant_of(run).digest) for run in runs]
        return text_digest(sources, fits, study.scores, study.run_time_limit)

    def collect_digest(self, experiment: str | None = None) -> str:
        """The same, with the config and the code that turn runs into rows."""
        by_dataset = self.study.runs_of([experiment] if experiment else [])
        runs = [run for own in by_dataset.values() for run in own]
        config = {k: v for k, v in self.study.config.items() if k not in ("cluster", "parallelism")}
        return text_digest(self.digest(runs), json.dumps(config), stage_code("running.collect"))


def analysis_digest() -> str:
    """Of the code, the report's templates and the published figures."""
    package, published = Path(__file__).parents[2] / "analysis", shipped_files() / "data"
    own = (path for path in package.rglob("*") if path.suffix in (".py", ".jinja", ".css"))
    return text_digest(
        code_digest("gpclust.cli.analyze"),
        files_digest(package, own),
        files_digest(published, published.glob("published/*.csv")),
    )


def _saved_for_jobs(config: Mapping[str, Any]) -> Path:
    """A file named by its content, so that editing the config cannot disturb a running study.

    No rule makes it. As an input it would rerun every job on any edit, and if it were marked
    `ancient`, Snakemake would overlook the other reasons to run the jobs that follow it.
    """
    text = json.dumps({key: value for key, value in config.items() if key != "cluster"}, indent=2)
    path = _SCRATCH / f"{text_digest(text)}.json"
    write_text(path, text + "\n")
    return path
