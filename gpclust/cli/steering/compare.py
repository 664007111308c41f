"""`gpclust compare`: what changed from one fit to the next."""

import argparse
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

from gpclust.cli.outputs import COMPARISON, FIT_FILES, MODEL, folder_of, tell, text_output
from gpclust.runtime.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from gpclust.formats.fit_table import FitTable


def add_command(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "compare",
        help="show what changed from one fit to the next",
        usage="gpclust compare OLD_FIT NEW_FIT [options]",
        description="Write a page of who moved where, the clusters' sizes, and the columns that "
        "drifted. Clusters go by number, so make NEW_FIT with --like OLD_FIT.",
    )
    add = parser.add_argument
    add("old", type=Path, metavar="OLD_FIT", help="the --out of the earlier fit")
    add("new", type=Path, metavar="NEW_FIT", help="the --out of the later fit")
    add("--id-column", metavar="COLUMN", help="follow each row from the old data by this id")
    add("--out", type=Path, metavar="FILE", help=f"default: {COMPARISON} in NEW_FIT")
    add("--overwrite", action="store_true", help="replace FILE if it exists")
    add("--quiet", action="store_true", help="print only errors")
    parser.set_defaults(handler=_compare)


def _compare(args: argparse.Namespace) -> None:
    folders = folder_of(args.old), folder_of(args.new)
    path = args.out or folders[1] / COMPARISON
    inputs = [folder / name for folder in folders for name in FIT_FILES]
    with text_output(path, inputs, args.overwrite) as write:
        from gpclust.cli.changing import open_fit, whole_model
        from gpclust.explain.comparison.tables import compare

        new, ids = open_fit(folders[1], tell), None
        if args.id_column:
            old_ids = _ids(open_fit(folders[0], tell).table, args.id_column, folders[0])
            ids = old_ids, _ids(new.table, args.id_column, folders[1])
        with warnings.catch_warnings(action="ignore"):  # The new fit has told of its gaps.
            comparison = compare(whole_model(folders[0] / MODEL), new.model, new.table, ids=ids)
        write(comparison.to_html(*(folder.absolute().name for folder in folders)))
    if not args.quiet:
        tell(f"{comparison}\nWrote {path}.")


def _ids(table: "FitTable", column: str, folder: Path) -> "pd.Series":
    from gpclust.tables.raw.finding import name_among

    try:
        return table.ids[name_among(column, list(table.ids))][table.kept]
    except KeyError:
        raise InputError(f"{folder} has no id column {column!r}; see its labels.csv") from None
