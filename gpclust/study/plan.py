"""What a config asks for: its experiments and their runs. Nothing heavy is imported."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from gpclust.study.config import checked, config_error, unknown
from gpclust.study.dataset import Dataset, named_datasets
from gpclust.study.variants import Variant, named_variants

DEFAULT_SEEDS = 30
MAX_RUNS = 1_000_000
ONLY_EXPERIMENT = "main"

_Named = TypeVar("_Named", Dataset, Variant)


class Run(NamedTuple):
    dataset: str
    method: str
    seed: int

    def __str__(self) -> str:
        return f"method {self.method}, dataset {self.dataset}, seed {self.seed}"


@dataclass(frozen=True)
class Experiment:
    """Methods that are compared with each other, and with `reference`, on some datasets."""

    datasets: list[Dataset]
    variants: list[Variant]
    seeds: list[int]
    reference: str

    def runs(self) -> Iterator[Run]:
        for dataset in self.datasets:
            for variant in self.variants:
                # Copies of one result would make any difference look significant.
                for seed in [0] if variant.method.deterministic else self.seeds:
                    yield Run(dataset.name, variant.name, seed)


class Study:
    """A checked config, with its names resolved."""

    def __init__(self, config: Mapping[str, Any]) -> None:
        self.config = checked(config)
        self.name: str = self.config["study"]
        self.parallelism: str = self.config.get("parallelism", "auto")
        self.experiments = {
            name: _experiment(self.config, name, own)
            for name, own in self.config.get("experiments", {ONLY_EXPERIMENT: {}}).items()
        }
        experiments = self.experiments.values()
        self.datasets = _by_name(d for e in experiments for d in e.datasets)
        self.variants = _by_name(v for e in experiments for v in e.variants)
        size = sum(len(e.datasets) * len(e.variants) * len(e.seeds) for e in experiments)
        if size > MAX_RUNS:
            raise config_error("", f"the study has {size:,} runs; the limit is {MAX_RUNS:,}")

    @cached_property
    def runs(self) -> dict[str, list[Run]]:
        """Each dataset's runs, in the config's order. One that experiments share is there once."""
        runs: dict[str, list[Run]] = {name: [] for name in self.datasets}
        for run in {run for experiment in self.experiments.values() for run in experiment.runs()}:
            runs[run.dataset].append(run)
        place = {name: i for i, name in enumerate(self.variants)}
        return {name: sorted(runs[name], key=lambda r: (place[r.method], r.seed)) for name in runs}


def _experiment(config: Mapping[str, Any], name: str, own: Mapping[str, Any]) -> Experiment:
    def key(setting: str) -> str:
        return f"experiments.{name}.{setting}" if setting in own else setting

    settings = {**config, **own}
    for selection in ("datasets", "methods"):
        if selection not in settings:
            where = f"experiments.{name}" if "experiments" in config else ""
            raise config_error(where, f"the key {selection!r} is missing")
    grid = settings.get("grid", {})
    datasets = [d for n in settings["datasets"] for d in named_datasets(n, config, key("datasets"))]
    variants = [
        variant
        for method in settings["methods"]
        for variant in named_variants(method, config, key("methods"), grid, key("grid"))
    ]
    names = [variant.name for variant in variants]
    reference = settings.get("reference", names[0])
    if reference not in names:
        problem = unknown("method", reference, names)
        raise config_error(key("reference"), f"in experiment {name}, {problem}")
    seeds = settings.get("seeds", DEFAULT_SEEDS)
    seeds = list(range(seeds)) if isinstance(seeds, int) else sorted(seeds)
    return Experiment(datasets, variants, seeds, reference)


def _by_name(items: Iterable[_Named]) -> dict[str, _Named]:
    found: dict[str, _Named] = {}
    for item in items:
        if found.setdefault(item.name, item).base != item.base:
            raise config_error("", f"two different things are both named {item.name!r}")
    return found
