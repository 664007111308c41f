"""What a fitted model offers to model files, explanations, studies and the commands."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gpclust.gp.formula import Formula
from gpclust.tables.preparation import Preparation


class Model(Protocol):
    """All that `gpclust predict` needs."""

    preparation_: Preparation
    n_features_in_: int
    n_clusters_: int

    def predict(self, X: ArrayLike) -> np.ndarray: ...


@runtime_checkable
class Named(Protocol):
    """A model whose clusters a user can name. Their numbers may have holes."""

    def given_names(self) -> dict[int, str]: ...


def given_names(model: object) -> dict[int, str]:
    """The names that a user gave to some of a model's clusters, by number."""
    return model.given_names() if isinstance(model, Named) else {}


class InView(NamedTuple):
    """Distances are measured in the structure's `distance_columns` alone, scaled in this way."""

    name: str


class Summarise(NamedTuple):
    """The later steps see only a sample of the rows."""

    n_rows: int


class LinkToCandidate(NamedTuple):
    n_candidates: int
    n_neighbors: int | None = None  # if the candidates are part of a larger neighbourhood


class MergePieces(NamedTuple):
    n_pieces: int
    min_size: int
    n_clusters: int
    objective: float


class MadeByFamily(NamedTuple):
    """The clusters are those of a family of clusterer that has no formula."""

    family: str


class Chosen(NamedTuple):
    """Why the partition was chosen. `repeatability` is 0 unless no clusters were natural."""

    agreement: float
    repeatability: float
    n_far_groups: int


class Steered(NamedTuple):
    """The clusters are a user's: "taught", "edited", or "followed" from an earlier model."""

    ways: Sequence[str]


class JoinNearestCentre(NamedTuple):
    centres: np.ndarray


# `explain.procedure` puts each into words. Text stands for itself.
Step = (
    InView
    | Summarise
    | LinkToCandidate
    | MergePieces
    | MadeByFamily
    | Chosen
    | Steered
    | JoinNearestCentre
    | str
)


class Structure(NamedTuple):
    """What a model's formulas mean, and the steps from them to its clusters."""

    formulas: list[Formula]
    is_summed: bool  # whether they add up to a similarity, or are each a new feature
    steps: Sequence[Step]
    distance_columns: np.ndarray  # the features in which it measures how far apart rows are
    words: Mapping[str, str] = {}  # the meaning of each terminal that is no feature
    formulas_decide: bool = True  # if not, an explanation leaves them out

    @property
    def has_links(self) -> bool:
        return any(isinstance(step, LinkToCandidate) for step in self.steps)


class Replay(ABC):
    """A fitted model's clustering of its training rows, to be run again with other formulas."""

    @abstractmethod
    def keeps(self, formulas: list[Formula]) -> bool:
        """Whether these formulas decide as the model's do. It is called often, mostly to fail."""

    @abstractmethod
    def labels(self) -> np.ndarray:
        """The model's partition, which a model saved with its formulas only does not hold."""

    def link_ranks(self) -> np.ndarray | None:
        """If rows choose neighbours, the rank of each one's choice, where 1 is the nearest."""
        return None

    def centres(self, formulas: list[Formula]) -> np.ndarray | None:
        """If rows join their nearest centre, short numbers for centres that suit these formulas."""
        return None


@runtime_checkable
class EvolvedModel(Model, Protocol):
    """A model with formulas. It has the attributes of `fields.EVOLVED`, and may have `rows_`."""

    formulas_: list[str]
    history_: pd.DataFrame
    training_digest_: str
    seed_: int

    def structure(self) -> Structure: ...

    def replay(self, rows: np.ndarray) -> Replay:
        """The fit's clustering, given the prepared training rows."""
        ...
