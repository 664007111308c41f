"""`gpclust fit`: cluster a data file. This is the command's flags; `fitting` does the work."""

import argparse
import json
import math
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from gpclust.cli.outputs import FIT_FILES, claim_outputs
from gpclust.cli.reading import add_reading_flags
from gpclust.methods.registry import METHODS
from gpclust.models.method import Method
from gpclust.runtime.errors import InputError

DEFAULT_METHOD = "gpgc-adaptive"
_LARGEST_SEED, _LARGEST_COUNT, _MOST_THREADS = 2**32 - 1, 10**12, 1024
_SEARCH_FLAGS = ("generations", "population_size", "time_limit")
_OWN_FLAG = {"random_state": "--seed", "n_jobs": "--jobs", "verbose": "--quiet"}


def add_command(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "fit",
        help="cluster a data file",
        usage="gpclust fit DATA --out DIR [options]",
        description="Cluster the rows of DATA, and write their labels, the model and a report. "
        "Ctrl-C ends the search and keeps the best model so far.",
    )
    add = parser.add_argument
    add("data", metavar="DATA", help="CSV or TSV (also gzipped), Excel, Parquet, ARFF or .npy")
    add("--out", type=Path, required=True, metavar="DIR", help="the folder to write to")
    add("--overwrite", action="store_true", help="replace an earlier fit in DIR")
    add("--formulas-only", action="store_true", help="keep the data's rows out of model.json")
    add("--no-report", action="store_true", help="write neither report.html nor rules.json")
    add("--quiet", action="store_true", help="print only errors")

    add = parser.add_argument_group("method").add_argument
    methods = f"{', '.join(METHODS)} (default: {DEFAULT_METHOD})"
    add("--method", default=DEFAULT_METHOD, metavar="ID", help=methods)
    add("--n-clusters", type=_clusters, metavar="K", help="if the method takes it: 4, 3-6 or auto")
    add("--seed", type=whole_number(0, _LARGEST_SEED), default=0, metavar="N", help="default: 0")
    add("--generations", type=whole_number(1), metavar="N", help="default: the method's")
    add("--population-size", type=whole_number(1), metavar="N", help="default: the method's")
    add("--time-limit", type=_seconds, metavar="SECONDS", help="start no generation after this")
    add("--jobs", type=int, default=-1, metavar="N", help="threads (default: -1, every core)")
    add(
        "--set",
        type=_setting,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="any other parameter of the estimator, such as n_trees=3 or scale=false",
    )

    add = parser.add_argument_group(f"steering {DEFAULT_METHOD}").add_argument
    add("--min-cluster-size", type=_size, metavar="SIZE", help="in rows, or a share such as 5%%")
    add(
        "--weight",
        type=_weight,
        action="append",
        dest="weights",
        metavar="COLUMN=FACTOR",
        help="use this column, with this much say; 0 leaves it out",
    )
    add("--examples-column", metavar="COLUMN", help="a mostly empty column that names some rows")
    add("--like", type=Path, metavar="FIT", help="keep the segments of this fit or model file")
    add_reading_flags(parser)
    parser.set_defaults(handler=_fit)


def _fit(args: argparse.Namespace) -> int:
    if args.method not in METHODS:
        raise InputError(f"there is no method {args.method!r}; choose from {', '.join(METHODS)}")
    if args.out.exists() and not args.out.is_dir():
        raise InputError(f"{args.out} is a file, but --out names a folder")
    method = _configured(METHODS[args.method], args)
    outputs = [args.out / name for name in FIT_FILES]
    with claim_outputs(outputs, [args.data, args.labels_path], args.overwrite) as files:
        from gpclust.cli.fitting import fit_file

        return fit_file(method, args, files)


def _configured(method: Method, args: argparse.Namespace) -> Method:
    """The method with the parameters that the flags give it."""
    accepted, settings = method.signature(), dict(args.set)
    for name in settings:
        if name in _OWN_FLAG:
            raise InputError(f"give {_OWN_FLAG[name]}, not --set {name}")
        if name not in accepted:
            choices = ", ".join(sorted(accepted.keys() - _OWN_FLAG))
            raise InputError(f"{args.method} has no parameter {name!r}; it has {choices}")
    for flag in (*_SEARCH_FLAGS, "n_clusters", "min_cluster_size"):
        if (value := getattr(args, flag)) is not None:
            if flag not in accepted:
                raise InputError(f"--{flag.replace('_', '-')} does not apply to {args.method}")
            settings[flag] = value
    steering = {"--weight": args.weights, "--examples-column": args.examples_column}
    steering |= {"--like": args.like, "a range of clusters": isinstance(args.n_clusters, tuple)}
    for flag, value in steering.items():
        if value and args.method != DEFAULT_METHOD:
            raise InputError(f"{flag} is for {DEFAULT_METHOD}, not {args.method}")
    if args.weights:
        settings["weights"] = dict(args.weights)
    if args.formulas_only and not method.evolves:
        raise InputError(f"--formulas-only does not apply to {args.method}, which has no formulas")
    check_jobs(args.jobs)
    placement = {"n_jobs": args.jobs, "verbose": not args.quiet}
    method = method.with_parameters(
        settings | {k: placement[k] for k in placement.keys() & accepted}
    )
    if method.needs_k:
        raise InputError(f"{args.method} needs the number of clusters; give --n-clusters K")
    return method


def check_jobs(jobs: int) -> None:
    if not 0 < abs(jobs) <= _MOST_THREADS:
        raise InputError(f"--jobs takes 1 to {_MOST_THREADS} threads, or -1 for every core")


def whole_number(least: int, most: int = _LARGEST_COUNT) -> Callable[[str], int]:
    def convert(text: str) -> int:
        if not text.isdecimal() or not least <= int(text) <= most:
            raise argparse.ArgumentTypeError(f"takes a whole number from {least} to {most:,}")
        return int(text)

    return convert


def _clusters(text: str) -> int | str | tuple[int, int]:
    least, dash, most = text.partition("-")
    if least and dash:
        return whole_number(1)(least), whole_number(1)(most)
    return text if text == "auto" else whole_number(1)(text)


def _size(text: str) -> float:
    if text.isdecimal():
        return whole_number(1)(text)
    with suppress(ValueError):
        if 0 < (share := float(text[:-1]) / 100 if text.endswith("%") else float(text)) < 1:
            return share
    raise argparse.ArgumentTypeError(f"takes a number of rows, or a share of them: {text!r}")


def _weight(text: str) -> tuple[str, float]:
    column, _, factor = text.rpartition("=")
    with suppress(ValueError):
        if column:
            return column.strip(), float(factor)
    raise argparse.ArgumentTypeError(f"takes a column and a number, as income=2: {text!r}")


def _seconds(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) < math.inf:
            return float(text)
    raise argparse.ArgumentTypeError(f"takes a positive number of seconds: {text!r}")


def _setting(text: str) -> tuple[str, Any]:
    name, equals, value = (part.strip() for part in text.partition("="))
    if not equals:
        raise argparse.ArgumentTypeError(f"takes NAME=VALUE: {text!r}")
    try:
        return name.replace("-", "_"), json.loads(value.lower().replace("none", "null"))
    except ValueError:
        return name.replace("-", "_"), value
