"""`gpclust predict`: give new rows the clusters of a saved model."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gpclust.cli.outputs import labels_csv, refuse_to_overwrite, tell, write_output
from gpclust.cli.reading import add_reading_flags, read_from_flags
from gpclust.runtime.errors import InputError

if TYPE_CHECKING:
    import numpy as np

    from gpclust.datasets.table import Table


def add_command(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "predict",
        help="give new rows the clusters of a saved model",
        usage="gpclust predict MODEL DATA [options]",
        description="Write the id columns of DATA and each row's cluster, as CSV. "
        "Columns are matched to the model's by name.",
    )
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL", help="a model file, or the folder of a fit")
    add("data", metavar="DATA", help="in any format that fit reads")
    add("--out", type=Path, metavar="FILE", help="default: standard output")
    add("--overwrite", action="store_true", help="replace FILE if it exists")
    add("--quiet", action="store_true", help="do not say what was read")
    add_reading_flags(parser, features=False)
    parser.set_defaults(handler=_predict)


def model_path(given: Path) -> Path:
    return given / "model.json" if given.is_dir() else given


def _predict(args: argparse.Namespace) -> None:
    path = model_path(args.model)
    inputs = [path, args.data, args.labels_path]
    refuse_to_overwrite([args.out] if args.out else [], inputs, args.overwrite)

    import pandas as pd

    from gpclust.methods.saving.fields import Floats
    from gpclust.methods.saving.model_file import checking, read_model

    model, attachments = read_model(path)
    names = getattr(model, "feature_names_in_", None)
    table = read_from_flags(args.data, args, feature_columns=() if names is None else list(names))
    if table.X.shape[1] != model.n_features_in_:
        raise InputError(
            f"{path} has no column names and takes {model.n_features_in_} features, but "
            f"{args.data} has {table.X.shape[1]}; give --ignore-column for each that is no feature"
        )
    notes, X = [table.summary()], table.X
    if table.imputed.any():
        medians = _medians_of_rows(model)
        if "medians" in attachments:
            with checking(path, "its medians"):
                sizes = {"features": model.n_features_in_}
                medians = Floats(("features",)).decode(attachments["medians"], model, sizes)
        X = _imputed(table, medians, notes)
    labels = model.predict(X if names is None else pd.DataFrame(X, columns=names, copy=False))
    write_output(labels_csv(table, labels), args.out)
    if not args.quiet:
        tell("\n  ".join(notes))


def _medians_of_rows(model: Any) -> "np.ndarray | None":
    import numpy as np

    if not model._holds_rows():
        return None
    return np.median(model.rows_, axis=0) * model.scaling_.span + model.scaling_.minimum


def _imputed(table: "Table", medians: "np.ndarray | None", notes: list[str]) -> "np.ndarray":
    """A row's cluster should not depend on the other rows of its file."""
    import numpy as np

    if medians is None:
        notes.append("The medians are this file's: the model has none from its training data.")
        return table.X
    notes.append("The medians are those of the training data.")
    return np.where(table.imputed, medians, table.X)
