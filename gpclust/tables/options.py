"""How to read a data file: keys of a config, or flags of a command. Imports nothing heavy."""

import codecs
import csv
import io
import os
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from gpclust.runtime.errors import InputError

# A name, or a position: 1 is the first column and -1 the last.
NameOrPlace = str | int

MISSING_POLICIES = ("error", "drop", "impute")
DELIMITERS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "space": " "}
DECIMAL_MARKS = {"point": ".", "comma": ","}
LIST_OPTIONS = (
    "ignore_columns",
    "id_columns",
    "feature_columns",
    "keep_columns",
    "missing_values",
    "describe",
)
DATE_ORDERS = ("day-first", "month-first")

_WORD = {"type": ["string", "integer"]}
READ_OPTIONS_SCHEMA: dict[str, Any] = {
    **{name: {"type": "array", "items": _WORD} for name in LIST_OPTIONS},
    "missing_values": {"type": "array", "items": {"type": ["string", "number"]}},
    "label_column": _WORD,
    "labels_path": {"type": "string"},
    "noise_label": {"type": ["string", "number"]},
    "missing": {"enum": list(MISSING_POLICIES)},
    "delimiter": {"type": "string"},
    "decimal": {"enum": [*DECIMAL_MARKS, *DECIMAL_MARKS.values()]},
    "dates": {"enum": list(DATE_ORDERS)},
    "ordered": {"type": "object", "additionalProperties": {"type": "array"}},
    "header": {"type": "boolean"},
    "ignore_rows": _WORD,
    "sheet": _WORD,
    "encoding": {"type": "string"},
}


def flag_for(option: str) -> str:
    """A list option's flag is singular, as it is given once for each item."""
    return "--" + (option.removesuffix("s") if option in LIST_OPTIONS else option).replace("_", "-")


@dataclass(frozen=True)
class ReadOptions:
    """What the user says about a file. What is left as None is worked out from the file."""

    label_column: NameOrPlace | None = None
    labels_path: str | os.PathLike[str] | None = None
    noise_label: str | float | None = None
    ignore_columns: Sequence[NameOrPlace] = ()
    id_columns: Sequence[NameOrPlace] = ()
    feature_columns: Sequence[NameOrPlace] = ()
    keep_columns: Sequence[NameOrPlace] = ()
    describe: Sequence[NameOrPlace] = ()
    ordered: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    missing: str = "error"
    missing_values: Sequence[str | float] = ()
    delimiter: str | None = None
    decimal: str | None = None
    dates: str | None = None
    header: bool | None = None
    ignore_rows: str | int | None = None
    sheet: str | int | None = None
    encoding: str = "utf-8"
    # Whether columns of categories are read too, for `Table.frame`.
    categories: bool = False
    # Not for users: whether messages name flags, whether a vector is all that is to be used, and
    # the columns that an estimator weights, which are used whatever they look like, unless by 0.
    from_flags: bool = False
    prefers_vectors: bool = False
    weights: Mapping[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name in LIST_OPTIONS:
            given = getattr(self, name)
            items = [given] if isinstance(given, str | int | float) else given
            object.__setattr__(self, name, () if items is None else tuple(items))
        self._settle("missing", {policy: policy for policy in MISSING_POLICIES})
        self._settle("decimal", DECIMAL_MARKS)
        self._settle("dates", {order: order for order in DATE_ORDERS})
        object.__setattr__(self, "ordered", dict(self.ordered or {}))
        if self.delimiter is not None and not re.fullmatch(r'[^\w"\r\n]', self.delimiter):
            self._settle("delimiter", DELIMITERS | {"\\t": "\t"})
        if self.label_column is not None and self.labels_path is not None:
            raise InputError(
                f"give {self.say('label_column')} or {self.say('labels_path')}, not both"
            )
        try:
            codecs.lookup(self.encoding)
            "".encode(self.encoding)
        except LookupError:
            raise InputError(
                f"{self.say('encoding', self.encoding)} is no known encoding"
            ) from None
        self.ignored_rows()

    @property
    def missing_words(self) -> tuple[str, ...]:
        return tuple(map(str, self.missing_values))

    def _settle(self, option: str, choices: dict[str, str]) -> None:
        value = getattr(self, option)
        if value is not None and value not in choices.values():
            if value not in choices:
                raise InputError(f"{self.say(option)} takes {', '.join(choices)}, not {value!r}")
            object.__setattr__(self, option, choices[value])

    def ignored_rows(self) -> list[range]:
        """`ignore_rows`, such as "1-3,152", as ranges of row numbers."""
        spans = []
        for part in [] if self.ignore_rows is None else str(self.ignore_rows).split(","):
            match = re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", part.replace(" ", ""))
            span = range(int(match[1]), int(match[2] or match[1]) + 1) if match else range(0)
            if not span or span.start < 1:
                raise InputError(
                    f"{self.say('ignore_rows')} takes row numbers from 1, such as 1-3,152, "
                    f"not {self.ignore_rows!r}"
                )
            spans.append(span)
        return spans

    def say(self, option: str, value: object = None) -> str:
        """An option as this user would write it, for messages."""
        if not self.from_flags:
            text = str(value).lower() if isinstance(value, bool) else repr(value)
            text = f"[{text}]" if option in LIST_OPTIONS else text
            return f"`{option}`" if value is None else f"`{option}: {text}`"
        if value is None or isinstance(value, bool):
            return flag_for(f"no_{option}" if value is False else option)
        joint = "=" if str(value).startswith("-") else " "
        return flag_for(option) + joint + shlex.quote(str(value))

    def say_either(self, option: str, *values: object) -> str:
        return " or ".join(self.say(option, value) for value in values)

    def say_ordered(self, column: str, levels: Sequence[str]) -> str:
        if not self.from_flags:
            return f"`ordered={ {column: list(levels)}!r}`"
        line = io.StringIO()
        csv.writer(line, lineterminator="").writerow(levels)
        return self.say("ordered", f"{column}={line.getvalue()}")

    def say_ignore_row(self, row: int | str) -> str:
        """The `ignore_rows` that also leaves out this row, or these rows."""
        rows = str(row) if self.ignore_rows is None else f"{self.ignore_rows},{row}"
        return self.say("ignore_rows", int(rows) if rows.isdecimal() else rows)
