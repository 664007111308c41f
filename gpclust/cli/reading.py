"""The flags of every command that reads a data file."""

import argparse
import os
from typing import TYPE_CHECKING, Any

from gpclust.tables.files.options import (
    FILE_FORMAT,
    LIST_OPTIONS,
    MISSING_POLICIES,
    READ_OPTIONS_SCHEMA,
    flag_for,
)

if TYPE_CHECKING:
    from gpclust.tables.files.table import Table

_COLUMN_FLAGS = {
    "label_column": ("COLUMN", "true classes: scored against, never clustered on"),
    "labels_path": ("FILE", "true classes in a file of their own, one for each row"),
    "noise_label": (
        "LABEL",
        "the class that means noise (default: -1, beside two classes or more)",
    ),
    "id_columns": ("COLUMN", "copy this to the output (default: every column that is no feature)"),
    "ignore_columns": ("COLUMN", "leave this out of the features"),
    "keep_columns": ("COLUMN", "use these numbers although they look like ids; true/false is 1/0"),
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
        help="at a missing or infinite value: stop, drop its row, or use the median "
        f"(default: {'the median for gpgc-adaptive, else stop' if features else 'as in the fit'})",
    )
    form.add_argument(
        "--header", action=argparse.BooleanOptionalAction, help="whether a row names the columns"
    )
    for group, flags in ((columns, _COLUMN_FLAGS), (form, _FORMAT_FLAGS)):
        for option, (metavar, text) in flags.items():
            if features or option not in ("keep_columns", "feature_columns"):
                action = "append" if option in LIST_OPTIONS else "store"
                group.add_argument(
                    flag_for(option), dest=option, action=action, metavar=metavar, help=text
                )


def read_from_flags(
    path: str | os.PathLike[str], args: argparse.Namespace, **overrides: Any
) -> "Table":
    """Read a file as the flags say. Its messages name flags, not config keys."""
    from gpclust.tables.files.reader import read_table

    return read_table(path, **(options_of(args) | overrides))


def file_format_of(table: "Table", args: argparse.Namespace) -> dict[str, Any]:
    """The options that read a file like this one: those given, and those worked out."""
    given = {name: value for name in FILE_FORMAT if (value := getattr(args, name)) is not None}
    return given | table.layout


def options_of(args: argparse.Namespace) -> dict[str, Any]:
    flags = {option: getattr(args, option, None) for option in READ_OPTIONS_SCHEMA}
    return {option: value for option, value in flags.items() if value is not None} | {
        "from_flags": True
    }
