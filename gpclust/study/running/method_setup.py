"""A method's estimator, and the rows that it is given."""

from typing import Any, NamedTuple

import numpy as np

from gpclust.models.method import Method
from gpclust.runtime.errors import InputError
from gpclust.study.config.preprocessing import (
    SCALE_WORDS,
    build_estimator,
    scale_of,
    steps_of,
)
from gpclust.study.running.inputs import Inputs


class MethodSetup(NamedTuple):
    estimator: Any
    steps: list[Any]
    scale: bool | str | None  # what the study applies; None gives the dataset as it is
    description: str

    def rows(self, inputs: Inputs) -> Any:
        """What the first step, or else the estimator, is given. It is theirs to change."""
        return inputs.as_it_is() if self.scale is None else inputs.scaled_by(self.scale)

    def through_steps(self, rows: Any) -> Any:
        """Fit the steps, which never see labels."""
        n_rows = len(rows)
        for step in self.steps:
            if hasattr(step, "fit_transform"):
                rows = step.fit_transform(rows)
            else:
                step.fit(rows)
                rows = step.transform(rows)
            rows = rows.toarray() if hasattr(rows, "toarray") else rows
            if np.ndim(rows) != 2 or len(rows) != n_rows:
                raise InputError(
                    f"the step {type(step).__name__} must give a table of {n_rows:,} rows, "
                    f"but gave one of shape {np.shape(rows)}"
                )
        return rows


def set_up(method: Method, seed: int, n_clusters: int | None, has_categories: bool) -> MethodSetup:
    """gpclust's estimators scale rows themselves, unless steps or encoded categories come first."""
    steps, scale, estimator = (
        steps_of(method),
        scale_of(method),
        build_estimator(method, seed, n_clusters),
    )
    takes_table = getattr(estimator, "takes_any_table", False) and method.traits and not steps
    applied: bool | str | None = True if scale is None else scale
    if method.traits:
        scale = getattr(estimator, "scale", True) if scale is None else scale
        # A feature for a category stays 0 or 1, and only the study knows which those are.
        is_ours = steps or (has_categories and scale in ("standard", "robust") and not takes_table)
        is_ours = is_ours and scale != "auto"
        applied = None if takes_table else scale if is_ours else False
        estimator.scale = False if is_ours else scale

    word = SCALE_WORDS.get(True if scale is None else scale, "raw" if steps else "as it is")
    words = ["one-hot"] if has_categories and not takes_table else []
    words += [word, *map(str, steps)]
    if steps and scale == "auto":
        words.append("its own scaling")
    return MethodSetup(estimator, [step.build(seed) for step in steps], applied, ", ".join(words))
