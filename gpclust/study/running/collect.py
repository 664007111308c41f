"""Gathering the jobs' outputs into a study's Parquet files, if and only if every run is there."""

import shlex
import sys
from collections.abc import Iterator

from gpclust.formats.results import replace_results
from gpclust.runtime.errors import InputError
from gpclust.runtime.file_sets import claim
from gpclust.study.config.dataset import Dataset
from gpclust.study.config.study import Run, Study
from gpclust.study.planning.batches import Batches, batches_for, batches_of
from gpclust.study.running.result_rows import result_tables
from gpclust.study.running.staleness import under_limit
from gpclust.study.storage.facts import why_unread
from gpclust.study.storage.gaps import gaps_in
from gpclust.study.storage.layout import Layout
from gpclust.study.storage.records import DamagedFile, Record, read_record
from gpclust.study.storage.store import run_key

_FAILURES_SHOWN = 20


def collect(study: Study, layout: Layout, experiment: str | None = None) -> None:
    """Write the tables of the whole study, or of one experiment in a folder of its own."""
    with claim(layout.result_table("runs", experiment)) as files:
        datasets = _finished_datasets(study, layout, experiment)
        tables = result_tables(study, layout, datasets, experiment)
        replace_results(files, tables)
    print(f"Collected {len(tables['runs']):,} runs in {layout.folder(experiment)}")
    for line in gaps_in(tables["runs"]):
        print(line, file=sys.stderr)


def check(study: Study, layout: Layout, experiment: str | None = None) -> None:
    """Refuse as `collect` would, but before Snakemake deletes the earlier tables for it."""
    for _ in _finished_datasets(study, layout, experiment):
        pass


def _finished_datasets(
    study: Study, layout: Layout, experiment: str | None
) -> Iterator[tuple[Dataset, Record, dict[Run, Record]]]:
    """Each with its facts and its runs' records. Raises at the end if any run is missing."""
    problems: list[str] = []
    for name, dataset in study.datasets.items():
        if batches := batches_for(study, batches_of(study, name), experiment):
            if cause := why_unread(layout, name):
                lost = (run for runs in batches.values() for run in runs)
                problems += [f"{run}: {cause.removeprefix(f'dataset {name}: ')}" for run in lost]
                layout.facts(name).unlink(missing_ok=True)  # so that the next call tries again
                continue
            facts = read_record(layout.facts(name))
            records = dict(_finished_runs(study, layout, batches, facts, problems))
            if not problems:
                yield dataset, facts, records
    if problems:
        raise InputError(_refusal(problems, layout))


def _finished_runs(
    study: Study, layout: Layout, batches: Batches, facts: Record, problems: list[str]
) -> Iterator[tuple[Run, Record]]:
    """Adds the other runs to `problems`, and deletes their job's output so that it runs again."""
    for number, runs in batches.items():
        path, absence = layout.batch(runs[0].dataset, number), "it was not run"
        try:
            batch = read_record(path)
        except (DamagedFile, FileNotFoundError):
            batch, absence = {"runs": {}, "failures": {}}, f"{path} was damaged or missing"
        for run in runs:
            key = run_key(study.variant_of(run), facts, run.seed)
            if key in batch["runs"]:
                yield run, under_limit(batch["runs"][key], study.run_time_limit) | {"run_key": key}
            else:
                problems.append(f"{run}: {batch['failures'].get(key, absence)}")
                path.unlink(missing_ok=True)


def _refusal(problems: list[str], layout: Layout) -> str:
    lines = [f"no tables were built, because {len(problems):,} of the runs did not finish:"]
    lines += [f"  {problem}" for problem in problems[:_FAILURES_SHOWN]]
    if len(problems) > _FAILURES_SHOWN:
        lines.append(f"  and {len(problems) - _FAILURES_SHOWN:,} more")
    lines.append(
        f"The others are kept, and starting the study again redoes only these. "
        f"The logs are in {layout.log('collect').parent}/"
    )
    folder = shlex.quote(str(layout.results))
    lines.append(f"For tables of the runs that did finish: gpclust analyze {folder} --partial")
    return "\n".join(lines)
