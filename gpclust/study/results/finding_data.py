"""The data behind a results folder, which may have been moved, merged or parted from it."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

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


def merged_folder(results: Path, about: Row) -> Path:
    """Where the data is kept that came by a merge. `about` is its row of datasets.parquet."""
    return results / "data" / about["dataset"]


def prepared_folders(results: Path, about: Row) -> Iterator[tuple[Path, DatasetFacts]]:
    """Each folder that claims to hold the dataset, with its facts."""
    places = ((root / about["path"]).parent for root in _roots(results))
    for folder in (merged_folder(results, about), *places):
        facts = read_facts(folder / FACTS) if (folder / DATA).is_file() else None
        if facts and facts.data_digest == about["data_digest"]:
            yield folder, facts


def find_inputs(results: Path, about: Row) -> Inputs:
    """The prepared data or else its source, whichever still has the values that the runs had."""
    definition = json.loads(about["definition"])
    for prepared in _candidates(results, about, Dataset(about["dataset"], definition, "")):
        inputs = Inputs.of(prepared)
        labels = None if inputs.y is None else inputs.y.tolist()
        found = (array_digest(inputs.X), labels, len(inputs.labellings))
        if found == (about["data_digest"], about["labels"], about["n_labellings"]):
            inputs.scale = definition.get("scale", True)
            return inputs
    source = definition.get("path", "its generator")
    raise NoData(
        f"the data of {about['dataset']} is not at hand: neither {about['path']} nor {source} "
        "has the values that the study ran on"
    )


def _candidates(results: Path, about: Row, dataset: Dataset) -> Iterator[Prepared]:
    for folder, facts in prepared_folders(results, about):
        with suppress(InputError, OSError):
            yield read_prepared(folder, facts)
    for root in _roots(results) if dataset.files else [Path()]:
        if all((root / path).exists() for _, path in dataset.files):
            with suppress(InputError, OSError):
                yield load_dataset(dataset, Layout("", root))[0]


def _roots(results: Path) -> list[Path]:
    return [*results.resolve().parents, Path.cwd()]
