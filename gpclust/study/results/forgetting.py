"""Deleting stored runs, so that the next call of Snakemake does them again."""

from collections.abc import Collection

from gpclust.formats.results import RESULT_TABLES
from gpclust.runtime.errors import InputError
from gpclust.study.config.schema import require_known
from gpclust.study.config.study import Run, Study
from gpclust.study.storage.facts import prepared_facts
from gpclust.study.storage.layout import Layout
from gpclust.study.storage.store import Store, planned_runs


def forget(
    study: Study,
    layout: Layout,
    datasets: Collection[str] = (),
    methods: Collection[str] = (),
    seeds: Collection[int] = (),
) -> int:
    """Delete the runs that match every filter that is not empty, whatever code made them.

    With no filter, those that the config no longer asks for go too. Returns how many there were.
    """
    require_known("dataset", datasets, study.datasets)
    require_known("method", methods, study.variants)

    def is_chosen(run: Run) -> bool:
        filters = zip(run, (datasets, methods, seeds), strict=True)
        return all(not wanted or value in wanted for value, wanted in filters)

    store, keys = Store(layout), None
    if datasets or methods or seeds:
        keys = set()
        for name, runs in study.runs.items():
            if chosen := list(filter(is_chosen, runs)):
                for planned in planned_runs(study, chosen, prepared_facts(layout, name)):
                    keys |= store.versions(planned)
        if not keys:
            raise InputError("no run of the study matches")
    for folder in (layout.results, *layout.folder("any").parent.glob("*/")):
        for table in RESULT_TABLES:
            (folder / f"{table}.parquet").unlink(missing_ok=True)
    return store.forget(keys)
