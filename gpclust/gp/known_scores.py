"""Remembering scores, so that nothing that was met before is scored again."""

from collections.abc import Callable

import numpy as np

from gpclust.compilation.jit import kernel

# Past this many rows, or values, they are forgotten, so that a long search keeps its size.
_MOST_ROWS, _MOST_VALUES = 250_000, 1 << 23
_FIRST_ROOM = 1 << 12


class KeyNumbers:
    """Numbers uint64 hashes in the order in which they are first met, from `first` on.

    It is for one thread at a time. A dict would take a twentieth of a GPGC run.
    """

    def __init__(self, first: int = 0) -> None:
        self._table = np.zeros((0, 2), np.uint64)  # Open-addressed: a key, and its number plus 1.
        self._batches = [np.empty(0, np.uint64)]  # The keys, in order.
        self._first = self.count = first

    def of(self, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each key's number, and one position of each key that is new."""
        if 2 * (needed := self.count - self._first + len(keys)) > len(self._table):
            table, met = np.zeros((4 << max(needed, _FIRST_ROOM).bit_length(), 2), "u8"), self.met()
            _look_up(table, self._first, met, *np.empty((2, len(met)), np.int64))
            self._table = table
        numbers, new = np.empty((2, len(keys)), np.int64)
        new = new[: _look_up(self._table, self.count, keys, numbers, new)]
        self._batches.append(keys[new])
        self.count += len(new)
        return numbers, new

    def met(self, count: int | None = None) -> np.ndarray:
        """The keys, in order: all of them, or those with numbers below `count`."""
        return np.concatenate(self._batches)[: None if count is None else count - self._first]


class KnownScores:
    """For one thread at a time."""

    def __init__(self) -> None:
        self._numbers, self._rows, self._n_rows = KeyNumbers(), np.empty((0, 0)), 0

    def of(self, keys: np.ndarray, score: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """A float64 row for each uint64 hash. `score` is given one position of each new one."""
        has_raised = self._numbers.count > self._n_rows
        if has_raised or self._n_rows + len(keys) > len(self._rows):
            self._numbers, self._n_rows = KeyNumbers(), 0
        places, new = self._numbers.of(keys)
        if len(new):
            scores = score(new)
            if self._n_rows == 0:
                room = min(_MOST_ROWS, _MOST_VALUES // scores.shape[1])
                self._rows = np.empty((max(room, 2 * len(keys)), scores.shape[1]))
            self._rows[self._n_rows : self._numbers.count] = scores
            self._n_rows = self._numbers.count
        return self._rows[places]


@kernel
def _look_up(
    table: np.ndarray, count: int, keys: np.ndarray, places: np.ndarray, new: np.ndarray
) -> int:
    """Write each key's row to `places`. Number the `new` on from `count`, and return how many."""
    mask, n_new = len(table) - 1, 0
    for position, key in enumerate(keys):
        slot = np.int64(key) & mask
        while table[slot, 1] and table[slot, 0] != key:
            slot = (slot + 1) & mask
        if not table[slot, 1]:
            new[n_new] = position
            n_new += 1
            table[slot, 0], table[slot, 1] = key, count + n_new
        places[position] = np.int64(table[slot, 1]) - 1
    return n_new
