"""A graph model's choice of links, run again with other formulas."""

from collections.abc import Callable, Mapping

import numpy as np

from gpclust.geometry.components import link_components
from gpclust.geometry.tiles import Neighbors
from gpclust.gp.formula import Formula, KnownValues
from gpclust.methods.graph.links import best_ranks, summed
from gpclust.models.protocol import Replay
from gpclust.models.terminals import side_and_column

# Most guesses fail on the first block, but one that passes pays for each.
_N_BLOCKS, _PAIRS_IN_A_BLOCK = 16, (1 << 11, 1 << 13)
_MOST_KNOWN_PAIRS = 1 << 23


class LinkReplay(Replay):
    """Formulas are kept only if every row keeps its link, which is stricter than its cluster.

    `words` holds the terminals that are not features, as arrays of shape (n, l) or (n, 1).
    `finish` turns the links into labels.
    """

    def __init__(
        self,
        rows: np.ndarray,
        candidates: Neighbors,
        links: np.ndarray,
        words: Mapping[str, np.ndarray] | None = None,
        finish: Callable[[np.ndarray], np.ndarray] = link_components,
    ) -> None:
        self._rows, self._candidates, self._links = np.asfortranarray(rows), candidates, links
        self._words, self._finish = words or {}, finish
        self._block_pairs = int(np.clip(candidates.indices.size // _N_BLOCKS, *_PAIRS_IN_A_BLOCK))
        step = max(self._block_pairs // candidates.indices.shape[1], 1)
        # A guess differs from the last along one path, so the rest of its values are known.
        self._known: dict[int, KnownValues] = {}
        self._n_known = 0
        self._blocks = [slice(start, start + step) for start in range(0, len(rows), step)]

    def keeps(self, formulas: list[Formula]) -> bool:
        for place, block in enumerate(self._blocks):
            if not np.array_equal(self._choose(formulas, block), self._links[block]):
                # Rows that sank one guess are likely to sink the next.
                self._blocks.insert(0, self._blocks.pop(place))
                return False
        return True

    def labels(self) -> np.ndarray:
        return self._finish(self._links)

    def link_ranks(self) -> np.ndarray:
        """Candidates at the same distance share the better rank."""
        indices, distances = self._candidates
        chosen = (indices == self._links[:, None]).argmax(axis=1)[:, None]
        return 1 + (distances < np.take_along_axis(distances, chosen, axis=1)).sum(axis=1)

    def _choose(self, formulas: list[Formula], block: slice) -> np.ndarray:
        candidates = self._candidates.indices[block]

        def read(terminal: str) -> np.ndarray:
            if (feature := side_and_column(terminal)) is None:
                return self._words[terminal][block]
            column = self._rows[:, feature[1]]
            return column.take(candidates) if feature[0] else column[block, None]

        if self._n_known * self._block_pairs > _MOST_KNOWN_PAIRS:
            while self._known:
                self._known.popitem()[1].clear()
            self._n_known = 0
        known = self._known.setdefault(block.start, {})
        before, total = len(known), summed(formulas, read, known)
        self._n_known += len(known) - before
        ranks = best_ranks(np.broadcast_to(total, candidates.shape))
        return candidates[np.arange(len(candidates)), ranks]
