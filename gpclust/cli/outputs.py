"""What `fit`, `predict` and `explain` share in writing their results."""

import os
import re
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from gpclust.runtime.errors import InputError
from gpclust.runtime.files import atomic_path

if TYPE_CHECKING:
    import numpy as np

    from gpclust.datasets.table import Table

_STARTS_FORMULA = re.compile(r"(?![+-]?[0-9]*[.,]?[0-9]+([eE][+-]?[0-9]+)?\Z)\s*[=+\-@]")


def refuse_to_overwrite(
    outputs: Iterable[Path], inputs: Iterable[str | Path | None], overwrite: bool
) -> None:
    sources = [source for source in inputs if source is not None and Path(source).exists()]
    for path in (path for path in outputs if path.exists()):
        if not path.is_file():
            raise InputError(f"{path} is not an ordinary file; give another --out")
        if any(map(path.samefile, sources)):
            raise InputError(f"{path} is also an input; give another --out")
        if not overwrite:
            raise InputError(f"{path} exists; give another --out, or --overwrite")


def write_output(text: str, path: Path | None) -> None:
    """To a file or, without one, to standard output: UTF-8 either way."""
    content = text.encode(errors="replace")
    if path is not None:
        with atomic_path(path) as scratch:
            scratch.write_bytes(content)
        return
    try:
        sys.stdout.buffer.write(content)
        sys.stdout.buffer.flush()
    except BrokenPipeError:  # The likes of `head` have read enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def labels_csv(table: "Table", labels: "np.ndarray") -> str:
    """The id columns and `cluster`, for every input row. A row that was dropped has no cluster."""
    import pandas as pd

    frame = table.ids.map(_as_text).rename(columns=_as_text)
    name = "cluster"
    while name in frame:
        name = f"input_{name}"
    frame = frame.rename(columns={"cluster": name})
    frame["cluster"] = pd.Series(labels, frame.index[table.kept], "Int64")
    return frame.to_csv(index=False, lineterminator="\n")


def tell(message: str) -> None:
    """A word to the user, kept apart from any result on standard output."""
    print(message, file=sys.stderr)


def _as_text(cell: str) -> str:
    """A spreadsheet would run a cell such as =A1; after an apostrophe it is text."""
    return f"'{cell}" if _STARTS_FORMULA.match(cell) else cell
