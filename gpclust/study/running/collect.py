"""Gathering the store's runs into a study's Parquet files, if and only if every run is there."""

import shlex
import sys
from collections.abc import Iterator

from gpclust.formats.results import replace_results
from gpclust.formats.stored_runs import StoredRun, read_if_sound
from gpclust.runtime.errors import InputError
from gpclust.runtime.file_sets import claim
from gpclust.study.config.study import Run, Study
from gpclust.study.running.result_rows import DatasetRuns, gaps_in, result_tables
from gpclust.study.storage.facts import UNREAD, prepared_facts
from gpclust.study.storage.layout import Layout
from gpclust.study.storage.store import Store, lacking_scores, planned_runs
from gpclust.study.wording import some_lines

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
) -> Iterator[DatasetRuns]:
    """Raises at the end if any run is missing."""
    store, problems = Store(layout, study.run_time_limit), []
    for name, runs in study.runs_of([experiment] if experiment else []).items():
        if unread := read_if_sound(layout.prepared / name / UNREAD):
            problems += [f"{run}: {unread['cause']}" for run in runs]
            continue
        facts = prepared_facts(layout, name)
        records: dict[Run, StoredRun] = {}
        for planned in planned_runs(study, runs, facts):
            record = records[planned.run] = store.under_limit(store.get(planned))
            is_scored = "scores" in record and not lacking_scores(record, study.scores)
            if is_scored or record["status"] == "timed_out":
                continue
            cause = store.failure(planned) or "it was not run"
            if not store.needs_job(planned):  # The note sends the next call back to it.
                cause = "its file in the store is damaged or out of date"
                store.put_failure(planned, cause)
            problems.append(f"{planned.run}: {cause}")
        if not problems:
            yield DatasetRuns(study.datasets[name], facts, records)
    if problems:
        raise InputError(_refusal(problems, layout))


def _refusal(problems: list[str], layout: Layout) -> str:
    lines = [f"no tables were built, because {len(problems):,} of the runs did not finish:"]
    lines += some_lines(problems, _FAILURES_SHOWN)
    lines.append(
        f"The others are kept, and starting the study again redoes only these. "
        f"The logs are in {layout.log('collect').parent}/"
    )
    folder = shlex.quote(str(layout.results))
    lines.append(f"For tables of the runs that did finish: gpclust analyze {folder} --partial")
    return "\n".join(lines)
