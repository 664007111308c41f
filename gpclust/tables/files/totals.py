"""A last row of totals, which would be a far outlier and would flatten every scaled feature."""

import re

import numpy as np

from gpclust.runtime.errors import InputError
from gpclust.tables.options import ReadOptions
from gpclust.tables.raw.cells import RawTable

_TOTAL = re.compile(r"((grand |sub)?totals?|sum|summe|gesamt):?", re.IGNORECASE)
_MEAN = re.compile(r"(mean|average|avg):?", re.IGNORECASE)
_LEAST_TERMS = 3
_LEAST_NEW_ROWS = 20  # A few new rows may add up by chance.


def refuse_totals(table: RawTable, numbers: np.ndarray, options: ReadOptions, is_new: bool) -> None:
    last = len(table) - 1
    if last < (_LEAST_NEW_ROWS if is_new else 1):
        return
    words = [cells.cell(last) for cells in table.columns]
    is_named = any(
        _TOTAL.fullmatch(word) and word != cells.cell(last - 1)
        for word, cells in zip(words, table.columns, strict=True)
    )
    with np.errstate(all="ignore"):
        above, is_blank = numbers[:-1], np.isnan(numbers[-1])
        sums = above.sum(axis=0, where=~np.isnan(above))
        adds_up = np.isclose(sums, numbers[-1], rtol=1e-6, atol=0)
        averages = np.isclose(sums / last, numbers[-1], rtol=0.01, atol=0)
    is_telling = np.count_nonzero(above[:, adds_up], axis=0) >= _LEAST_TERMS
    if (
        is_named
        or (any(map(_MEAN.fullmatch, words)) and (averages | is_blank).all())
        or (is_telling.sum() >= 2 and (adds_up | is_blank).all())
    ):
        row = table.row_numbers[last]
        raise InputError(
            f"row {row} looks like the totals or means of the rows above; "
            f"give {options.say_ignore_row(row)} or, if it is data, move it up"
        )
