"""The decimal mark of each column, which says whether 1,234 is more than a thousand."""

from collections.abc import Mapping

from gpclust.tables.raw.cells import Cells, Origin, RawTable
from gpclust.tables.raw.spelling import COMMA, POINT, UNSURE_COMMA, UNSURE_POINT

_POINT_CURRENCIES = {"$", "US$", "£", "¥", "₹"}


def marks_for_fit(table: RawTable, places: list[int], given: str | None) -> dict[int, str | None]:
    """The one given, or a column's own, or else the table's. None where that leaves doubt."""
    if given:
        return dict.fromkeys(places, given)
    in_table = _shown_in(table, places)
    return {j: _likely_mark(table, table.columns[j], in_table) for j in places}


def marks_for_new_rows(
    table: RawTable, fitted: Mapping[int, str | None], given: str | None
) -> dict[int, str | None]:
    """A cell such as 1,234 is read as in the fit, or refused: never as the other rows suggest."""
    marks = marks_for_fit(table, list(fitted), given)
    if given:
        return marks
    foreign = _shown_in(table, list(fitted), with_stored=False) - set(fitted.values())
    for j, mark in fitted.items():
        cells = table.columns[j]
        if mark and (UNSURE_POINT in cells.forms or UNSURE_COMMA in cells.forms):
            marks[j] = None if foreign or _shown(cells) - {mark} else mark
    return marks


def _shown(cells: Cells) -> set[str]:
    return {mark for mark, form in ((".", POINT), (",", COMMA)) if form in cells.forms}


def _shown_in(table: RawTable, places: list[int], with_stored: bool = True) -> set[str]:
    """If a frame's reader made fractions of some text and left 1,234, then its mark was a point."""
    columns = [table.columns[j] for j in places]
    marks = set().union(*(_shown(cells) for cells in columns if not cells.stores_numbers))
    is_in_doubt = not marks and any(UNSURE_COMMA in cells.forms for cells in columns)
    if with_stored and is_in_doubt and table.origin is not Origin.TEXT_FILE:
        stored = (cells.spelled.values for cells in columns if cells.stores_numbers)
        return {"."} if any((values % 1 > 0).any() for values in stored) else set()
    return marks


def _likely_mark(table: RawTable, cells: Cells, in_table: set[str]) -> str | None:
    forms = cells.forms
    if cells.stores_numbers:
        return None
    if _shown(cells):
        return "." if (forms == POINT).sum() >= (forms == COMMA).sum() else ","
    if len(in_table) == 1:
        return next(iter(in_table))
    currencies = cells.spelled.units.keys()
    if UNSURE_COMMA in forms:  # Money seldom has three decimals.
        return "." if currencies and table.delimiter != ";" else None
    may_be_thousands = in_table or table.delimiter == ";" or currencies - _POINT_CURRENCIES
    return "." if UNSURE_POINT in forms and not may_be_thousands else None
