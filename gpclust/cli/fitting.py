"""The work of `gpclust fit`: read, cluster, and write the labels, the model and the report."""

import argparse
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from gpclust.baselines.kmeans import KMeans
from gpclust.baselines.nearest import nearest_model
from gpclust.cli.fit_folder import Fit
from gpclust.cli.outputs import FIT_FILES, MODEL, REPORT, RULES, TABLE, numbered_as_in_file, tell
from gpclust.cli.reading import options_of
from gpclust.compilation.kernel_cache import cache_root
from gpclust.formats.fit_table import FitTable
from gpclust.models.method import Method
from gpclust.runtime.errors import InputError
from gpclust.runtime.file_sets import FileSet
from gpclust.runtime.sklearn_internals import check_parameters
from gpclust.tables.reading import read_table
from gpclust.tables.scaling import is_varying
from gpclust.tables.table import Table
from gpclust.tables.wording import name_some

_INTERRUPTED = 130


def fit_file(method: Method, args: argparse.Namespace, files: FileSet) -> int:
    say: Callable[[str], None] = (lambda _: None) if args.quiet else tell
    estimator = method.build(args.seed)
    check_parameters(estimator, for_command=True)
    table = read_table(args.data, **(estimator.reading_options() | options_of(args)))
    summary = "\n  ".join([table.summary(), *_check(table, args.data)])
    say(summary)
    say(f"Clustering with {args.method}.{' The first run compiles for a while.' * _is_first_run()}")
    with numbered_as_in_file(table):
        interrupted = _run(estimator, table, say)

    model = estimator
    if not method.evolves:
        has_centres = isinstance(estimator, KMeans)
        model = nearest_model(table, estimator.labels_, estimator.scale, has_centres)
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
    """Refuse what no method can cluster, and note the columns that cannot help."""
    X, names = table.X, np.array(table.feature_names, object)
    if len(X) < 2:
        raise InputError(f"{source} has only one row of data, and clustering takes two or more")
    constant = names[~is_varying(X)].tolist()
    return [f"The same in every row, so of no use: {name_some(constant)}."] if constant else []


def _is_first_run() -> bool:
    folder = cache_root()
    return folder is None or not any(folder.iterdir())


def _run(estimator: Any, table: Table, say: Callable[[str], None]) -> bool:
    """Fit, without the true classes; say whether Ctrl-C cut it short but left a model."""
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: say(f"Note: {message}")
        try:
            estimator.fit(table)
        except KeyboardInterrupt:
            if not hasattr(estimator, "formulas_"):
                raise
            return True
    return False
