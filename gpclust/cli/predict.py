"""`gpclust predict`: give new rows the clusters of a saved model."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gpclust.cli.outputs import (
    MODEL,
    confidence_csv,
    labels_csv,
    numbered_as_in_file,
    outlier_count,
    tell,
    text_output,
)
from gpclust.cli.reading import add_reading_flags, options_of
from gpclust.runtime.errors import InputError

if TYPE_CHECKING:
    from gpclust.tables.table import Table

# From the middle of a column's training range, in widths of that range.
_FAR = 2.5
_MOST_DEVIATIONS = 4.0
_IF_SHIFTED = "Check the units. If the change is real, the clusters may be out of date."
_MOST_SHIFTS = 8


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
    add(
        "--confidence",
        action="store_true",
        help="write the columns of confidence.csv: row, cluster, confidence and outlier",
    )
    add("--overwrite", action="store_true", help="replace FILE if it exists")
    add("--quiet", action="store_true", help="do not say what was read")
    add_reading_flags(parser, features=False)
    parser.set_defaults(handler=_predict)


def model_path(given: Path) -> Path:
    return given / MODEL if given.is_dir() else given


def _predict(args: argparse.Namespace) -> None:
    path = model_path(args.model)
    with text_output(args.out, [path, args.data, args.labels_path], args.overwrite) as write:
        labels, summary = _label(path, args)
        write(labels)
    if not args.quiet:
        tell(summary)


def _label(path: Path, args: argparse.Namespace) -> tuple[str, str]:
    """The CSV text, and what to tell the user."""
    import warnings

    from gpclust.formats.loading import load
    from gpclust.methods.rules.estimator import ClusterRules
    from gpclust.models.protocol import given_names
    from gpclust.tables.advice import notices_of_new_rows
    from gpclust.tables.reading import read_new_table

    model = load(path)
    can_assess = hasattr(model, "confidence_")
    if args.confidence and not can_assess:
        raise InputError(
            f"{path} gives no confidence, which takes a fit by gpgc-adaptive with its rows"
        )
    table = read_new_table(model.schema_, args.data, **options_of(args))
    notes = _check_range(model, table, args.data) + shifts(model, table, _IF_SHIFTED)
    if isinstance(model, ClusterRules):  # Other models warn of these themselves.
        notes += notices_of_new_rows(table.schema, table.numbers)
    with numbered_as_in_file(table), warnings.catch_warnings(record=True) as notices:
        warnings.simplefilter("always", UserWarning)
        found = model.assess(table) if can_assess else {"cluster": model.predict(table)}
    notes += dict.fromkeys(str(notice.message) for notice in notices)
    if can_assess:
        is_hidden = found["outlier"].any() and not args.confidence
        advice = " To see which, give --confidence." if is_hidden else ""
        notes.append(outlier_count(found["outlier"]) + advice)
    labels, names = found["cluster"], given_names(model)
    if args.confidence:
        text = confidence_csv(table, labels, found["confidence"], found["outlier"], names)
    else:
        text = labels_csv(table, labels, names)
    return text, "\n  ".join([table.summary(), *notes])


def shifts(model: Any, table: "Table", advice: str) -> list[str]:
    """A line for each column that has shifted since the fit, and then the advice."""
    from gpclust.tables.describing.drift import drift
    from gpclust.tables.wording import name_some, quoted

    found = drift(model, table.numbers)
    changes = found.change[found.shifted]
    lines = [
        f"Shifted since the fit: {quoted(name)} ({change})."
        for name, change in changes.iloc[:_MOST_SHIFTS].items()
    ]
    if rest := changes.index[_MOST_SHIFTS:].tolist():
        lines.append(f"Also shifted: {name_some(rest)}.")
    return [*lines, advice] if lines else []


def _check_range(model: Any, table: "Table", source: str) -> list[str]:
    """Every row gets some cluster, so values in other units would go unnoticed."""
    import numpy as np

    from gpclust.geometry.limits import LARGEST_VALUE
    from gpclust.tables.wording import name_some

    preparation = model.preparation_
    is_measured = preparation.schema.is_measured
    extremes = np.array([np.fmin.reduce(table.numbers), np.fmax.reduce(table.numbers)])
    low, width = _scaled_range(model)
    with np.errstate(over="ignore"):
        reach = np.abs((preparation.apply(extremes) - low) / width - 0.5).max(axis=0)
    reach = reach[is_measured[preparation.columns]]
    names = np.array(table.feature_names, object)
    if huge := names[reach > LARGEST_VALUE].tolist():
        raise InputError(f"{source} has values too large to measure in {name_some(huge)}")
    far = names[reach > _FAR].tolist() if model.preparation_.is_scaled else []
    return [f"Far outside the training data, so check the units: {name_some(far)}."] if far else []


def _scaled_range(model: Any) -> tuple[Any, Any]:
    """The low end and the width of the training rows' features, which need not be 0 and 1."""
    if hasattr(model, "rows_") and model.preparation_.is_scaled:
        low = model.rows_.min(axis=0)
        return low, (model.rows_.max(axis=0) - low).clip(1)
    if getattr(model, "scale", None) in ("standard", "robust"):
        return -_MOST_DEVIATIONS, 2 * _MOST_DEVIATIONS
    return 0.0, 1.0
