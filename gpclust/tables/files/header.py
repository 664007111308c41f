"""Which of a grid's first rows name its columns."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from gpclust.runtime.errors import InputError
from gpclust.tables.files.grid import Grid
from gpclust.tables.options import ReadOptions
from gpclust.tables.raw.cells import Cells
from gpclust.tables.raw.finding import loose_name
from gpclust.tables.raw.spelling import EMPTY, POINT, TEXT, WHOLE

_MOST_ROWS_ABOVE = 30


class Header(NamedTuple):
    """The rows from `start` to before `stop` hold the names, if there are any. Data follows."""

    start: int
    stop: int
    headings: list[str] | None = None


class Head:
    """A few rows of a grid, with the form and the value of each cell."""

    def __init__(self, grid: Grid, options: ReadOptions) -> None:
        self.grid, self.options = grid, options
        cells = Cells("", pa.concat_arrays(grid.columns), missing_values=options.missing_words)
        self.forms = cells.forms.reshape(grid.width, len(grid)).T
        self.values = cells.spelled.values.reshape(grid.width, len(grid)).T
        self.lower_half = self.forms[len(grid) // 2 :]  # which is below any title and header
        self.used = np.flatnonzero((self.lower_half != EMPTY).any(axis=0))

    def header(self, first: int, n_rows: int = 1) -> Header:
        headings = self.grid.row(first)
        if n_rows == 2:
            headings = joined_names(headings, self.grid.row(first + 1))
        return Header(first, first + n_rows, headings)


def find_header(head: Head, expected: Sequence[str]) -> Header:
    """Names that are `expected` settle it, so that the rows of data have no say."""
    options, forms = head.options, head.forms
    if options.header is not False and (header := _header_with(head, expected)):
        return header
    is_numeric = (head.lower_half >= WHOLE).sum(axis=0) > (head.lower_half == TEXT).sum(axis=0)
    if not is_numeric.any():
        return Header(0, 0) if options.header is False else head.header(_first_full_row(head))
    n_numbers = (forms[:, is_numeric] >= WHOLE).sum(axis=1)
    n_texts = (forms[:, is_numeric] == TEXT).sum(axis=1)
    # The first row that is surely data; rows with gaps may come before it.
    solid = int(np.argmax(2 * n_numbers > n_numbers[len(forms) // 2 :].max()))
    wordy = np.flatnonzero((n_texts > n_numbers)[:solid]).tolist()
    if options.header is not False and (row := _best_row(head, wordy)) is not None:
        return _with_second_row(head, row, wordy)
    start = solid
    is_full = head.grid.n_fields >= head.grid.n_fields[solid]
    while start and is_full[start - 1] and not _is_title(forms[start - 1], n_numbers[start - 1]):
        start -= 1
    has_header = options.header
    if has_header is None:
        _refuse_short_header(head, start)
        has_header = _names_are_numbers(head, start)
    return head.header(start) if has_header else Header(start, start)


def joined_names(upper: Sequence[str], lower: Sequence[str]) -> list[str]:
    """As surveys have them: a question, which goes on over blank cells, above its options."""
    names, question = [], ""
    for above, below in zip(upper, lower, strict=True):
        question = above.strip() or question
        parts = [question, below.strip()] if below.strip() else [above.strip()]
        names.append(": ".join(dict.fromkeys(filter(None, parts))))
    return names


def width_error(row: int, n_fields: int, width: int, options: ReadOptions) -> InputError:
    return InputError(
        f"row {row} has {n_fields} field{'s' * (int(n_fields) != 1)} where the table has {width}; "
        f"mend it, or give {options.say_ignore_row(row)} or the right {options.say('delimiter')}"
    )


def _header_with(head: Head, expected: Sequence[str]) -> Header | None:
    """The first row, or pair of rows, that has most of these names."""
    wanted = set(map(loose_name, expected))
    for first in range(min(len(head.grid), _MOST_ROWS_ABOVE) if wanted else 0):
        options = [head.header(first, n) for n in (1, 2) if first + n <= len(head.grid)]
        counts = [len(wanted & set(map(loose_name, o.headings or ()))) for o in options]
        if 2 * max(counts) > len(wanted):
            return options[int(np.argmax(counts))]
    return None


def _first_full_row(head: Head) -> int:
    """In a table of words alone, titles are told from the header by their few cells."""
    n_filled = (head.forms != EMPTY).sum(axis=1)
    return int(np.argmax(2 * n_filled > len(head.used)))


def _is_title(forms: np.ndarray, n_numbers: int) -> bool:
    return not n_numbers and (forms == TEXT).any() and (forms != EMPTY).sum() == 1


def _best_row(head: Head, candidates: list[int]) -> int | None:
    """Of the rows of text that span the table, the one with the most different names."""
    grid, used = head.grid, head.used
    n_fields = np.median(grid.n_fields[len(grid) // 2 :])
    blocks = np.cumsum(np.diff(grid.row_numbers, prepend=0) > 1)
    ranks = {}
    for i in candidates:
        cells = [cell.strip() for cell in grid.row(i)]
        n_names = (head.forms[i, used] != EMPTY).sum()
        n_unnamed_index = int(not cells[0] and used[0] == 0)
        # Between spaces only the count of words tells a header from a title.
        fits = grid.delimiter != " " or n_fields - grid.n_fields[i] in (0, 1)
        if fits and 2 * (n_names + n_unnamed_index) > len(used):
            words = {cells[j] for j in used if head.forms[i, j] == TEXT}
            ranks[i] = (len(words) + n_unnamed_index, not cells[0].startswith("# "), blocks[i], -i)
    return max(ranks, key=ranks.__getitem__, default=None)


def _with_second_row(head: Head, row: int, wordy: list[int]) -> Header:
    """Two rows make the header if neither names every column by itself, and together they do."""

    def is_whole(header: Header) -> bool:
        first, *others = ((header.headings or [])[j].strip() for j in head.used)
        # A first column of row names has no name.
        return all(others) and len({first, *others}) == len(head.used)

    single, numbers = head.header(row), head.grid.row_numbers
    if is_whole(single) and not _lacks_first_name(head, row):
        return single
    for first in (row - 1, row):
        is_pair = first >= 0 and first + 1 in wordy and numbers[first + 1] - numbers[first] == 1
        if is_pair and (head.forms[first] == TEXT).sum() > 1 and is_whole(head.header(first, 2)):
            return head.header(first, 2)
    return single


def _lacks_first_name(head: Head, row: int) -> bool:
    """Row names need none. But they never repeat, and are no fractions."""
    j = head.used[0]
    cells, forms = head.grid.columns[j][row + 1 :], head.forms[row + 1 :, j]
    repeats = len(cells.unique()) < len(cells)
    return bool(head.forms[row, j] == EMPTY and (repeats or (forms > WHOLE).any()))


def _refuse_short_header(head: Head, start: int) -> None:
    """Too few names directly above the data: a title, or decimal commas taken for delimiters."""
    grid = head.grid
    if start and grid.delimiter not in (" ", None):
        n_names, n_fields = grid.n_fields[start - 1 : start + 1]
        adjacent = np.diff(grid.row_numbers[start - 1 : start + 1]) == 1
        splits_numbers = grid.delimiter == "," and n_fields == 2 and POINT not in head.forms[start:]
        if adjacent and n_names < n_fields and (n_names > 1 or splits_numbers):
            raise width_error(grid.row_numbers[start - 1], n_names, n_fields, head.options)


def _names_are_numbers(head: Head, start: int) -> bool:
    """Whether a first row such as 0, 1, 2 or a run of years or wavelengths is a header."""
    forms, options = head.forms[start:], head.options
    rows = [values[~np.isnan(values)] for values in head.values[start : start + 10]]
    if len(rows) < 2 or not _is_series(rows[0]) or 2 * sum(map(_is_series, rows[1:])) >= len(rows):
        return False
    counts_columns = len(rows[0]) > 2 and np.array_equal(rows[0], np.arange(len(rows[0])))
    has_fractions = (forms[1:] > WHOLE).any() and (forms[0] <= WHOLE).all()
    names_a_column = ((forms[0] < WHOLE) & (forms[1:] >= WHOLE).all(axis=0)).any()
    unnamed_index = forms[0, 0] == EMPTY and (forms[1:, 0] != EMPTY).all()
    if (counts_columns and has_fractions) or names_a_column or unnamed_index:
        return True
    if len(rows[0]) == 2 and not has_fractions:
        return False
    raise InputError(
        f"row {head.grid.row_numbers[start]} may be data, or column names that are numbers; "
        f"give {options.say('header', True)} or {options.say('header', False)}"
    )


def _is_series(values: np.ndarray) -> bool:
    """Consecutive, or evenly rising whole numbers, or sorted for longer than chance allows."""
    if len(values) < 2 or not np.isfinite(values).all():
        return False
    steps = np.diff(values)
    even = (values % 1 == 0).all() and (steps == steps[0]).all() and steps[0] > 0
    if len(values) == 2:
        return bool(even and steps[0] == 1 and (values[0] == 0 or 1800 < values[0] < 2200))
    return bool(even or (len(values) >= 10 and ((steps > 0).all() or (steps < 0).all())))
