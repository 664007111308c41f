"""The Parquet files of a study that has not finished, from whatever its store holds."""

import sys
from collections.abc import Iterator, Mapping
from functools import cache, partial
from pathlib import Path

from gpclust.formats.results import ResultTables, has_results, read_results, replace_results
from gpclust.formats.stored_runs import StoredRun
from gpclust.runtime.errors import InputError
from gpclust.runtime.file_sets import claim
from gpclust.runtime.wording import counted, listed
from gpclust.study.config.study import Run, Study
from gpclust.study.opening import open_study
from gpclust.study.running.inputs import inputs_for_runs
from gpclust.study.running.result_rows import DatasetRuns, gaps_in, result_tables
from gpclust.study.running.tasks import with_scores
from gpclust.study.storage.facts import is_prepared, prepared_facts
from gpclust.study.storage.layout import Layout
from gpclust.study.storage.store import Store, lacking_scores, planned_runs


def write_partial(folder: Path) -> Path:
    """Write the Parquet files, and return their folder. The study may be running meanwhile."""
    if has_results(folder) and not all((folder / n).exists() for n in ("store", "config.json")):
        tables = read_results(folder)
    else:
        study, layout = open_study(folder)
        tables = tables_so_far(study, layout, study.runs)
        if absent := study.datasets.keys() - tables["datasets"]["dataset"].to_pylist():
            print(f"Left out, as they are not prepared: {listed(sorted(absent))}", file=sys.stderr)
    for line in gaps_in(tables["runs"]):
        print(line, file=sys.stderr)
    if "finished" not in tables["runs"]["status"].to_pylist():
        raise InputError(f"no run of {folder} has finished yet, so there is nothing to analyse")
    with claim(folder / "partial" / "runs.parquet") as files:
        replace_results(files, tables)
    return folder / "partial"


def tables_so_far(study: Study, layout: Layout, runs: Mapping[str, list[Run]]) -> ResultTables:
    """Each of these datasets' runs has a row, if its dataset is prepared. Nothing is written."""
    if not any(is_prepared(layout, name) for name in runs):
        raise InputError(
            f"no run of {layout.results} can be read, as {layout.prepared} has no "
            "prepared data for it; call snakemake there with `--until neighbor_tables`"
        )
    return result_tables(study, layout, _datasets(study, layout, runs))


def _datasets(study: Study, layout: Layout, runs: Mapping[str, list[Run]]) -> Iterator[DatasetRuns]:
    store, n_outdated = Store(layout, study.run_time_limit), 0
    for name, own in runs.items():
        if not is_prepared(layout, name):
            continue
        facts, inputs = prepared_facts(layout, name), cache(partial(inputs_for_runs, layout, name))
        records: dict[Run, StoredRun] = {}
        for planned in planned_runs(study, own, facts):
            record = store.under_limit(store.get(planned, of_any_release=True))
            if record["status"] == "finished":
                lacking = lacking_scores(record, study.scores)
                if lacking or "scores" not in record:
                    record = with_scores(record, inputs(), lacking)
            elif store.why_refitted(planned):
                n_outdated += 1
            records[planned.run] = record
        yield DatasetRuns(study.datasets[name], facts, records)
    if n_outdated:
        print(
            f"Not counted, as other code made them: {counted(n_outdated, 'run')}", file=sys.stderr
        )
