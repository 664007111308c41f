"""The t-SNE coordinates behind an experiment's maps.

They are the one thing that needs the feature values, so they are kept beside the results, and the
maps can be drawn again without the data.
"""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from gpclust.analysis.outputs import maps_file
from gpclust.analysis.results import Experiment, write_frame
from gpclust.analysis.sections import typed_frame
from gpclust.formats.results import read_table_file
from gpclust.runtime.digests import array_digest

ALL_FEATURES = "all"
_COLUMNS = {
    **dict.fromkeys(("dataset", "data_digest", "features", "method"), "str"),
    **{"row": "int64", "x": "float64", "y": "float64"},
}


def features_key(columns: np.ndarray) -> str:
    return json.dumps(columns.tolist())


def read_points(experiment: Experiment) -> pd.DataFrame:
    path = experiment.folder / maps_file(experiment.name)
    return read_table_file(path).to_pandas() if path.exists() else typed_frame([], _COLUMNS)


def write_points(experiment: Experiment) -> None:
    """Keeps the maps that are still right, and makes the others if the data is at hand."""
    kept = dict(list(read_points(experiment).groupby(["data_digest", "features"])))
    maps = [m for name in experiment.datasets.index for m in _maps(experiment.on(name), kept)]
    points = pd.concat([typed_frame([], _COLUMNS), *maps]).astype(_COLUMNS)
    write_frame(points, experiment.folder / maps_file(experiment.name))


def _maps(
    experiment: Experiment, kept: dict[tuple[str, str], pd.DataFrame]
) -> Iterator[pd.DataFrame]:
    from gpclust.analysis.embedding import make_map, sample_rows  # It imports scikit-learn.

    about = experiment.datasets.iloc[0]
    digest, wanted = about["data_digest"], {ALL_FEATURES: range(about["n_features"])}
    for columns in experiment.typical_runs()["features_used"]:
        if 0 < len(columns) < about["n_features"]:
            wanted[features_key(columns)] = columns
    is_complete = all((digest, key) in kept for key in wanted)
    X = None if is_complete else _features(experiment.folder, about)
    for key, columns in wanted.items():
        if (digest, key) in kept:
            yield kept[digest, key].drop_duplicates("row").assign(dataset=about.name)
        elif X is not None:
            rows = sample_rows(np.zeros(len(X), int))
            made = make_map(X, rows, columns)
            x, y = made.points.T
            place = {"dataset": about.name, "data_digest": digest, "features": key}
            yield pd.DataFrame(place | {"method": made.method, "row": rows, "x": x, "y": y})


def _features(folder: Path, about: pd.Series) -> np.ndarray | None:
    """The prepared data, whose path starts at a folder above the results, if it is unchanged."""
    for root in folder.absolute().parents:
        path = root / about["path"]
        if path.is_file():
            X = read_table_file(path).to_pandas().drop(columns="label", errors="ignore").to_numpy()
            return X if array_digest(X) == about["data_digest"] else None
    return None
