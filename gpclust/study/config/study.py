"""What a config asks for: its experiments and their runs. Nothing heavy is imported."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from gpclust.analysis.outputs import DEFAULT_OUTPUTS, Outputs, experiment_files
from gpclust.runtime.digests import text_digest
from gpclust.runtime.errors import InputError
from gpclust.study.config.dataset import Dataset, check_dataset_definitions, named_datasets
from gpclust.study.config.globs import with_files
from gpclust.study.config.schema import as_list, at_key, checked, config_error, unknown
from gpclust.study.config.scores import (
    ALWAYS_MEASURED,
    USUAL,
    Score,
    chosen_score,
    is_recorded,
    named_scores,
)
from gpclust.study.config.variants import Variant, check_method_definitions, named_variants

DEFAULT_SEEDS = 30
MAX_RUNS = 1_000_000
ONLY_EXPERIMENT = "main"

_Named = TypeVar("_Named", Dataset, Variant, Score)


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
    outputs: Outputs
    scores: list[Score]
    rank_by: str | None
    tracked: list[Score]

    def runs(self) -> Iterator[Run]:
        for dataset in self.datasets:
            for variant in self.variants:
                # Copies of one result would make any difference look significant.
                for seed in [0] if variant.method.deterministic else self.seeds:
                    yield Run(dataset.name, variant.name, seed)


class Study:
    """A checked config, with its names resolved."""

    def __init__(self, config: Mapping[str, Any]) -> None:
        self.config = with_files(checked(config))
        check_dataset_definitions(self.config)
        check_method_definitions(self.config)
        self.name: str = self.config["study"]
        self.run_time_limit = _time_limit(self.config)
        # Only a whole run can be stopped, and a farmed one's time depends on the others.
        level = self.config.get("parallelism", "auto")
        self.parallelism: str = "runs" if self.run_time_limit else level
        self.experiments = {
            name: _experiment(self.config, name, own)
            for name, own in self.config.get("experiments", {ONLY_EXPERIMENT: {}}).items()
        }
        experiments = self.experiments.values()
        self.datasets = _by_name(d for e in experiments for d in e.datasets)
        self.variants = _by_name(v for e in experiments for v in e.variants)
        asked = _by_name(s for e in experiments for s in e.scores).values()
        self.scores = [score for score in asked if not is_recorded(score.name)]  # to work out
        self.scores += dict.fromkeys(score for e in experiments for score in e.tracked)
        # A fit is tracked under all its names, so that it is still done once.
        tracked = {text_digest(*v.settings) for e in experiments if e.tracked for v in e.variants}
        for name, variant in self.variants.items():
            if text_digest(*variant.settings) in tracked:
                self.variants[name] = variant.tracked()
        size = sum(len(e.datasets) * len(e.variants) * len(e.seeds) for e in experiments)
        if size > MAX_RUNS:
            raise config_error("", f"the study has {size:,} runs; the limit is {MAX_RUNS:,}")
        self._variants_on: dict[tuple[str, str], Variant] = {}

    def variant_of(self, run: Run) -> Variant:
        """The run's method, with the parameters that it has on the run's dataset."""
        key = (run.method, self.datasets[run.dataset].base)
        if key not in self._variants_on:
            self._variants_on[key] = self.variants[run.method].on(self.datasets[run.dataset])
        return self._variants_on[key]

    def analysis_files(self, experiment: str) -> list[str]:
        """The experiment's tables and figures, within a results folder."""
        own = self.experiments[experiment]
        return experiment_files(experiment, own.outputs, [d.name for d in own.datasets])

    @cached_property
    def experiments_of(self) -> dict[Run, list[str]]:
        users: dict[Run, list[str]] = {}
        for name, experiment in self.experiments.items():
            for run in experiment.runs():
                users.setdefault(run, []).append(name)
        return users

    @cached_property
    def runs(self) -> dict[str, list[Run]]:
        """Each dataset's runs, in the config's order. One that experiments share is there once."""
        runs: dict[str, list[Run]] = {name: [] for name in self.datasets}
        for run in self.experiments_of:
            runs[run.dataset].append(run)
        place = {name: i for i, name in enumerate(self.variants)}
        return {name: sorted(runs[name], key=lambda r: (place[r.method], r.seed)) for name in runs}

    def runs_of(self, experiments: Collection[str]) -> dict[str, list[Run]]:
        """Like `runs`, but of just these experiments, if any are named."""
        wanted = set(experiments or self.experiments)
        chosen = {
            name: [run for run in runs if not wanted.isdisjoint(self.experiments_of[run])]
            for name, runs in self.runs.items()
        }
        return {name: runs for name, runs in chosen.items() if runs}


def without_datasets(config: Mapping[str, Any], names: Collection[str]) -> dict[str, Any]:
    """A checked config with these out of every selection, and no experiment left empty."""

    def narrowed(settings: Mapping[str, Any]) -> dict[str, Any]:
        selection = [name for name in settings.get("datasets", ()) if name not in names]
        others = {key: value for key, value in settings.items() if key != "datasets"}
        return others | ({"datasets": selection} if selection else {})

    everything = config.get("experiments", {ONLY_EXPERIMENT: {}})
    experiments = {
        name: narrowed(own)
        for name, own in everything.items()
        if "datasets" in narrowed({**config, **own})
    }
    if not experiments:
        raise config_error("datasets", f"there is no file for any of {', '.join(names)}")
    return narrowed(config) | {"experiments": experiments}


def seeds_of(settings: Mapping[str, Any]) -> list[int]:
    seeds = settings.get("seeds", DEFAULT_SEEDS)
    return list(range(seeds)) if isinstance(seeds, int) else sorted(seeds)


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
    seeds = seeds_of(settings)
    with at_key(key("scores")):
        scores = named_scores(settings.get("scores", []))
    with at_key(key("rank_by")):
        ranked = [chosen_score(entry, scores) for entry in as_list(settings.get("rank_by", []))]
    with at_key(key("track")):
        tracked = [_tracked(entry, scores + ranked) for entry in as_list(settings.get("track", []))]
    asked = _by_name([*scores, *ranked, *(own._replace(is_tracked=False) for own in tracked)])
    scores = [score for name, score in asked.items() if name not in ALWAYS_MEASURED]
    usual = DEFAULT_OUTPUTS.with_sweep() if any(v.grid_point for v in variants) else DEFAULT_OUTPUTS
    usual = usual.adding(["score_by_evaluations"] if tracked else [])
    outputs = Outputs(settings.get("tables", usual.tables), settings.get("figures", usual.figures))
    rank_by = ranked[0].name if ranked else None
    return Experiment(datasets, variants, seeds, reference, outputs, scores, rank_by, tracked)


def _tracked(entry: object, scores: list[Score]) -> Score:
    score = chosen_score(entry, scores)
    if is_recorded(score.name) and score.name not in USUAL:
        raise InputError(
            f"{score.name} is no score of a partition, so it cannot be tracked. "
            "generations.parquet always has n_nodes, n_clusters and seconds"
        )
    return score._replace(is_tracked=True)


def _time_limit(config: Mapping[str, Any]) -> float | None:
    limit = config.get("run_time_limit") or math.inf
    if math.isnan(limit):
        raise config_error("run_time_limit", "it should be a number of seconds")
    return None if limit == math.inf else limit


def _by_name(items: Iterable[_Named]) -> dict[str, _Named]:
    found: dict[str, _Named] = {}
    for item in items:
        if found.setdefault(item.name, item) != item:
            raise config_error("", f"two different things are both named {item.name!r}")
    return found
