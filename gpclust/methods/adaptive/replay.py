"""AdaptiveGPGC's clustering, run again with other formulas or without a column."""

from collections.abc import Callable, Sequence

import numpy as np

from gpclust.gp.formula import Formula
from gpclust.methods.adaptive.landscape import Landscape
from gpclust.methods.adaptive.merging import Stop
from gpclust.methods.graph.replay import LinkReplay
from gpclust.methods.replay import Input

# Leaving a column out of the distances takes new neighbour tables.
_MOST_COLUMNS_RANKED = 20


class AdaptiveReplay(LinkReplay):
    """`survey` makes the landscape of any rows. A few selected columns are ranked as well."""

    def __init__(
        self,
        rows: np.ndarray,
        formulas: Sequence[Formula],
        survey: Callable[[np.ndarray], Landscape],
        stop: Stop,
    ) -> None:
        landscape = survey(rows)
        links = landscape.links(formulas)
        super().__init__(
            rows, landscape.candidates, links, landscape.words, lambda x: landscape.labels(x, stop)
        )
        self._survey, self._stop = survey, stop
        are_few = len(landscape.columns) <= _MOST_COLUMNS_RANKED
        self._ranked = set(landscape.columns.tolist() if are_few else ())

    def inputs(self, formulas: Sequence[Formula]) -> set[Input]:
        return super().inputs(formulas) | self._ranked

    def labels_without(self, formulas: Sequence[Formula], left_out: Input) -> np.ndarray:
        if isinstance(left_out, str) or left_out not in self._ranked:
            return super().labels_without(formulas, left_out)
        rows = np.array(self._rows, order="C")
        rows[:, left_out] = rows[:, left_out].mean()
        landscape = self._survey(rows)
        return landscape.labels(landscape.links(formulas), self._stop)
