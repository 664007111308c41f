"""The data on which AdaptiveGPGC is measured. It needs GPCLUST_DATA.

Every third labelled table of a group, in order of name, was held back while it was tuned.
"""

import os
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from tests.reference import HANDL_FILES, load_handl, scale

_FRESH_SEED = 2024


class Case(NamedTuple):
    """Rows, and one or more reference partitions in which noise is -1."""

    name: str
    X: np.ndarray | pd.DataFrame
    references: list[np.ndarray]
    held_back: bool = True


def handl() -> Iterator[Case]:
    for place, name in enumerate(sorted(HANDL_FILES, key=HANDL_FILES.__getitem__)):
        X, y = load_handl(name)
        yield Case(name, X, [y], place % 3 == 2)


def suite() -> Iterator[Case]:
    for place, path in enumerate(sorted(_folder("suite").glob("*.data.gz"))):
        name = path.name.removesuffix(".data.gz")
        references = [np.loadtxt(file, int) - 1 for file in path.parent.glob(f"{name}.labels*")]
        yield Case(name, scale(np.loadtxt(path)), references, place % 3 == 2)


def noise() -> Iterator[Case]:
    """The three Gaussian files with 10 and with 30 added columns, of three kinds."""
    rng = np.random.default_rng(_FRESH_SEED)
    gaussian = [case for case in handl() if "Gaussian" in case.name]
    for (name, X, references, held_back), count in product(gaussian, (10, 30)):
        kinds = {
            "uniform": rng.random((len(X), count)),
            "shuffled": rng.permuted(np.tile(X, count // X.shape[1]), axis=0),
            "correlated": rng.normal(size=(len(X), count)) @ rng.normal(size=(count, count)),
        }
        for kind, added in kinds.items():
            yield Case(f"{name}+{count} {kind}", scale(np.c_[X, added]), references, held_back)


def real() -> Iterator[Case]:
    """The labelled tables of real/ and more-real/, as they are."""
    paths = (path for name in ("real", "more-real") for path in _folder(name).glob("*.csv.gz"))
    for place, path in enumerate(sorted(paths, key=lambda path: path.name.removesuffix(".csv.gz"))):
        frame = pd.read_csv(path)
        classes = pd.factorize(frame.pop("class"))[0]
        yield Case(path.name.removesuffix(".csv.gz"), frame, [classes], place % 3 == 2)


def embeddings() -> Iterator[Case]:
    for path in sorted(_folder("embeddings").glob("*.npz")):
        stored = np.load(path)
        yield Case(path.stem, stored["X"].astype(np.float32), [pd.factorize(stored["y"])[0]], False)


def business() -> Iterator[tuple[str, pd.DataFrame]]:
    """Unlabelled tables of customers and of answers to surveys."""
    for path in sorted(_folder("business").glob("*.csv.gz")):
        separator = ";" if path.name.startswith("marketing") else ","
        frame = pd.read_csv(path, sep=separator, encoding="cp1252", encoding_errors="replace")
        frame = frame.drop(columns=["churn", "rownames"], errors="ignore")
        yield path.name.removesuffix(".csv.gz"), frame


def blanked(frame: pd.DataFrame) -> pd.DataFrame:
    """With a tenth of the cells made gaps."""
    return frame.mask(np.random.default_rng(0).random(frame.shape) < 0.1)


def restated(frame: pd.DataFrame) -> pd.DataFrame:
    """With two of its columns given again, in other units or other words."""
    result = frame.copy()
    for number, j in enumerate(np.random.default_rng(0).choice(frame.shape[1], 2, replace=False)):
        column = frame.iloc[:, j]
        is_number = column.dtype.kind in "if"
        again = column * 1.8 + 32 if is_number else column.map("is {}".format, na_action="ignore")
        result[f"again{number}"] = again
    return result


def _folder(name: str) -> Path:
    return Path(os.environ["GPCLUST_DATA"], name)
