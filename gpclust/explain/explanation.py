"""The explanation of a fitted GP model, and its exports."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from gpclust.explain.description import Description
from gpclust.explain.drawing import to_svg
from gpclust.explain.findings import Findings
from gpclust.explain.inputs import names_in, numbers_in
from gpclust.explain.latex import to_latex
from gpclust.explain.text import to_text
from gpclust.gp.formula import format_formula
from gpclust.models.protocol import EvolvedModel
from gpclust.runtime.digests import array_digest
from gpclust.runtime.errors import InputError


class Explanation:
    """What `explain` gives. Print it to read it.

    Attributes
    ----------
    formulas : list of str
        Simplified, in the notation of `formulas_`. It is empty if no formula decides the clusters.
    centres : ndarray or None
        For GPKMeans, the centres that go with `formulas`.
    importance : DataFrame or None
        A row for each column, the most important first. `change` is 1 - ARI between fits with it
        and without, and `n_clusters` counts the clusters without it. The text says if the refits
        used a sample of rows, a shorter search or groups of columns.
    not_nearest, mean_rank : float or None
        For graph models, the share of rows whose chosen neighbour is not their nearest, and the
        mean rank of the chosen neighbour, where the nearest has 1.

    The last three are None if the training rows were not at hand.
    """

    def __init__(self, account: Description) -> None:
        self._description = description = account
        findings = description.findings
        self.formulas = [format_formula(formula) for formula in findings.formulas]
        self.centres = findings.centres
        neighbours: tuple[float | None, float | None] = description.neighbours() or (None, None)
        self.not_nearest, self.mean_rank = neighbours
        self.importance = None
        if findings.ranking is not None:
            rows = [
                (description.ranked_name(j), change, k)
                for j, change, k, _ in findings.ranking.effects
            ]
            self.importance = pd.DataFrame(rows, columns=["feature", "change", "n_clusters"])

    def to_text(self) -> str:
        """The whole explanation. Its formulas are Python expressions."""
        return to_text(self._description)

    def to_latex(self) -> str:
        """The whole explanation, as a document for pdfLaTeX."""
        return to_latex(self._description)

    def to_svg(self) -> str:
        """The formulas drawn as trees, and the scaling."""
        return to_svg(self._description)

    def to_sympy(self, scaled: bool = False) -> Any:
        """The similarity as one SymPy expression, or a list of GPKMeans's constructed features.

        Symbols such as `row_alcohol` and `candidate_alcohol` are in the columns' own units or, if
        `scaled`, as scaled. `sympy.lambdify` reproduces the partition; `.doit()` lets SymPy
        rearrange the expression, which may change a link that rounding decides.
        """
        from gpclust.explain.symbolic import to_sympy  # Importing SymPy takes half a second.

        return to_sympy(self._description, scaled)

    def __repr__(self) -> str:
        return self.to_text()


def explain(
    model: EvolvedModel, X: ArrayLike | None = None, *, feature_names: Sequence[str] | None = None
) -> Explanation:
    """Simplify a fitted model's formulas, and work out what its partition depends on.

    Parameters
    ----------
    model : GPGC, AdaptiveGPGC or GPKMeans
    X : array, list, or table or column of pandas, polars or pyarrow, optional
        The training rows, for a model that does not hold them: GPKMeans, or one that was saved
        with its formulas only. Without them, formulas only have their constants folded.
    feature_names : list of str, optional
        By default the columns of the table that was fitted, or of X, or else x0, x1 and so on.
    """
    return Explanation(Description(model, find(model, X), column_names(model, feature_names, X)))


def find(model: EvolvedModel, X: ArrayLike | None) -> Findings:
    if not hasattr(model, "structure"):
        raise InputError(f"A {type(model).__name__} has no evolved formulas to explain.")
    check_is_fitted(model, "formulas_")
    if X is None:
        return Findings.of(model, getattr(model, "rows_", None))
    return Findings.of(model, model.preparation_.scaling.apply(features_in(model, X)))


def column_names(
    model: Any, given: Sequence[str] | None = None, X: ArrayLike | None = None
) -> list[str]:
    """Of the features. `given` names the table's columns, as X's do for a model that has none."""
    preparation, count = model.preparation_, model.n_features_in_
    if given is None:
        given = [] if preparation.schema.is_named else names_in(X)
        return preparation.feature_names(given if len(given) == count else None)
    names = [str(name) for name in given]
    if isinstance(given, str) or not len(names) == len(set(names)) == count:
        raise InputError(f"The model needs {count:,} feature names, all different.")
    return preparation.feature_names(names)


def features_in(model: EvolvedModel, X: ArrayLike) -> np.ndarray:
    """The features of the training rows, in their own units."""
    preparation = model.preparation_
    features = preparation.encode(numbers_in(model, X))
    if array_digest(preparation.scaling.apply(features)) != model.training_digest_:
        raise InputError(
            "These are not the rows that the model was fitted on, with the same columns and in "
            "the same order. An explanation is checked on those, so give them or none."
        )
    return features
