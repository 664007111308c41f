"""The threads, memory and time that each job asks for. Memory and time grow with `attempt`."""

import math

from gpclust.execution.scaling import whole_runs_seconds
from gpclust.models.method import Cost, Method
from gpclust.study.planning import costs
from gpclust.study.planning.plan import Plan
from gpclust.study.storage.facts import current_facts


class JobNeeds:
    def __init__(self, plan: Plan) -> None:
        self._plan, self._study = plan, plan.study

    def batch_threads(self, shard: str, batch: str | int, cores: int) -> int:
        """Jobs get equal shares of the cores, so that none is left idle."""
        if self._plan.cluster:
            return 1
        share = cores // min(math.ceil(cores / costs.WORKERS_A_JOB), len(self._plan.batches))
        runs = self._sized_runs(shard, batch)
        return share if costs.farms(self._study.parallelism, runs, share) else min(share, len(runs))

    def batch_memory(self, shard: str, batch: str | int, threads: int, attempt: int) -> int:
        runs, sizes = self._sized_runs(shard, batch), self._sizes(shard).values()
        worker = max(costs.run_megabytes(*run) for run in runs)
        # A worker is sent all of a shard's datasets.
        worker += sum(sorted(map(costs.data_megabytes, sizes))[:-1])
        if self._study.run_time_limit:  # A worker then has a second process, which does the runs.
            worker += max(costs.megabytes(costs.SCORING, size) for size in sizes)
        results = sum(size.n_rows for _, size in runs) * costs.RESULT_BYTES_A_ROW / 1e6
        # The job's own process holds the data too.
        return costs.megabytes_to_ask((threads + 1) * worker + results, attempt)

    def batch_minutes(self, shard: str, batch: str | int, threads: int, attempt: int) -> int:
        limit = self._study.run_time_limit
        durations = [costs.run_seconds(*run, limit) for run in self._sized_runs(shard, batch)]
        # A job must outlive a run that hangs, or that run would never become a time-out.
        hanging = (limit or 0) / costs.TIME_MARGIN
        return costs.minutes_to_ask(whole_runs_seconds(durations, threads) + hanging, attempt)

    def tables_threads(self, shard: str, cores: int) -> int:
        sizes = self._sizes(shard).values()
        seconds = max(costs.seconds(costs.NEIGHBOR_TABLES, size) for size in sizes)
        return min(math.ceil(seconds / costs.SECONDS_WORTH_A_THREAD), cores)

    def step_memory(self, cost: Cost, shard: str, attempt: int) -> int:
        most = max(costs.megabytes(cost, size) for size in self._sizes(shard).values())
        return costs.megabytes_to_ask(most, attempt)

    def step_minutes(self, cost: Cost, shard: str, threads: int, attempt: int) -> int:
        seconds = sum(costs.seconds(cost, size) for size in self._sizes(shard).values())
        return costs.minutes_to_ask(seconds / threads, attempt)

    def summary_memory(self, attempt: int) -> int:
        """For the rules that read every run."""
        n_rows = sum(len(runs) * self._size(name).n_rows for name, runs in self._study.runs.items())
        results = n_rows * costs.RESULT_BYTES_A_ROW / 1e6
        return costs.megabytes_to_ask(costs.PROCESS_MB + results, attempt)

    def summary_minutes(self, attempt: int) -> int:
        n_runs = len(self._study.experiments_of)
        return costs.minutes_to_ask(n_runs * costs.ANALYSIS_SECONDS_A_RUN, attempt)

    def _size(self, name: str) -> costs.Size:
        dataset = self._study.datasets[name]
        facts = current_facts(dataset, self._plan.layout)
        return costs.size_of(facts) if facts else costs.guess_size(dataset)

    def _sizes(self, shard: str) -> dict[str, costs.Size]:
        return {name: self._size(name) for name in self._plan.shards[shard]}

    def _sized_runs(self, shard: str, batch: str | int) -> list[tuple[Method, costs.Size]]:
        sizes, runs = self._sizes(shard), self._plan.batches[shard, int(batch)]
        return [(self._study.variant_of(run).method, sizes[run.dataset]) for run in runs]
