"""Sharing a study's runs among Snakemake jobs.

A job pays seconds to start its workers, so it takes as many runs as one sitting can hold. A
*shard* is one dataset or several small ones, and a *batch* is one job's part of a shard's runs.
Neither depends on a result, because every cluster job works them out again.
"""

import math
from collections.abc import Iterable, Mapping

from gpclust.runtime.digests import text_digest
from gpclust.study.config.study import Run, Study
from gpclust.study.planning import costs

Batches = dict[int, list[Run]]


def batches_of(study: Study, dataset: str) -> Batches:
    """The runs of each job, numbered from 1.

    One fit under two names stays within one job. A job's fits all serve the same experiments, so
    that asking for one experiment runs nothing else.
    """
    by_experiments: dict[frozenset[str], list[list[Run]]] = {}
    for same_fit in _runs_by_fit(study, dataset):
        by_experiments.setdefault(experiments_served(study, same_fit), []).append(same_fit)

    batches: Batches = {}
    for fits in by_experiments.values():
        room = 0.0
        for same_fit in fits:
            if room <= 0:
                batches[len(batches) + 1], room = [], costs.BATCH_SECONDS
            batches[len(batches)].extend(same_fit)
            room -= costs.run_seconds(study.variant_of(same_fit[0]).method, costs.TYPICAL)
    return batches


def shards_of(study: Study, batches: Mapping[str, Batches]) -> dict[str, list[str]]:
    """Each shard's name and datasets, whose batches of one number serve the same experiments."""
    alike: dict[object, dict[str, float]] = {}
    for name, own in batches.items():
        size = costs.guess_size(study.datasets[name])
        if size.n_rows > costs.SMALL_ROWS or math.prod(size[:2]) > costs.SMALL_VALUES:
            continue
        methods = (study.variant_of(run).method for run in study.runs[name])
        seconds = sum(costs.run_seconds(m, size, study.run_time_limit) for m in methods)
        if seconds <= costs.SMALL_SECONDS:
            served = tuple(experiments_served(study, runs) for runs in own.values())
            alike.setdefault(served, {})[name] = seconds

    groups: list[list[str]] = []
    for seconds_of in alike.values():
        room = 0.0
        for name, seconds in seconds_of.items():
            if room <= 0 or len(groups[-1]) == costs.MOST_IN_A_SHARD:
                groups, room = [*groups, []], costs.BATCH_SECONDS
            groups[-1].append(name)
            room -= seconds
    groups = [group for group in groups if len(group) >= costs.FEWEST_IN_A_SHARD]
    grouped = {name for group in groups for name in group}
    alone = {name: [name] for name in batches if name not in grouped}
    # No dataset's name starts with `_`.
    return alone | {f"_small{number}": group for number, group in enumerate(groups, 1)}


def experiments_served(study: Study, runs: Iterable[Run]) -> frozenset[str]:
    return frozenset(name for run in runs for name in study.experiments_of[run])


def _runs_by_fit(study: Study, dataset: str) -> list[list[Run]]:
    """The dataset's runs, with those that are the same fit together."""
    fits: dict[str, str] = {}
    same_fit: dict[tuple[str, int], list[Run]] = {}
    for run in study.runs[dataset]:
        if run.method not in fits:
            method = study.variant_of(run).method
            fits[run.method] = text_digest(method.import_path, method.parameters)
        same_fit.setdefault((fits[run.method], run.seed), []).append(run)
    return list(same_fit.values())
