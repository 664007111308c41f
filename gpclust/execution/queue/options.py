"""What a user chooses about a queue cluster. Nothing heavy is imported."""

from dataclasses import dataclass

SYSTEMS = ("slurm", "pbs", "sge", "lsf")


@dataclass(frozen=True)
class QueueOptions:
    """The flags of `gpclust cluster`, in seconds and bytes. None defers to dask-jobqueue."""

    system: str
    max_workers: int
    workers_per_job: int
    memory: int
    walltime: float
    queue: str | None
    account: str | None
    interface: str | None
    directives: list[str]
    wait: float
    linger: float

    @property
    def max_jobs(self) -> int:
        return self.max_workers // self.workers_per_job
