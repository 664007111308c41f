"""`gpclust select`: switch a fit to another number of clusters, without a new search."""

import argparse
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gpclust.cli.fit import DEFAULT_METHOD, check_jobs, whole_number
from gpclust.cli.outputs import (
    FIT_FILES,
    LABELS,
    MODEL,
    REPORT,
    TABLE,
    claim_outputs,
    tell,
)
from gpclust.runtime.errors import InputError

if TYPE_CHECKING:
    from gpclust.formats.fit_table import FitTable


def add_command(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "select",
        help="switch a fit to another number of clusters",
        usage="gpclust select FIT_FOLDER --n-clusters K [options]",
        description=f"Replace the files of a {DEFAULT_METHOD} fit with those for K clusters, "
        "as fit --n-clusters K would write them. It needs neither a new search nor the data file.",
    )
    add = parser.add_argument
    add("folder", type=Path, metavar="FIT_FOLDER", help="the --out of a fit")
    add("--n-clusters", type=whole_number(1), required=True, metavar="K", help="see the report")
    add("--overwrite", action="store_true", help=f"replace {LABELS} even if it was edited")
    add("--no-report", action="store_true", help="delete the report and its rules, to save time")
    add("--jobs", type=int, default=-1, metavar="N", help="threads (default: -1, every core)")
    add("--quiet", action="store_true", help="print only errors")
    parser.set_defaults(handler=_select)


def _select(args: argparse.Namespace) -> None:
    check_jobs(args.jobs)
    folder = args.folder.parent if args.folder.name == MODEL else args.folder
    if not (folder / MODEL).is_file():
        raise InputError(f"{folder} is not the folder of a fit: it has no {MODEL}")
    with claim_outputs([folder / name for name in FIT_FILES], [], overwrite=True) as files:
        from gpclust.cli.fit_folder import Fit

        model, row = _model_and_row(folder, args.n_clusters)
        table = _table(folder, model)
        facts = {"method": DEFAULT_METHOD, "seed": str(model.seed_)}
        fit = Fit(model, table, folder, facts, (lambda _: None) if args.quiet else tell)
        if not args.overwrite:
            fit.refuse_edited()
        model.set_params(n_clusters=args.n_clusters, n_jobs=args.jobs).select(row)
        with files.replacing(FIT_FILES) as draft:
            fit.write_clusters(draft)
            fit.say_outcome()
            # Without a report, `explain` and `rules` work out what they need when asked.
            if (folder / REPORT).exists() and not args.no_report:
                fit.write_report(draft, fit.write_explanation(draft), model.seed_, args.jobs)
        fit.say_written()


def _model_and_row(folder: Path, n_clusters: int) -> tuple[Any, int]:
    from gpclust.explain.report.alternatives import front_rows
    from gpclust.formats.loading import load

    model, again = load(folder / MODEL), f"fit again with --n-clusters {n_clusters}"
    if not hasattr(model, "select"):
        raise InputError(
            f"{folder} was not fitted by {DEFAULT_METHOD}, the one method that keeps other "
            f"numbers of clusters; {again}"
        )
    if not hasattr(model, "rows_"):
        raise InputError(f"{folder} was fitted with --formulas-only, so it has no rows; {again}")
    if n_clusters not in (rows := front_rows(model)):
        raise InputError(
            f"{folder} has no partition into {n_clusters} clusters, only into "
            f"{_ranges(sorted(rows))}; choose one of those, or {again}"
        )
    return model, rows[n_clusters]


def _table(folder: Path, model: Any) -> "FitTable":
    from gpclust.explain.explanation import features_in
    from gpclust.formats.fit_table import FitTable

    labels, path = folder / LABELS, folder / TABLE
    if not path.exists():
        if labels.exists() and (recovered := FitTable.recovered(model, labels)):
            return recovered
        raise InputError(f"{folder} lacks the {TABLE} that gpclust fit writes; fit again")
    table = FitTable.load(path, model.schema_)
    try:
        features_in(model, table)
    except InputError:
        raise InputError(f"{path} does not have the rows of {folder / MODEL}; fit again") from None
    return table


def _ranges(numbers: list[int]) -> str:
    runs = ([n for _, n in run] for _, run in groupby(enumerate(numbers), lambda p: p[1] - p[0]))
    return ", ".join(f"{run[0]} to {run[-1]}" if run[1:] else str(run[0]) for run in runs)
