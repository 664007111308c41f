"""Where a study keeps its files."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

RESULT_TABLES = ("runs", "generations", "labels", "fronts", "experiments", "datasets")


@dataclass(frozen=True)
class Layout:
    """`root` is the working directory, or a Snakemake module's prefix."""

    study: str
    root: Path = Path()

    @classmethod
    def of_results(cls, folder: Path) -> Self:
        """The layout whose `results` is `folder`."""
        if len(folder.parts) < 2 or ".." in folder.parts[-2:]:
            folder = folder.resolve()
        return cls(folder.name, folder.parent.parent)

    @property
    def results(self) -> Path:
        return self.root / "results" / self.study

    @property
    def config(self) -> Path:
        return self.results / "config.json"

    @property
    def store(self) -> Path:
        return self.results / "store"

    @property
    def checkpoints(self) -> Path:
        return self.results / "checkpoints"

    @property
    def prepared(self) -> Path:
        return self.root / "data" / "prepared" / self.study

    def folder(self, experiment: str | None) -> Path:
        """The results of the whole study, or of an experiment that was asked for by itself."""
        return self.results if experiment is None else self.results / "experiments" / experiment

    def result_table(self, name: str, experiment: str | None = None) -> Path:
        return self.folder(experiment) / f"{name}.parquet"

    def stored_facts(self, source_digest: str) -> Path:
        """A copy of a dataset's facts that travels with the store."""
        return self.store / ".datasets" / f"{source_digest}.json"

    def log(self, name: str) -> Path:
        return self.root / "logs" / self.study / f"{name}.log"

    # These are the empty files by which Snakemake orders the jobs. None says that work is done.

    def after_preparing(self, shard: str, rule: str) -> Path:
        return self.prepared / "_jobs" / shard / rule

    def after_batch(self, shard: str, batch: int | str) -> Path:
        return self.results / "jobs" / shard / f"run-{batch}"

    def after_check(self, suffix: str = "") -> Path:
        return self.results / "jobs" / f"_checked{suffix}"
