"""Results that are small enough to commit, with all that their tables and figures are made from."""

from pathlib import Path

import pandas as pd
import pyarrow as pa

from gpclust.analysis import results as analysis
from gpclust.analysis.outputs import maps_file
from gpclust.formats.results import RUN_KEY, ResultTables, keys_of, read_table_file, with_column
from gpclust.study.results.redacting import Redactor

SMALLEST_FILES = {"compression_level": 15, "use_dictionary": False}
# They differ in every generation, so they would be most of the bytes, and no figure shows them.
_DROPPED = ("mean_fitness", "seconds")


def compacted(folder: Path, tables: ResultTables) -> ResultTables:
    """The folder's tables, with nothing of the machine, no fronts, and only the maps' labels."""
    tables = Redactor.of(folder, tables).results(tables)
    history = tables["generations"]
    for name in _DROPPED:
        history = with_column(history, name, pa.nulls(len(history), pa.float64()))
    shown = {
        key
        for experiment in analysis.read_results(folder).experiments.values()
        if "maps" in experiment.outputs.figures
        for key in experiment.typical_runs()[list(RUN_KEY)].itertuples(index=False)
    }
    is_shown = pa.array([key in shown for key in keys_of(tables["labels"])], pa.bool_())
    labels, fronts = tables["labels"].filter(is_shown), tables["fronts"].slice(0, 0)
    return tables | {"generations": history, "labels": labels, "fronts": fronts}


def add_maps(source: Path, target: Path) -> None:
    """Copy the maps' points, but not those of one or two features, which are the data itself."""
    for path in source.glob(maps_file("*")):
        points = read_table_file(path).to_pandas()
        points = points[points.get("method", pd.Series("", points.index)).fillna("") != ""]
        if (target / path.name).is_file():
            points = pd.concat([read_table_file(target / path.name).to_pandas(), points])
        points = points.drop_duplicates(["dataset", "features", "row"])
        analysis.write_frame(points, target / path.name)
