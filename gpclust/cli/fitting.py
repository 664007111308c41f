"""The work of `gpclust fit`: read, cluster, and write the labels, the model and the report."""

import argparse
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from gpclust.auto.steering.steered import DoubtWarning
from gpclust.baselines.nearest import nearest_model
from gpclust.cli.changing import whole_model
from gpclust.cli.fit_folder import Fit
from gpclust.cli.outputs import FIT_FILES, MODEL, REPORT, RULES, TABLE, numbered_as_in_file, tell
from gpclust.cli.predict import model_path, shifts
from gpclust.cli.reading import options_of
from gpclust.cli.steering.answers import say_doubts
from gpclust.compilation.numba_internals import before_compiling
from gpclust.formats.fit_table import FitTable
from gpclust.models.method import Method
from gpclust.runtime.errors import InputError
from gpclust.runtime.file_sets import FileSet
from gpclust.runtime.sklearn_internals import check_parameters
from gpclust.tables.matching import ABSENT
from gpclust.tables.options import flag_for
from gpclust.tables.raw.finding import DESCRIBED, Finder
from gpclust.tables.reading import naming, open_for, read_new_table, read_table
from gpclust.tables.scaling import is_varying
from gpclust.tables.schema import Schema
from gpclust.tables.table import Table
from gpclust.tables.wording import name_some, quoted

_INTERRUPTED = 130
_COMPILING = (
    "Compiling gpclust's code for this processor. After an install that takes about half a "
    "minute, and later fits reuse it."
)
_DECIDE_A_SCHEMA = {"feature_columns", "keep_columns", "ordered"}


def fit_file(method: Method, args: argparse.Namespace, files: FileSet) -> int:
    say: Callable[[str], None] = (lambda _: None) if args.quiet else tell
    estimator = method.build(args.seed)
    check_parameters(estimator, for_command=True)
    table, steering = _read(estimator, args)
    summary = "\n  ".join([table.summary(), *_check(table, args.data)])
    say(summary)
    say(f"Clustering with {args.method}.")
    with numbered_as_in_file(table), before_compiling(lambda: say(_COMPILING)):
        interrupted = _run(estimator, table, steering, say)

    model = estimator
    if not method.evolves:
        from gpclust.baselines.kmeans import KMeans  # It imports much of scikit-learn.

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
    if "examples" in steering:
        say_doubts(fit)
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


def _read(estimator: Any, args: argparse.Namespace) -> tuple[Table, dict[str, Any]]:
    """The table, and the further arguments of `fit`."""
    options, steering = options_of(args), dict[str, Any]()
    if column := args.examples_column:
        options["ignore_columns"] = [*options.get("ignore_columns", ()), column]
    if args.like:
        for option in options.keys() & _DECIDE_A_SCHEMA:
            raise InputError(f"--like keeps that fit's columns, so it takes no {flag_for(option)}")
        steering["like"] = like = whole_model(model_path(args.like))
        if "describe" not in options:
            options["describe"] = _still_described(like.schema_, args.data, options)
        table = read_new_table(like.schema_, args.data, **options)
        table.notes.extend(shifts(like, table, "Check that the units are the same."))
    else:
        table = read_table(args.data, **(estimator.reading_options() | options))
    if column:
        cells = table.ignored[column]
        names = np.where(cells.is_gap, "", cells.text.to_pylist())[table.kept]
        if not any(names):
            raise InputError(f"{args.data} names no row in its column {quoted(column)}")
        steering["examples"] = names
    return table, steering


def _still_described(schema: Schema, path: str, options: dict[str, Any]) -> list[str]:
    """The columns that an earlier fit described, if this file has values in them."""
    if all(column.reason != DESCRIBED for column in schema):
        return []
    with naming(path):
        placed, raw, settings = open_for(schema, path, options)
    places = {column.place for column in placed if column.reason == DESCRIBED}
    places -= {ABSENT, *Finder(raw).left_out(settings)}
    return [raw.names[j] for j in sorted(places) if not raw.columns[j].is_gap.all()]


def _check(table: Table, source: str) -> list[str]:
    """Refuse what no method can cluster, and note the columns that cannot help."""
    X, names = table.X, np.array(table.feature_names, object)
    if len(X) < 2:
        raise InputError(f"{source} has only one row of data, and clustering takes two or more")
    constant = names[~is_varying(X)].tolist()
    return [f"The same in every row, so of no use: {name_some(constant)}."] if constant else []


def _run(
    estimator: Any, table: Table, steering: dict[str, Any], say: Callable[[str], None]
) -> bool:
    """Fit, without the true classes; say whether Ctrl-C cut it short but left a model."""
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: say(f"Note: {message}")
        warnings.simplefilter("default", UserWarning)
        warnings.simplefilter("ignore", DoubtWarning)  # `say_doubts` has the file's row numbers.
        try:
            estimator.fit(table, **steering)
        except KeyboardInterrupt:
            if not hasattr(estimator, "formulas_"):
                raise
            return True
    return False
