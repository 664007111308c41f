"""What the runs on one dataset share. A worker is sent it once."""

import copy
import json
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
import pyarrow as pa

from gpclust.study.storage.facts import NEIGHBORS, prepared_facts
from gpclust.study.storage.layout import Layout
from gpclust.study.storage.prepared import Prepared, read_neighbors, read_prepared
from gpclust.tables.scaling import scale_features

if TYPE_CHECKING:
    import pandas as pd

# In the `details` of a run whose method was given examples.
EXAMPLE_ROWS = "example_rows"


@dataclass
class Inputs:
    X: np.ndarray  # with categories encoded and gaps filled
    y: np.ndarray | None
    n_clusters: int | None = None
    neighbors: tuple[np.ndarray, ...] = ()  # the fields of the scaled rows' NeighborTables
    other_labellings: tuple[np.ndarray, ...] = ()
    table: pa.Table | None = None  # the columns as they are, if X is not that
    has_categories: bool = False
    scale: bool | str = True  # the dataset's

    @classmethod
    def of(cls, prepared: Prepared) -> Self:
        facts, X, labellings, table = prepared
        y, others = next(iter(labellings), None), tuple(labellings[1:])
        return cls(X, y, facts.n_clusters, (), others, table, facts.has_categories, facts.scale)

    @cached_property
    def scaled(self) -> np.ndarray:
        """The rows on which every run is scored, whatever rows its method was given."""
        return scale_features(self.X)

    @property
    def labellings(self) -> list[np.ndarray]:
        return [] if self.y is None else [self.y, *self.other_labellings]

    def for_scoring(self, details: str) -> Self:
        """For a run with these details: a row that was an example has no class to be scored on."""
        if not (rows := json.loads(details).get(EXAMPLE_ROWS)):
            return self
        twin, is_example = copy.copy(self), np.isin(np.arange(len(self.X)), rows)
        twin.y, *others = (np.where(is_example, -1, classes) for classes in self.labellings)
        twin.other_labellings = tuple(others)
        return twin

    def as_it_is(self) -> "np.ndarray | pd.DataFrame":
        """A copy of the dataset as the user has it: a DataFrame, or else an array."""
        if self.table is None:
            return self.X.copy()
        from gpclust.tables.raw.containers import COLUMNS_CHOSEN

        frame = self.table.to_pandas()
        frame.attrs[COLUMNS_CHOSEN] = True
        return frame

    def scaled_by(self, scale: bool | str) -> np.ndarray:
        """A copy of the features under one of the scalings that a config can name."""
        if scale in (True, False, "minmax"):
            return (self.scaled if scale else self.X).copy()
        from gpclust.baselines.encoder import TableEncoder

        return TableEncoder(scale).fit_transform(self.as_it_is())


def inputs_for_runs(layout: Layout, dataset: str) -> Inputs:
    folder = layout.prepared / dataset
    inputs = Inputs.of(read_prepared(folder, prepared_facts(layout, dataset)))
    inputs.neighbors = read_neighbors(folder / NEIGHBORS)
    return inputs
