"""The data behind a results folder, which may have been moved, merged or parted from it."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gpclust.formats.results import Row
from gpclust.formats.stored_runs import DatasetFacts, read_facts
from gpclust.runtime.digests import array_digest
from gpclust.runtime.errors import InputError
from gpclust.study.config.dataset import Dataset
from gpclust.study.running.inputs import Inputs
from gpclust.study.storage.facts import DATA, FACTS
from gpclust.study.storage.layout import Layout
from gpclust.study.storage.prepared import Prepared, read_prepared
from gpclust.study.storage.sources import load_dataset


class NoData(InputError):
    pass


def dataset_of(about: Row) -> Dataset:
    """`about` is its row of datasets.parquet."""
    return Dataset(about["dataset"], json.loads(about["definition"]), "")


def own_folder(results: Path, about: Row) -> Path:
    """Where a folder keeps the data that came with it, in a merge or an archive."""
    name = about["dataset"]
    if Path(name).name != name or name in ("", ".."):
        raise InputError(f"{name!r} cannot name a folder or a file")
    return results / "data" / name


def without_features(about: Row) -> Inputs:
    """Enough to compare labels with the true ones, if `labels_suffice`."""
    y = None if about["labels"] is None else np.array(about["labels"])
    return Inputs(np.zeros((about["n_rows"], 1)), y)


def labels_suffice(about: Row, labels: np.ndarray) -> bool:
    """Features are needed to attach noise, and the other labellings are kept with them."""
    return labels.min() >= 0 and about["n_labellings"] < 2


@dataclass(frozen=True)
class DataFinder:
    """It takes only data that still has the values that the runs had."""

    results: Path
    data_folders: Sequence[Path] = ()
    runs_code: bool = True  # of a generator that the results name by its import path

    def inputs(self, about: Row) -> Inputs:
        inputs = Inputs.of(self.prepared(about))
        inputs.scale = dataset_of(about).definition.get("scale", True)
        return inputs

    def prepared(self, about: Row) -> Prepared:
        """As a study or an archive keeps it, or else from its source."""
        for folder, facts in self.prepared_folders(about):
            with suppress(InputError, OSError):
                if _is_of_the_runs(prepared := read_prepared(folder, facts), about):
                    return prepared
        for _, prepared in self.sources(about):
            return prepared
        dataset = dataset_of(about)
        source = dataset.definition.get("path", "its generator")
        why = f"neither {about['path']} nor {source} has the values that the study ran on"
        if dataset.own_generator and not self.runs_code:
            why = f"{dataset.own_generator} makes it, which needs --run-code"
        raise NoData(f"the data of {about['dataset']} is not at hand: {why}")

    def prepared_folders(self, about: Row) -> Iterator[tuple[Path, DatasetFacts]]:
        """Each folder that claims to hold the dataset, with its facts."""
        places = ((root / about["path"]).parent for root in self._roots())
        for folder in (own_folder(self.results, about), *places):
            facts = read_facts(folder / FACTS) if (folder / DATA).is_file() else None
            if facts and facts.data_digest == about["data_digest"]:
                yield folder, facts

    def sources(self, about: Row) -> Iterator[tuple[Dataset, Prepared]]:
        """Its definition, with the paths at which its files are now, and what that gives."""
        for dataset in self._placed(dataset_of(about)):
            if all(Path(path).exists() for _, path in dataset.files):
                with suppress(InputError, OSError):
                    if _is_of_the_runs(prepared := load_dataset(dataset, Layout(""))[0], about):
                        yield dataset, prepared

    def _placed(self, dataset: Dataset) -> Iterator[Dataset]:
        if not dataset.files:
            if self.runs_code or not dataset.own_generator:
                yield dataset
            return
        # A data folder stands for any leading part of the paths.
        depth = len(Path(dataset.definition["path"]).parts)
        for folder in self.data_folders:
            yield from (dataset.within(folder, n_dropped) for n_dropped in range(depth))
        yield from map(dataset.within, self._roots())

    def _roots(self) -> list[Path]:
        return [*self.results.resolve().parents, Path.cwd()]


def _is_of_the_runs(prepared: Prepared, about: Row) -> bool:
    labellings = prepared.labellings
    found = array_digest(prepared.X), labellings[0].tolist() if labellings else None
    is_same = found == (about["data_digest"], about["labels"])
    return is_same and len(labellings) == about["n_labellings"]
