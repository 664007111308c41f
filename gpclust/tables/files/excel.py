"""Excel workbooks: one sheet's cells, and what their values do not show."""

import datetime
import os
import re
import warnings
import zipfile
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, iterparse

import numpy as np
import openpyxl
import pyarrow as pa
from openpyxl.utils import coordinate_to_tuple, get_column_letter

from gpclust.runtime.errors import InputError
from gpclust.tables.files.cells import WHOLE, kinds_of
from gpclust.tables.files.columns import name_some
from gpclust.tables.files.grid import (
    UNSAVED,
    Grid,
    Record,
    check_limits,
    check_size,
    grid_of_records,
    quoted,
)
from gpclust.tables.files.options import ReadOptions

_SAMPLE_ROWS = 50
_CALCULATE = "To calculate them, open the file in a spreadsheet program, recalculate and save it."


@dataclass
class _SheetDetails:
    """What openpyxl's streaming reader does not tell. Rows count from 1, and columns from 0."""

    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    unsaved: list[tuple[int, int]] = field(default_factory=list)  # formulas without a value
    saved_zero: set[bool] = field(default_factory=set)  # of the other formulas


def read_excel(path: Path, options: ReadOptions) -> Grid:
    with zipfile.ZipFile(path) as archive:
        check_limits(bytes=sum(member.file_size for member in archive.infolist()))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # about styles that it drops
        book = openpyxl.load_workbook(os.fspath(path), read_only=True, data_only=True)
        with closing(book):
            sheet, description = _choose_sheet(book, options)
            records, numeric = _sheet_records(sheet, options)
            details = _scan(sheet, options.ignored_rows())
    width = max((len(fields) for _, fields in records), default=1)
    check_size(len(records), width)
    grid = grid_of_records(records, width)
    return replace(
        grid,
        description=description,
        n_fields=np.full(len(grid), width),
        hidden_rows=frozenset(details.hidden_rows),
        remarks={
            "hidden in the sheet": details.hidden_columns,
            "stored as text": set(range(width)) - numeric,
            UNSAVED: {j for _, j in details.unsaved},
        },
        warning=_formula_warning(details),
    )


def _formula_warning(details: _SheetDetails) -> str:
    if details.unsaved:
        cells = name_some([f"{get_column_letter(j + 1)}{row}" for row, j in details.unsaved], 5)
        return f"These cells hold {UNSAVED}, and so count as missing: {cells}. {_CALCULATE}"
    if details.saved_zero == {True}:
        return f"All formulas have the saved value 0, as if never calculated. {_CALCULATE}"
    return ""


def _scan(sheet: Any, ignored: list[range]) -> _SheetDetails:
    details, number = _SheetDetails(), 0
    with sheet._get_source() as source:
        for _, element in iterparse(source):
            if element.tag.endswith("}col") and _is_hidden(element, "width"):
                first, last = int(element.attrib["min"]), int(element.attrib["max"])
                check_limits(columns=last)
                details.hidden_columns.update(range(first - 1, last))
            elif element.tag.endswith("}row"):
                number = int(float(element.get("r", number + 1)))
                if _is_hidden(element, "ht"):
                    details.hidden_rows.add(number)
                if not any(number in span for span in ignored):
                    _scan_formulas(element, number, details)
                element.clear()
    return details


def _is_hidden(element: Element, size: str) -> bool:
    return element.get("hidden") in ("1", "true") or not float(element.get(size, 1))


def _scan_formulas(row: Element, number: int, details: _SheetDetails) -> None:
    namespace, j = row.tag.removesuffix("row"), -1
    if row.find(f"*/{namespace}f") is None:
        return
    for cell in row:
        j = coordinate_to_tuple(cell.attrib["r"])[1] - 1 if "r" in cell.attrib else j + 1
        if cell.find(f"{namespace}f") is not None:
            value = cell.findtext(f"{namespace}v")
            # A formula that gave "" has an empty value too, but of the type str.
            if value or (value == "" and cell.get("t") == "str"):
                details.saved_zero.add(value == "0")
            else:
                details.unsaved.append((number, j))


def _choose_sheet(book: Any, options: ReadOptions) -> tuple[Any, str]:
    sheets = book.worksheets
    for sheet in sheets:
        sheet.reset_dimensions()  # Many writers record a wrong size.
    if options.sheet is not None:
        by_key = {str(i): s for i, s in enumerate(sheets, 1)} | {s.title: s for s in sheets}
        found = [by_key[str(options.sheet)]] if str(options.sheet) in by_key else []
    else:
        visible = [sheet for sheet in sheets if sheet.sheet_state == "visible"]
        found = list(filter(_holds_numbers, visible)) or visible[:1]
    if len(found) != 1:
        fault = "several sheets hold numbers" if found else f"it has no sheet {options.sheet!r}"
        titles = ", ".join(quoted(sheet.title) for sheet in found or sheets)
        raise InputError(f"{fault}; choose one of {titles} with {options.say('sheet')}")
    return found[0], f"Excel, sheet {quoted(found[0].title)}"


def _holds_numbers(sheet: Any) -> bool:
    """Unlike a cover page or a sheet of notes."""
    cells = [str(v) for row in islice(sheet.values, _SAMPLE_ROWS) for v in row if v is not None]
    return (kinds_of(pa.array(cells, pa.large_string())) >= WHOLE).sum() > 1


def _sheet_records(sheet: Any, options: ReadOptions) -> tuple[list[Record], set[int]]:
    """The rows as text, and the columns in which a cell is stored as a number."""
    records, numeric, n_cells, ignored = [], set(), 0, options.ignored_rows()
    for number, values in enumerate(sheet.values, 1):
        fields = [_excel_text(value, options.decimal or ".") for value in values]
        check_limits(rows=number, cells=(n_cells := n_cells + len(fields)))
        while fields and not fields[-1]:
            fields.pop()
        if fields and not any(number in span for span in ignored):
            records.append((number, fields))
            numeric |= {j for j, value in enumerate(values) if isinstance(value, int | float)}
    return records, numeric


def _excel_text(value: object, mark: str) -> str:
    if isinstance(value, float):
        # A fourth decimal keeps 1.234 from passing for a text with a thousands mark.
        return re.sub(r"\.\d{3}$", r"\g<0>0", repr(value)).removesuffix(".0").replace(".", mark)
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return "" if value is None else str(value)
