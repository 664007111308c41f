"""`gpclust select`, `ask`, `teach`, `rename`, `merge` and `split`. None needs the data file."""

import argparse
from collections.abc import Callable
from itertools import groupby
from pathlib import Path

from gpclust.cli.fit import DEFAULT_METHOD, whole_number
from gpclust.cli.outputs import QUESTIONS, folder_of
from gpclust.runtime.errors import InputError

_CLUSTER = "a cluster's number or name"


def add_command(subparsers: argparse._SubParsersAction) -> None:
    def command(name: str, usage: str, summary: str, more: str) -> argparse.ArgumentParser:
        return subparsers.add_parser(
            name,
            help=summary,
            usage=f"gpclust {name} FIT_FOLDER {usage}[options]",
            description=f"{summary.capitalize()}. {more}",
        )

    more = f"A {DEFAULT_METHOD} fit gets the files of fit --n-clusters K, without a new search."
    parser = command(
        "select", "--n-clusters K ", "switch a fit to another number of clusters", more
    )
    _add_folder_flags(parser, _select)
    add = parser.add_argument
    add("--n-clusters", type=whole_number(1), required=True, metavar="K", help="see the report")

    parser = command("ask", "", "write the rows most worth naming", "Then see gpclust teach.")
    add = parser.add_argument
    add("folder", type=Path, metavar="FIT_FOLDER", help="the --out of a fit")
    add("--rows", type=whole_number(1), default=10, metavar="N", help="how many (default: 10)")
    add("--out", type=Path, metavar="FILE", help=f"default: {QUESTIONS} in the fit's folder")
    add("--overwrite", action="store_true", help="replace answers that were not taught")
    parser.set_defaults(handler=_ask)

    more = "A named row ends in the cluster of its name, and so do the rows like it."
    parser = command("teach", "ANSWERS ", "redraw a fit's clusters from named rows", more)
    _add_folder_flags(parser, _teach)
    add = parser.add_argument
    add("answers", type=Path, metavar="ANSWERS", help="the file of ask, as CSV, TSV or Excel")
    add("--encoding", default="utf-8", metavar="NAME", help="of a text file (default: utf-8)")
    add("--sheet", metavar="SHEET", help="the Excel sheet, by name or number")

    parser = command("rename", "CLUSTER=NAME ... ", "name a fit's clusters", "No row moves.")
    _add_folder_flags(parser, _rename)
    parser.add_argument(
        "names", nargs="+", metavar="CLUSTER=NAME", help=f"{_CLUSTER}, and its name"
    )

    more = "The result has the lowest of their numbers."
    parser = command("merge", "CLUSTER CLUSTER ... ", "join clusters of a fit", more)
    _add_folder_flags(parser, _merge)
    parser.add_argument("clusters", nargs="+", metavar="CLUSTER", help=_CLUSTER)

    more = "The smaller part gets a new number."
    parser = command("split", "CLUSTER ", "cut a cluster of a fit in two", more)
    _add_folder_flags(parser, _split)
    parser.add_argument("cluster", metavar="CLUSTER", help=_CLUSTER)


def _add_folder_flags(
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


def _ask(args: argparse.Namespace) -> None:
    from gpclust.cli.steering.answers import ask

    folder = folder_of(args.folder)
    ask(folder, args.rows, args.out or folder / QUESTIONS, args.overwrite)


def _teach(args: argparse.Namespace) -> None:
    from gpclust.cli.changing import changing
    from gpclust.cli.steering.answers import read_answers, teach

    with changing(args) as fit:
        teach(fit, read_answers(args.answers, fit, encoding=args.encoding, sheet=args.sheet))


def _rename(args: argparse.Namespace) -> None:
    from gpclust.cli.changing import changing

    if bad := [text for text in args.names if "=" not in text]:
        raise InputError(f"rename takes CLUSTER=NAME, such as 0=loyal, not {bad[0]!r}")
    with changing(args) as fit:
        pairs = (text.split("=", 1) for text in args.names)
        fit.model.rename({_cluster(cluster, fit.model.names_): name for cluster, name in pairs})


def _merge(args: argparse.Namespace) -> None:
    from gpclust.cli.changing import changing

    with changing(args) as fit:
        fit.model.merge([_cluster(text, fit.model.names_) for text in args.clusters])


def _split(args: argparse.Namespace) -> None:
    from gpclust.cli.changing import changing

    with changing(args) as fit:
        fit.model.split(_cluster(args.cluster, fit.model.names_))


def _cluster(text: str, names: dict[int, str]) -> int | str:
    """Digits are a cluster's number if one has it, and otherwise a name."""
    return next((number for number in names if str(number) == text.strip()), text.strip())
