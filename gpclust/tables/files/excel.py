"""Excel workbooks: one sheet's cells, and what their values do not show."""

import os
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
from openpyxl.utils.escape import unescape
from openpyxl.worksheet.cell_range import CellRange

from gpclust.runtime.errors import InputError
from gpclust.tables.files.grid import Grid, Record, grid_of_records
from gpclust.tables.files.limits import check_limits, check_size
from gpclust.tables.options import ReadOptions
from gpclust.tables.raw.arrow import text_of
from gpclust.tables.raw.cells import UNSAVED, is_within
from gpclust.tables.raw.spelling import WHOLE, spell
from gpclust.tables.wording import name_some, quoted

_SAMPLE_ROWS = 50
_CALCULATE = "To calculate them, open the file in a spreadsheet program, recalculate and save it."


@dataclass
class _SheetDetails:
    """What openpyxl's streaming reader does not tell. Rows count from 1, and columns from 0."""

    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    unsaved: list[tuple[int, int]] = field(default_factory=list)  # formulas without a value
    saved_zero: set[bool] = field(default_factory=set)  # of the other formulas
    merged: list[CellRange] = field(default_factory=list)


def read_excel(path: Path, options: ReadOptions) -> Grid:
    with zipfile.ZipFile(path) as archive:
        check_limits(bytes=sum(member.file_size for member in archive.infolist()))
        if b"purl.oclc.org/ooxml" in archive.read("_rels/.rels"):
            raise InputError("it is Strict Open XML; save it as an ordinary Excel workbook or CSV")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # about styles that it drops
        book = openpyxl.load_workbook(os.fspath(path), read_only=True, data_only=True)
        with closing(book):
            sheet, description = _choose_sheet(book, options)
            records, numeric = _sheet_records(sheet, options)
            details = _scan(sheet, options.ignored_rows())
    unclear = _fill_merged_rows(records, details.merged)
    width = max((len(fields) for _, fields in records), default=1)
    check_size(len(records), width)
    grid = grid_of_records(records, width)
    others = np.setdiff1d(np.arange(1, grid.row_numbers.max(initial=0)), grid.row_numbers)
    warning = _formula_warning(details)
    if unclear:
        warning += (
            f" Of cells merged sideways, only the first has the number: {name_some(unclear)}."
        )
    return replace(
        grid,
        description=description,
        empty_rows=tuple(others[~is_within(others, options.ignored_rows())]),
        n_fields=np.full(len(grid), width),
        hidden_rows=frozenset(details.hidden_rows),
        remarks={
            "hidden in the sheet": details.hidden_columns,
            "stored as text": set(range(width)) - numeric,
            UNSAVED: {j for _, j in details.unsaved},
        },
        warning=warning.strip(),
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
            elif element.tag.endswith("}mergeCell"):
                details.merged.append(CellRange(element.attrib["ref"]))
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
    return _count_numbers(cells) > 1


def _sheet_records(sheet: Any, options: ReadOptions) -> tuple[list[Record], set[int]]:
    """The rows as text, and the columns in which a cell is stored as a number."""
    records, numeric, n_cells, ignored = [], set(), 0, options.ignored_rows()
    for number, values in enumerate(sheet.values, 1):
        fields = [_cell_text(value, options.decimal or ".") for value in values]
        check_limits(rows=number, cells=(n_cells := n_cells + len(fields)))
        while fields and not fields[-1]:
            fields.pop()
        if fields and not any(number in span for span in ignored):
            records.append((number, fields))
            numeric |= {j for j, value in enumerate(values) if isinstance(value, int | float)}
    return records, numeric


def _cell_text(value: object, mark: str) -> str:
    if isinstance(value, str):
        return unescape(value)  # such as _x000D_ for a carriage return
    return "" if value is None else text_of(value, mark)


def _fill_merged_rows(records: list[Record], merged: list[CellRange]) -> list[str]:
    """Cells merged downwards share their value. Return the ranges where that is unclear."""
    fields_of, last, unclear = dict(records), max((n for n, _ in records), default=0), []
    for cells in merged:
        j = cells.min_col - 1
        top = fields_of.get(cells.min_row, [])
        if len(top) <= j:
            continue
        if cells.max_col > cells.min_col and _count_numbers([top[j]]):
            unclear.append(cells.coord)
        for number in range(cells.min_row + 1, min(cells.max_row, last) + 1):
            if (fields := fields_of.get(number)) is not None:
                fields += [""] * (j + 1 - len(fields))
                fields[j] = top[j]
    return unclear


def _count_numbers(cells: list[str]) -> int:
    return int((spell(pa.array(cells, pa.large_string())).forms >= WHOLE).sum())
