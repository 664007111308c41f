"""Sharing a dataset's runs among Snakemake jobs.

A job pays seconds to start its workers, so it takes as many runs as one sitting can hold. The
split depends on the config alone, because every cluster job works it out again.
"""

from gpclust.study import costs
from gpclust.study.fingerprints import text_digest
from gpclust.study.plan import Run, Study


def batches_of(study: Study, dataset: str) -> dict[int, list[Run]]:
    """The runs of each job, numbered from 1. One fit under two names stays within one job."""
    fits = {
        name: text_digest(variant.method.import_path, variant.method.parameters)
        for name, variant in study.variants.items()
    }
    twins: dict[tuple[str, int], list[Run]] = {}
    for run in study.runs[dataset]:
        twins.setdefault((fits[run.method], run.seed), []).append(run)

    batches: dict[int, list[Run]] = {}
    number, room = 0, 0.0
    for runs in twins.values():
        if room <= 0:
            number, room = number + 1, costs.BATCH_SECONDS
        batches.setdefault(number, []).extend(runs)
        room -= costs.run_seconds(study.variants[runs[0].method].method, costs.TYPICAL)
    return batches
