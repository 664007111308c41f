"""The limits on any file."""

from gpclust.runtime.errors import InputError
from gpclust.runtime.memory import require_memory

LIMITS = {"bytes": 1_000_000_000, "rows": 2_000_000, "columns": 50_000, "cells": 50_000_000}
_PEAK_BYTES_A_CELL = 100


def check_limits(**counts: int) -> None:
    """Refuse more bytes, rows, columns or cells than can be read."""
    for unit, count in counts.items():
        if count > LIMITS[unit]:
            raise InputError(f"it has more than {LIMITS[unit]:,} {unit}, the most that can be read")


def check_size(n_rows: int, width: int) -> None:
    """Refuse a table that is past the limits or this machine's memory, before it is gathered."""
    check_limits(rows=n_rows, columns=width, cells=n_rows * width)
    job = f"reading {n_rows:,} rows of {width:,} columns"
    require_memory(n_rows * width * _PEAK_BYTES_A_CELL, job, "Save fewer rows or columns.")
