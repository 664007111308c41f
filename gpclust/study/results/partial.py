"""The Parquet files of a study that has not finished, from whatever its store holds."""

import sys
from collections.abc import Collection, Iterator
from functools import cache, partial
from pathlib import Path

from gpclust.formats.results import (
    ResultTables,
    has_results,
    read_results,
    replace_results,
)
from gpclust.runtime.errors import InputError
from gpclust.runtime.file_sets import claim
from gpclust.runtime.wording import counted, listed
from gpclust.study.config.study import Run, Study
from gpclust.study.opening import open_study
from gpclust.study.running.prepared_inputs import inputs_for_runs
from gpclust.study.running.result_rows import DatasetRuns, result_tables
from gpclust.study.running.staleness import (
    lacking_scores,
    scoring_digest,
    under_limit,
    without_stale_scores,
)
from gpclust.study.running.tasks import with_scores
from gpclust.study.storage.facts import facts_in
from gpclust.study.storage.gaps import gaps_in
from gpclust.study.storage.layout import Layout
from gpclust.study.storage.records import Record
from gpclust.study.storage.store import Store, is_from_release_1, run_key, still_times_out


def write_partial(folder: Path) -> Path:
    """Write the five files, and return their folder. The study may be running meanwhile."""
    if has_results(folder) and not all((folder / n).exists() for n in ("store", "config.json")):
        tables = read_results(folder)
    else:
        study, layout = open_study(folder)
        tables = tables_so_far(study, layout, study.datasets)
        if absent := study.datasets.keys() - tables["datasets"]["dataset"].to_pylist():
            print(f"Left out, as they are not prepared: {listed(sorted(absent))}", file=sys.stderr)
    for line in gaps_in(tables["runs"]):
        print(line, file=sys.stderr)
    if not len(tables["labels"]):
        raise InputError(f"no run of {folder} has finished yet, so there is nothing to analyse")
    with claim(folder / "partial" / "runs.parquet") as files:
        replace_results(files, tables)
    return folder / "partial"


def tables_so_far(study: Study, layout: Layout, datasets: Collection[str]) -> ResultTables:
    """Every planned run on those of `datasets` that are prepared has a row. Nothing is written."""
    ready = {
        name: facts
        for name in datasets
        if (facts := facts_in(layout.facts(name)))
        and all(path.exists() for path in layout.prepared(name))
    }
    if not ready:
        raise InputError(
            f"no run of {layout.results} can be read, as {layout.data('any').parents[1]} has no "
            "prepared data for it; call snakemake there with `--until neighbor_tables`"
        )
    return result_tables(study, layout, _datasets(study, layout, ready))


def _datasets(study: Study, layout: Layout, ready: dict[str, Record]) -> Iterator[DatasetRuns]:
    store, limit = Store(layout), study.run_time_limit
    fits = {r: (study.variant_of(r), ready[d], r.seed) for d in ready for r in study.runs[d]}
    versions, notes = (
        dict(zip(fits, store.versions(list(fits.values())), strict=True)),
        store.notes(),
    )
    # Runs of two versions of the code are never mixed, but a store that is all release 1's is one.
    is_old = all(map(is_from_release_1, store.keys() | notes.keys()))
    n_outdated = 0
    for name, facts in ready.items():
        inputs, digest = cache(partial(inputs_for_runs, layout, name)), scoring_digest(facts)
        records: dict[Run, Record] = {}
        for run in study.runs[name]:
            key = min(versions[run]) if is_old and versions[run] else run_key(*fits[run])
            if record := store.get(key):
                record = without_stale_scores(record, digest)
                lacking = lacking_scores(record, study.scores)
                # A score that failed in a job may have hung or crashed there.
                known = record.get("named_scores", {})
                lacking = tuple(s for s in lacking if "error" not in known.get(s.name, {}))
                if lacking or "scores" not in record:
                    record = with_scores(record, inputs(), lacking)
                record = under_limit(record, limit)
            elif still_times_out(note := notes.get(key), limit):
                record = under_limit(notes[key], limit)
            else:
                record = note if note and note["status"] == "failed" else {"status": "unfinished"}
                n_outdated += bool(versions[run])
            records[run] = record | {"run_key": key}
        yield study.datasets[name], facts, records
    if n_outdated:
        print(
            f"Not counted, as other code made them: {counted(n_outdated, 'run')}", file=sys.stderr
        )
