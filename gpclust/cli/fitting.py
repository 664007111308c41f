"""The work of `gpclust fit`: read, cluster, and write the labels, the model and the report."""

import argparse
import warnings
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gpclust.baselines.kmeans import KMeans
from gpclust.baselines.nearest import nearest_model
from gpclust.cli.fit_folder import Fit
from gpclust.cli.fit_table import FitTable
from gpclust.cli.outputs import FIT_FILES, MODEL, REPORT, RULES, TABLE, numbered_as_in_file, tell
from gpclust.cli.reading import file_format_of, read_from_flags
from gpclust.compilation.kernel_cache import cache_root
from gpclust.geometry.limits import LARGEST_VALUE
from gpclust.models.method import Method
from gpclust.runtime.errors import InputError
from gpclust.runtime.file_sets import FileSet
from gpclust.runtime.sklearn_internals import check_parameters
from gpclust.tables.files.columns import name_some
from gpclust.tables.files.grid import quoted
from gpclust.tables.files.table import Table
from gpclust.tables.gaps import Gaps
from gpclust.tables.preparation import Preparation
from gpclust.tables.scaling import is_varying

_INTERRUPTED = 130


def fit_file(method: Method, args: argparse.Namespace, files: FileSet) -> int:
    say: Callable[[str], None] = (lambda _: None) if args.quiet else tell
    estimator = method.build(args.seed)
    check_parameters(estimator, for_command=True)
    takes_any = getattr(estimator, "takes_any_table", False)
    args.missing = args.missing or ("impute" if takes_any else "error")
    table = read_from_flags(args.data, args, categories=takes_any)
    summary = "\n  ".join([table.summary(), *_check(table, args.data)])
    say(summary)
    frame = table.frame if takes_any else pd.DataFrame(table.X, columns=table.feature_names)
    say(f"Clustering with {args.method}.{' The first run compiles for a while.' * _is_first_run()}")
    with numbered_as_in_file(table):
        interrupted = _run(estimator, frame, say)

    model = estimator
    if not method.evolves:
        has_centres = isinstance(estimator, KMeans)
        model = nearest_model(frame, estimator.labels_, estimator.scale, has_centres)
    model.preparation_ = _with_reading(model.preparation_, table, args)
    title = Path(args.data).absolute().name
    facts = {"method": args.method} | ({} if method.deterministic else {"seed": str(args.seed)})
    kept = FitTable.of(table, title, summary.split("\n"))
    fit = Fit(model, kept, args.out, facts, say, args.formulas_only)
    # The search's result is made safe first, and an earlier fit's report goes in the same step.
    with files.replacing(FIT_FILES) as draft:
        fit.write_clusters(draft)
    fit.say_outcome()
    description = None
    if method.evolves:
        with files.replacing([MODEL]) as draft:
            description = fit.write_explanation(draft)
    if hasattr(model, "rows_") and not args.formulas_only:
        advice = " To share it without them, give --formulas-only." * method.evolves
        also = f", and so does {TABLE}, for select" * (args.out / TABLE).exists()
        say(f"{MODEL} holds the rows of your data, which predict needs{also}.{advice}")
    if not args.no_report:
        with files.replacing([RULES, REPORT]) as draft:
            fit.write_report(draft, description, args.seed, args.jobs)
    fit.say_written()
    return _INTERRUPTED if interrupted else 0


def _check(table: Table, source: str) -> list[str]:
    """Refuse what no method can cluster, by the user's names; note the columns that cannot help."""
    X, names = table.X, np.array(table.feature_names, object)
    if len(X) < 2:
        raise InputError(f"{source} has only one row of data, and clustering takes two or more")
    if len(huge := names[np.maximum(X.max(axis=0), -X.min(axis=0)) > LARGEST_VALUE]):
        raise InputError(
            f"{source}: column {quoted(huge[0])} has a value beyond {LARGEST_VALUE:g}; "
            "if that stands for a missing value, give --missing-value"
        )
    constant = names[~is_varying(X)].tolist()
    return [f"The same in every row, so of no use: {name_some(constant)}."] if constant else []


def _with_reading(preparation: Preparation, table: Table, args: argparse.Namespace) -> Preparation:
    """So that `predict` reads new rows as these were read."""
    gaps = preparation.gaps if preparation.gaps.are_filled else Gaps.of(table.X, args.missing)
    preparation = replace(preparation, gaps=gaps._replace(policy=args.missing))
    return preparation.with_reading(args.missing_values or (), file_format_of(table, args))


def _is_first_run() -> bool:
    folder = cache_root()
    return folder is None or not any(folder.iterdir())


def _run(estimator: Any, frame: pd.DataFrame, say: Callable[[str], None]) -> bool:
    """Fit, without the true classes; say whether Ctrl-C cut it short but left a model."""
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: say(f"Note: {message}")
        try:
            estimator.fit(frame)
        except KeyboardInterrupt:
            if not hasattr(estimator, "formulas_"):
                raise
            return True
    return False
