"""A study's Parquet files, one experiment at a time."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from gpclust.runtime.errors import InputError
from gpclust.runtime.files import atomic_path

MEASURES = (
    *("ari", "f_measure", "fitness", "n_clusters"),
    *("connectedness", "sparsity", "separation", "seconds"),
)
FLAGS = ("deterministic", "given_k", "tuned_on_labels")
RUN_KEY = ["dataset", "method", "seed"]

_FORMAT_KEY, _FORMAT = b"gpclust_format", b"1"
_COLUMNS = {
    "experiments": ["experiment", *RUN_KEY, "is_reference"],
    "runs": [
        *(*RUN_KEY, *MEASURES, *FLAGS, "data_source", "base_method", "parameters"),
        *("objective_value", "n_noise", "features_used"),
    ],
    "generations": [*RUN_KEY, "generation", "best_fitness"],
    "datasets": ["dataset", "n_rows"],
}


@dataclass(frozen=True, eq=False)
class Experiment:
    """Rows are in the config's order, which every table and figure keeps."""

    name: str
    runs: pd.DataFrame  # with `is_reference` and the dataset's `n_rows`
    generations: pd.DataFrame

    @property
    def reference(self) -> str:
        """The method that the others are tested against."""
        return self.runs.loc[self.runs["is_reference"].idxmax(), "method"]


def read_experiments(folder: Path, name: str | None = None) -> list[Experiment]:
    """The experiment of that name, or all of them."""
    members, runs, generations, datasets = (_read(folder, table) for table in _COLUMNS)
    names = members["experiment"].unique().tolist()
    if name is not None and name not in names:
        raise InputError(f"{folder} has no experiment {name!r}; choose from {', '.join(names)}")
    experiments = []
    for chosen in names if name is None else [name]:
        if Path(chosen).name != chosen or chosen in ("", ".."):
            raise InputError(f"the experiment {chosen!r} in {folder} cannot name a folder")
        keys = members[members["experiment"] == chosen].drop(columns="experiment")
        own = keys.merge(runs, on=RUN_KEY).merge(datasets, on="dataset")
        if len(own) != len(keys):
            raise InputError(
                f"{folder} has {len(own):,} runs for the {len(keys):,} of experiment {chosen!r}; "
                "run the study again to complete it"
            )
        experiments.append(Experiment(chosen, own, keys[RUN_KEY].merge(generations, on=RUN_KEY)))
    return experiments


def _read(folder: Path, table: str) -> pd.DataFrame:
    path = folder / f"{table}.parquet"
    if not path.is_file():
        raise InputError(f"there is no {path}; name a finished study's folder, as results/quick")
    try:
        schema = pq.read_schema(path)
        version = (schema.metadata or {}).get(_FORMAT_KEY, _FORMAT)
        if version != _FORMAT:
            raise InputError(f"{path} has a format that this gpclust cannot read; upgrade gpclust")
        if lacking := [column for column in _COLUMNS[table] if column not in schema.names]:
            raise InputError(f"{path} has no column {lacking[0]!r}, so it is no study's {table}")
        return pq.read_table(path, columns=_COLUMNS[table]).to_pandas()
    except pa.ArrowInvalid as error:
        raise InputError(f"{path} is damaged; delete it and run the study again") from error


def write_frame(frame: pd.DataFrame, path: Path) -> None:
    table = pa.Table.from_pandas(frame, preserve_index=False)
    with atomic_path(path) as scratch:
        pq.write_table(table.replace_schema_metadata({_FORMAT_KEY: _FORMAT}), scratch)
