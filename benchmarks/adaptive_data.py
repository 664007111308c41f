"""The labelled data on which AdaptiveGPGC is measured. Most needs GPCLUST_DATA.

Every third file of handl/ and of suite/, in order of name, was held back while it was designed.
"""

import os
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn import datasets

from gpclust.datasets.generation import generate
from gpclust.tables.reading import read_table
from tests.reference import HANDL_FILES, load_handl, scale

_FRESH_SEED = 2024


class Case(NamedTuple):
    """Scaled rows, and one or more reference partitions in which noise is -1."""

    name: str
    X: np.ndarray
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


def opensubspace() -> Iterator[Case]:
    for path in sorted(_folder("opensubspace").glob("*.arff")):
        table = read_table(path)
        yield Case(path.stem, scale(table.X), [table.labels])


def fresh() -> Iterator[Case]:
    """Newly generated sets, and two that come with scikit-learn."""
    shapes = [("gaussian", m, k) for m, k in ((2, 10), (5, 20), (20, 10), (50, 40))]
    shapes += [("ellipsoids", m, k) for m, k in ((20, 10), (30, 30), (300, 10), (1000, 20))]
    made = {f"{g} {m}d{k}c": generate(g, m, k, _FRESH_SEED) for g, m, k in shapes}
    made["circles"] = datasets.make_circles(1500, noise=0.05, factor=0.5, random_state=_FRESH_SEED)
    made["blobs"] = datasets.make_blobs(1500, 3, centers=8, random_state=_FRESH_SEED)
    made["wine"] = datasets.load_wine(return_X_y=True)
    made["digits"] = datasets.load_digits(return_X_y=True)
    for name, (X, y) in made.items():
        yield Case(name, scale(X), [y])


def _folder(name: str) -> Path:
    return Path(os.environ["GPCLUST_DATA"], name)


GROUPS = {group.__name__: group for group in (handl, suite, noise, opensubspace, fresh)}
