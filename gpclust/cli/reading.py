"""The flags of every command that reads a data file."""

import argparse
import csv
from typing import Any

from gpclust.tables.options import (
    DATE_ORDERS,
    LIST_OPTIONS,
    MISSING_POLICIES,
    READ_OPTIONS_SCHEMA,
    flag_for,
)

_COLUMN_FLAGS = {
    "label_column": ("COLUMN", "true classes: scored against, never clustered on"),
    "labels_path": ("FILE", "true classes in a file of their own, one for each row"),
    "noise_label": (
        "LABEL",
        "the class that means noise (default: -1, beside two classes or more)",
    ),
    "id_columns": ("COLUMN", "copy this to the output (default: every column that is no feature)"),
    "ignore_columns": ("COLUMN", "leave this out of the features"),
    "keep_columns": (
        "COLUMN",
        "use this as it is written, though it looks like ids, dates or gaps",
    ),
    "feature_columns": ("COLUMN", "use only these features, in this order"),
}
_FORMAT_FLAGS = {
    "missing_values": ("TEXT", "one more way to write a missing value, such as -999"),
    "delimiter": ("NAME", "comma, semicolon, tab, pipe, space, or the character itself"),
    "decimal": ("MARK", "point or comma"),
    "ignore_rows": ("ROWS", "rows of the file to leave out, such as 1-3,152"),
    "sheet": ("SHEET", "the Excel sheet, by name or number"),
    "encoding": ("NAME", "of a text file (default: utf-8)"),
}


def add_reading_flags(parser: argparse.ArgumentParser, features: bool = True) -> None:
    """Add the flags. Without `features`, the command chooses the feature columns itself."""
    columns = parser.add_argument_group(
        "columns", "COLUMN is a name or a position (1 is first, -1 last); repeat a flag for more."
    )
    form = parser.add_argument_group(
        "file format", "What is not given is worked out from the file."
    )
    form.add_argument(
        "--missing",
        choices=MISSING_POLICIES,
        help="at a missing or infinite value: stop, drop its row, or fill it in "
        f"(default: {'impute for gpgc-adaptive, else stop' if features else 'as in the fit'})",
    )
    form.add_argument(
        "--header", action=argparse.BooleanOptionalAction, help="whether a row names the columns"
    )
    if features:
        columns.add_argument(
            "--describe",
            action="append",
            metavar="COLUMN",
            help="leave this out of the features, but show it by cluster, as for an outcome",
        )
        columns.add_argument(
            "--ordered",
            type=_order,
            action="append",
            metavar="COLUMN=A,B,C",
            help='categories from low to high; put one with a comma in "quotes"',
        )
        form.add_argument("--dates", choices=DATE_ORDERS, help="for a kept date such as 01/02/2024")
    for group, flags in ((columns, _COLUMN_FLAGS), (form, _FORMAT_FLAGS)):
        for option, (metavar, text) in flags.items():
            if features or option not in ("keep_columns", "feature_columns"):
                action = "append" if option in LIST_OPTIONS else "store"
                group.add_argument(
                    flag_for(option), dest=option, action=action, metavar=metavar, help=text
                )


def options_of(args: argparse.Namespace) -> dict[str, Any]:
    """The reader's options, whose messages then name flags and not config keys."""
    flags = {option: getattr(args, option, None) for option in READ_OPTIONS_SCHEMA}
    options = {option: value for option, value in flags.items() if value is not None}
    if "ordered" in options:
        options["ordered"] = dict(options["ordered"])
    return options | {"from_flags": True}


def _order(text: str) -> tuple[str, list[str]]:
    column, _, levels = text.partition("=")
    if not levels.strip():
        raise argparse.ArgumentTypeError(f"takes a column and its values, as size=S,M,L: {text!r}")
    return column, next(csv.reader([" ".join(levels.splitlines())], skipinitialspace=True))
