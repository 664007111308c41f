"""`gpclust ask`, `teach`, `rename`, `merge` and `split`. None needs the data file or a search."""

import argparse
from pathlib import Path

from gpclust.cli.fit import whole_number
from gpclust.cli.outputs import QUESTIONS, folder_of
from gpclust.cli.select import add_folder_flags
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

    parser = command("ask", "", "write the rows most worth naming", "Then see gpclust teach.")
    add = parser.add_argument
    add("folder", type=Path, metavar="FIT_FOLDER", help="the --out of a fit")
    add("--rows", type=whole_number(1), default=10, metavar="N", help="how many (default: 10)")
    add("--out", type=Path, metavar="FILE", help=f"default: {QUESTIONS} in the fit's folder")
    add("--overwrite", action="store_true", help="replace answers that were not taught")
    parser.set_defaults(handler=_ask)

    more = "A named row ends in the cluster of its name, and so do the rows like it."
    parser = command("teach", "ANSWERS ", "redraw a fit's clusters from named rows", more)
    add_folder_flags(parser, _teach)
    add = parser.add_argument
    add("answers", type=Path, metavar="ANSWERS", help="the file of ask, as CSV, TSV or Excel")
    add("--encoding", default="utf-8", metavar="NAME", help="of a text file (default: utf-8)")
    add("--sheet", metavar="SHEET", help="the Excel sheet, by name or number")

    parser = command("rename", "CLUSTER=NAME ... ", "name a fit's clusters", "No row moves.")
    add_folder_flags(parser, _rename)
    parser.add_argument(
        "names", nargs="+", metavar="CLUSTER=NAME", help=f"{_CLUSTER}, and its name"
    )

    more = "The result has the lowest of their numbers."
    parser = command("merge", "CLUSTER CLUSTER ... ", "join clusters of a fit", more)
    add_folder_flags(parser, _merge)
    parser.add_argument("clusters", nargs="+", metavar="CLUSTER", help=_CLUSTER)

    more = "The smaller part gets a new number."
    parser = command("split", "CLUSTER ", "cut a cluster of a fit in two", more)
    add_folder_flags(parser, _split)
    parser.add_argument("cluster", metavar="CLUSTER", help=_CLUSTER)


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
