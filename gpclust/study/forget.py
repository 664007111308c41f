"""Deleting stored runs, so that the next call of Snakemake does them again."""

from collections.abc import Collection

from gpclust.runtime.errors import InputError
from gpclust.study.batches import batches_of
from gpclust.study.config import unknown
from gpclust.study.layout import RESULT_TABLES, Layout
from gpclust.study.plan import Run, Study
from gpclust.study.records import read_record
from gpclust.study.store import Store, run_key


def forget(
    study: Study,
    layout: Layout,
    datasets: Collection[str] = (),
    methods: Collection[str] = (),
    seeds: Collection[int] = (),
) -> int:
    """Delete the runs that match every filter that is not empty, and count them."""
    for kind, names, known in (
        ("dataset", datasets, study.datasets),
        ("method", methods, study.variants),
    ):
        if stray := [name for name in names if name not in known]:
            raise InputError(unknown(kind, stray[0], known))

    def is_chosen(run: Run) -> bool:
        filters = zip(run, (datasets, methods, seeds), strict=True)
        return all(not wanted or value in wanted for value, wanted in filters)

    store, n_forgotten = Store(layout), 0
    for dataset in study.datasets:
        for number, runs in batches_of(study, dataset).items():
            chosen = list(filter(is_chosen, runs))
            if not chosen:
                continue
            if not layout.facts(dataset).exists():
                raise InputError(f"{dataset} is not prepared, so its runs cannot be told apart")
            facts = read_record(layout.facts(dataset))
            # Snakemake looks for a job's output only if something made from it is missing too.
            for path in (*map(layout.result_table, RESULT_TABLES), layout.batch(dataset, number)):
                path.unlink(missing_ok=True)
            keys = {run_key(study.variants[run.method], facts, run.seed) for run in chosen}
            n_forgotten += sum(map(store.forget, keys))
    return n_forgotten
