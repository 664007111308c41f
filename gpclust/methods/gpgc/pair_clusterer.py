"""`PairClusterer`, the public base of a new method on evolved similarities."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from gpclust.formats import fields
from gpclust.geometry.neighbors import nearest_neighbors
from gpclust.geometry.tables import CONNECTEDNESS_NEIGHBORS, NeighborTables, ensure_tables
from gpclust.gp.formula import Formula
from gpclust.methods.formula.own_method import OwnMethod
from gpclust.methods.formula.problem import FormulaProblem, FormulaReplay, is_usable, labels_of
from gpclust.methods.gpgc.aggregates import aggregated_outputs
from gpclust.methods.gpgc.pair_model import PairModel, terminals_of_pairs
from gpclust.methods.graph.links import similarities
from gpclust.methods.objectives.partitions import read_only
from gpclust.models.protocol import Structure


@dataclass(kw_only=True, eq=False, repr=False)
class PairClusterer(PairModel[FormulaProblem], OwnMethod):
    """The base of a new GP method, whose trees say how similar a row is to each of its candidates.

    A subclass defines `cluster`, and may define `default_objective` and `predict`. Its annotated
    class attributes, such as `n_clusters: int = 8`, become its parameters. The first paragraph of
    `cluster`'s docstring goes into explanations.

    It has the parameters of `GPGC` but `n_neighbors`, and its attributes but `links_`.

    Attributes
    ----------
    candidates_ : ndarray of shape (n_samples, n_candidates_)
        The row numbers of each row's nearest neighbours, nearest first. `cluster` may read it, and
        also `rows_`, the scaled rows.
    """

    _clustered = "similarities"
    saved_fields: ClassVar[Mapping[str, fields.Field]] = {
        **OwnMethod.saved_fields,
        "n_candidates_": fields.Count("candidates", within="rows"),
        "candidates_": fields.Indices(("rows", "candidates"), into="rows", training=True),
    }

    @abstractmethod
    def cluster(self, similarities: np.ndarray, seed: int) -> ArrayLike | None:
        """Each row's label, from its finite similarity to each of its `candidates_`. -1 is noise.

        None rejects the individual. It must depend only on the similarities, the rows, the
        parameters and the fit's `seed`, and may be called from several threads at once.
        """

    def structure(self) -> Structure:
        steps = [
            f"A row's candidates are its {self.n_candidates_} nearest rows, over all columns.",
            "The formulas give its similarity to each.",
            self._cluster_in_words(),
        ]
        return Structure(self._summands(), True, steps, np.arange(self.preparation_.n_features))

    def replay(self, rows: np.ndarray) -> FormulaReplay:
        candidates = vars(self).get("candidates_")
        if candidates is None:  # It was saved with its formulas only.
            candidates = nearest_neighbors(rows, self.n_candidates_, self.n_jobs).indices
        method = self._bare_on(rows, candidates)

        def labels_by(formulas: list[Formula]) -> np.ndarray | None:
            values = similarities(formulas, rows, rows, candidates)
            return labels_of(method.cluster, values, self.seed_)

        return FormulaReplay(labels_by, self._summands())

    def _labels(self, outputs: np.ndarray, seed: int) -> ArrayLike | None:
        values = aggregated_outputs(outputs, self.aggregate)
        return self.cluster(values, seed) if is_usable(values) else None

    def _bare_on(self, rows: np.ndarray, candidates: np.ndarray) -> Self:
        method = self._bare()
        method.rows_, method.candidates_ = read_only(rows), read_only(candidates.astype(np.intp))
        method.n_candidates_ = candidates.shape[1]
        return method

    def _problem_bytes(self, n_rows: int, n_features: int) -> float:
        width = max(self._candidate_count(n_rows), CONNECTEDNESS_NEIGHBORS)
        return 48 * width * n_rows + self._outputs_bytes(n_rows, n_features)

    def _problem(
        self, X: np.ndarray, columns: list[int], tables: NeighborTables | None, seed: int
    ) -> FormulaProblem:
        n_candidates = self._candidate_count(len(X))
        width = max(n_candidates, CONNECTEDNESS_NEIGHBORS)
        tables = ensure_tables(X, width, tables, self.n_jobs)
        method = self._bare_on(X, tables.indices[:, :n_candidates])
        terminals = terminals_of_pairs(X, columns, method.candidates_)
        return self._own_problem(X, terminals, tables, width, method, seed)

    def _keep_rows(self, X: np.ndarray, problem: FormulaProblem) -> None:
        super()._keep_rows(X, problem)
        self.candidates_ = problem.scorer.tables.indices[:, : self.n_candidates_].astype(np.intp)
