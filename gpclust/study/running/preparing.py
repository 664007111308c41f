"""The work that is done once for each dataset: reading it, and building its neighbour tables."""

import sys
from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING

import numpy as np

from gpclust.formats.stored_runs import write_json
from gpclust.runtime.errors import InputError
from gpclust.runtime.file_sets import claim
from gpclust.runtime.wording import listed
from gpclust.study.config.dataset import Dataset
from gpclust.study.running.inputs import Inputs
from gpclust.study.storage import prepared
from gpclust.study.storage.facts import DATA, NEIGHBORS, TRUTH, UNREAD
from gpclust.study.storage.layout import Layout
from gpclust.study.storage.sources import load_dataset

if TYPE_CHECKING:
    from gpclust.geometry.tables import NeighborTables


def prepare_datasets(datasets: Sequence[Dataset], layout: Layout, keep_going: bool) -> None:
    """With `keep_going`, a dataset that cannot be read fails only its own runs."""
    unread = []
    for dataset in datasets:
        try:
            prepare_dataset(dataset, layout)
        except InputError as error:
            prepared.write_unread(layout.prepared / dataset.name, str(error))
            if len(datasets) == 1:
                raise InputError(f"dataset {dataset.name}: {error}") from error
            print(f"gpclust: error: dataset {dataset.name}: {error}", file=sys.stderr)
            unread.append(dataset.name)
    if unread and not keep_going:
        raise InputError(f"mend {listed(unread)}, or add --keep-going to run the other datasets")


def prepare_dataset(dataset: Dataset, layout: Layout) -> None:
    loaded, summary = load_dataset(dataset, layout)
    # Only stderr reaches the terminal, and the user should see which columns became features.
    print(summary, file=sys.stderr if dataset.files else sys.stdout)
    prepared.write_prepared(layout.prepared / dataset.name, loaded)
    write_json(layout.stored_facts(loaded.facts.source_digest), asdict(loaded.facts))


def prepare_neighbors(dataset: str, layout: Layout, n_threads: int) -> None:
    """Build the tables, and measure the true partition with them."""
    from gpclust.geometry.tables import build_tables

    folder = layout.prepared / dataset
    if (folder / UNREAD).exists():
        return
    inputs = Inputs(*prepared.read_data(folder / DATA))
    X, y = inputs.scaled, inputs.y
    with claim(folder / NEIGHBORS) as files, files.replacing([NEIGHBORS, TRUTH]) as draft:
        tables = build_tables(X, n_jobs=n_threads)
        prepared.write_neighbors(draft / NEIGHBORS, tables)
        write_json(draft / TRUTH, {} if y is None else _measures(X, y, tables))
    print(f"{dataset}: found {tables.indices.shape[1]} neighbours for each of {len(X):,} rows")


def _measures(X: np.ndarray, y: np.ndarray, tables: "NeighborTables") -> dict[str, float]:
    from gpclust.metrics.noise import attach_noise, is_noise
    from gpclust.metrics.quality import quality_of

    classes, codes = np.unique(attach_noise(X, y), return_inverse=True)
    counts = {"n_clusters": len(classes), "n_noise": int(is_noise(y).sum())}
    return counts | quality_of(X, codes, tables)._asdict()
