"""Reading a file of new rows as a fitted model's own file was read."""

import os
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from gpclust.runtime.errors import InputError
from gpclust.runtime.wording import listed
from gpclust.tables.files.options import FILE_FORMAT, ReadOptions
from gpclust.tables.files.reader import read_table
from gpclust.tables.files.table import Table
from gpclust.tables.kinds import Category


def read_for(model: Any, path: str | os.PathLike[str], given: dict[str, Any]) -> Table:
    """Gaps are as in the fit. So is the file's format, where the file alone does not settle it."""
    preparation = model.preparation_
    kinds = dict(zip(getattr(model, "feature_names_in_", []), preparation.kinds, strict=False))
    options = {"missing": preparation.gaps.policy} | given
    options["missing_values"] = [*preparation.gaps.codes, *given.get("missing_values", ())]
    options["feature_columns"] = [name for name, kind in kinds.items() if kind.is_measured]
    options["category_columns"] = [n for n, kind in kinds.items() if isinstance(kind, Category)]
    if options["missing"] == "impute":
        options["medians"] = _training_medians(model)
    try:
        return read_table(path, **options)
    except InputError:
        remembered = {k: v for k, v in preparation.file_format.items() if k in FILE_FORMAT}
        with suppress(InputError, TypeError):
            if more := {name: value for name, value in remembered.items() if name not in given}:
                table = read_table(path, **options, **more)
                say = ReadOptions(from_flags=given.get("from_flags", False)).say
                table.notes.append(f"Read with the fit's {listed(map(say, more))}.")
                return table
        raise


def rows_for(model: Any, table: Table) -> pd.DataFrame | np.ndarray:
    """What the model's `predict` takes. The reader has filled the gaps in numbers, and said so."""
    if not hasattr(model, "feature_names_in_"):
        return table.X
    if not table.column_order:
        raise InputError(f"{table.source} has none of the model's columns.")
    numbers = pd.DataFrame(table.X, columns=table.feature_names, copy=False)
    return pd.concat([numbers, table.categories], axis=1)


def _training_medians(model: Any) -> list[float]:
    """So that a row's cluster does not depend on the rest of its file. Empty if unknown."""
    preparation = model.preparation_
    if (medians := preparation.gaps.medians) is not None:
        return medians[[kind.is_measured for kind in preparation.kinds]].tolist()
    if not hasattr(model, "rows_"):
        return []
    scaling = preparation.scaling
    return (np.median(model.rows_, axis=0) * scaling.span + scaling.minimum).tolist()
