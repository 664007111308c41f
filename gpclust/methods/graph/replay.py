"""A graph model's choice of links, run again with other formulas."""

from collections.abc import Callable, Mapping
from functools import cached_property

import numpy as np

from gpclust.geometry.components import link_components
from gpclust.geometry.tiles import Neighbors
from gpclust.gp.expression import Call, Formula
from gpclust.gp.primitives import primitive_of
from gpclust.methods.graph.links import best_ranks
from gpclust.models.protocol import Replay
from gpclust.models.terminals import side_and_column

_PAIRS_IN_A_BLOCK, _MOST_KNOWN_PAIRS = 1 << 14, 1 << 23
_N_SUSPECTS, _NEW_SUSPECTS, _MOST_KNOWN_OF_SUSPECTS = 64, 8, 1000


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

    def keeps(self, formulas: list[Formula]) -> bool:
        with np.errstate(all="ignore"):
            if len(self._suspects.relinked(formulas)):
                return False
            for block in self._blocks:
                if len(rows := block.relinked(formulas)):
                    rows = np.concatenate([rows[:_NEW_SUSPECTS], self._suspects.rows])
                    self._suspects = self._block(rows[:_N_SUSPECTS], _MOST_KNOWN_OF_SUSPECTS)
                    return False
        return True

    def labels(self) -> np.ndarray:
        return self._finish(self._links)

    def link_ranks(self) -> np.ndarray:
        """Candidates at the same distance share the better rank."""
        indices, distances = self._candidates
        chosen = (indices == self._links[:, None]).argmax(axis=1)[:, None]
        return 1 + (distances < np.take_along_axis(distances, chosen, axis=1)).sum(axis=1)

    @cached_property
    def _suspects(self) -> "_Block":
        """Rows that sank one guess are likely to sink the next, so they are tried first."""
        rows = np.linspace(0, len(self._rows) - 1, _N_SUSPECTS, dtype=int)
        return self._block(rows, _MOST_KNOWN_OF_SUSPECTS)

    @cached_property
    def _blocks(self) -> list["_Block"]:
        n_rows, n_pairs = len(self._rows), self._candidates.indices.size
        parts = np.array_split(np.arange(n_rows), min(n_pairs // _PAIRS_IN_A_BLOCK + 1, n_rows))
        return [self._block(rows, _MOST_KNOWN_PAIRS // n_pairs) for rows in parts]

    def _block(self, rows: np.ndarray, most_known: int) -> "_Block":
        # `read` must not hold self: a cycle would keep the known values until it was collected.
        features, words, candidates = self._rows, self._words, self._candidates.indices

        def read(terminal: str) -> np.ndarray:
            if (feature := side_and_column(terminal)) is None:
                return words[terminal][rows]
            side, column = feature
            return features[:, column].take(candidates[rows] if side else rows[:, None])

        return _Block(rows, candidates[rows] != self._links[rows, None], read, most_known)


class _Block:
    """Some rows. A guess differs from the last along one path, so other values are remembered."""

    def __init__(
        self,
        rows: np.ndarray,
        is_other: np.ndarray,
        read: Callable[[str], np.ndarray],
        most_known: int,
    ) -> None:
        self.rows, self._is_other, self._read, self._most_known = rows, is_other, read, most_known
        self._starts = np.arange(len(rows)) * is_other.shape[1]
        # A node is kept beside its values, so that no other can take its id.
        self._known: dict[object, tuple[Formula, np.ndarray]] = {}

    def relinked(self, formulas: list[Formula]) -> np.ndarray:
        """The rows that would link to another candidate."""
        total = np.zeros(self._is_other.shape)
        for formula in formulas:
            total += self._value(formula)
        if len(self._known) > self._most_known:
            self._known.clear()
        return self.rows[self._is_other.take(self._starts + best_ranks(total))]

    def _value(self, node: Formula) -> np.ndarray:
        key = node if isinstance(node, str) else id(node)
        if known := self._known.get(key):
            return known[1]
        if isinstance(node, Call):
            value = primitive_of(node.function).apply(*map(self._value, node.arguments))
        else:
            value = self._read(node) if isinstance(node, str) else np.asarray(node, np.float64)
        self._known[key] = node, value
        return value
