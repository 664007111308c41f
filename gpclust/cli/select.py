"""`gpclust select`: switch a fit to another number of clusters, without a new search."""

import argparse
from collections.abc import Callable
from itertools import groupby
from pathlib import Path

from gpclust.cli.fit import DEFAULT_METHOD, whole_number
from gpclust.runtime.errors import InputError


def add_command(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "select",
        help="switch a fit to another number of clusters",
        usage="gpclust select FIT_FOLDER --n-clusters K [options]",
        description=f"Replace the files of a {DEFAULT_METHOD} fit with those for K clusters, "
        "as fit --n-clusters K would write them. It needs neither a new search nor the data file.",
    )
    add_folder_flags(parser, _select)
    add = parser.add_argument
    add("--n-clusters", type=whole_number(1), required=True, metavar="K", help="see the report")


def add_folder_flags(
    parser: argparse.ArgumentParser, handler: Callable[[argparse.Namespace], None]
) -> None:
    """Those of every command that changes a fit."""
    add = parser.add_argument
    add("folder", type=Path, metavar="FIT_FOLDER", help="the --out of a fit")
    add("--overwrite", action="store_true", help="replace the fit's files even if they were edited")
    add("--no-report", action="store_true", help="delete the report and its rules, to save time")
    add("--jobs", type=int, default=-1, metavar="N", help="threads (default: -1, every core)")
    add("--quiet", action="store_true", help="print only errors")
    parser.set_defaults(handler=handler)


def _select(args: argparse.Namespace) -> None:
    from gpclust.auto.steering.segments import STEERED
    from gpclust.cli.changing import changing
    from gpclust.explain.report.alternatives import front_rows

    with changing(args) as fit:
        model, count = fit.model, args.n_clusters
        if count not in (rows := front_rows(model)):
            raise InputError(
                f"{fit.folder} has no partition into {count} clusters, only into "
                f"{_ranges(sorted(rows))}; choose one of those, or fit again with "
                f"--n-clusters {count}"
            )
        if (model.family_ == STEERED or model.given_names()) and not args.overwrite:
            raise InputError(
                f"select would lose the names, answers and edits of {fit.folder}; merge or split "
                "its clusters instead, or give --overwrite"
            )
        model.set_params(n_clusters=count).select(rows[count])


def _ranges(numbers: list[int]) -> str:
    runs = ([n for _, n in run] for _, run in groupby(enumerate(numbers), lambda p: p[1] - p[0]))
    return ", ".join(f"{run[0]} to {run[-1]}" if run[1:] else str(run[0]) for run in runs)
