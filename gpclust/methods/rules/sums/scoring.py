"""Kernels that score tests. A loss is the entropy of the classes on each side, in nats, summed
over rows. Classes are numbered from 0, and each has a row. `logs[n]` is n log n.
"""

import numpy as np

from gpclust.compilation.jit import helper, kernel

_BINS = 32
_RIDGE = 0.25  # on the weights of standardised terms


def count_logs(n_rows: int) -> np.ndarray:
    counts = np.arange(n_rows + 1.0)
    return counts * np.log(np.maximum(counts, 1))


def entropy(counts: np.ndarray) -> float:
    counts = counts[counts > 0]
    return float((counts * np.log(counts.sum() / counts)).sum())


def split_loss(holds: np.ndarray, classes: np.ndarray) -> float:
    return entropy(np.bincount(classes[holds])) + entropy(np.bincount(classes[~holds]))


def best_cuts(values: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """For each row of `values`: the least loss of a threshold, and the values either side of it."""
    values = np.ascontiguousarray(values)
    cuts, sizes = np.full((len(values), 3), np.inf), np.bincount(classes)
    order, logs = np.argsort(values, axis=1), count_logs(len(classes))
    _scan(values, order, classes, sizes, np.empty_like(sizes), logs, cuts)
    return cuts


@kernel
def _scan(
    values: np.ndarray,
    order: np.ndarray,
    classes: np.ndarray,
    sizes: np.ndarray,
    below: np.ndarray,
    logs: np.ndarray,
    cuts: np.ndarray,
) -> None:
    n_rows = len(classes)
    for line in range(len(values)):
        within = 0.0
        for label in range(len(sizes)):
            below[label] = 0
            within += logs[sizes[label]]
        for place in range(1, n_rows):
            label = classes[order[line, place - 1]]
            passed, left = below[label], sizes[label] - below[label]
            within += logs[passed + 1] - logs[passed] + logs[left - 1] - logs[left]
            below[label] += 1
            low, high = values[line, order[line, place - 1]], values[line, order[line, place]]
            loss = logs[place] + logs[n_rows - place] - within
            # Values that differ only by rounding are one value to a spreadsheet.
            if loss < cuts[line, 0] - 1e-7 and high - low > 1e-12 * (abs(low) + abs(high)):
                cuts[line, 0], cuts[line, 1], cuts[line, 2] = loss, low, high


def fit_sums(
    values: np.ndarray, sums: np.ndarray, classes: np.ndarray, n_steps: int
) -> tuple[np.ndarray, np.ndarray]:
    """Weigh the terms of each sum so that a threshold parts two groups of classes.

    `values` is (terms, rows), with any padding last, and is overwritten. `sums` has each sum's
    terms, or -1. Returns each sum's loss and hinge loss, and its weights for unscaled terms.
    """
    sizes, (n_sums, width), n_rows = np.bincount(classes), sums.shape, len(classes)
    spreads, means = np.zeros(len(values) + 1), np.zeros((len(values), len(sizes)))
    losses, weights = np.full((n_sums, 2), np.inf), np.zeros((n_sums, width))
    scratch = (
        np.empty(width, np.int64),
        np.empty((width + 1, width + 2)),
        np.empty(width + 1),
        np.empty(n_rows),
        np.empty((_BINS, len(sizes)), np.int64),
        np.empty(len(sizes)),
    )
    known = classes, sizes, count_logs(n_rows)
    _fit_sums(values, spreads, means, sums, *known, n_steps, *scratch, losses, weights)
    return losses, weights / np.where(spreads > 0, spreads, 1.0)[sums]


@kernel
def _fit_sums(
    values: np.ndarray,
    spreads: np.ndarray,
    means: np.ndarray,
    sums: np.ndarray,
    classes: np.ndarray,
    sizes: np.ndarray,
    logs: np.ndarray,
    n_steps: int,
    terms: np.ndarray,
    system: np.ndarray,
    solution: np.ndarray,
    totals: np.ndarray,
    counts: np.ndarray,
    sides: np.ndarray,
    losses: np.ndarray,
    weights: np.ndarray,
) -> None:
    for term in range(len(values)):
        spreads[term] = _standardise(values[term], classes, sizes, means[term])
    for line in range(len(sums)):
        width = 0
        for term in sums[line]:
            if spreads[term] > 0:
                terms[width] = term
                width += 1
        if width == 0:
            continue
        used = terms[:width]
        sides[0], sides[-1] = -1.0, 1.0
        if len(sizes) > 2:
            _discriminate(values, means, used, sizes, system, solution, totals)
            _add_up(values, used, solution, totals)
            _group(counts, _best_bin(totals, classes, sizes, logs, counts)[1], sizes, sides)
        totals[:] = 0.0
        for _ in range(n_steps):
            _widen_margin(values, used, classes, sides, totals, system, solution)
            _add_up(values, used, solution, totals)
        losses[line, 0], losses[line, 1] = _best_bin(totals, classes, sizes, logs, counts)[0], 0.0
        for row in range(len(classes)):
            losses[line, 1] += max(1.0 - sides[classes[row]] * totals[row], 0.0)
        width = 0
        for place in range(sums.shape[1]):
            if spreads[sums[line, place]] > 0:
                weights[line, place] = solution[width]
                width += 1


@helper
def _standardise(
    values: np.ndarray, classes: np.ndarray, sizes: np.ndarray, means: np.ndarray
) -> float:
    """Return the spread, or 0 for a term that is constant or overflows, and fill class `means`."""
    mean, squares = 0.0, 0.0
    for row in range(len(classes)):
        mean += values[row]
    mean /= len(classes)
    for row in range(len(classes)):
        squares += (values[row] - mean) * (values[row] - mean)
    spread = np.sqrt(squares / len(classes))
    if not 1e-7 * abs(mean) < spread < 1e150:
        return 0.0
    factor = 1.0 / spread
    for row in range(len(classes)):
        values[row] = (values[row] - mean) * factor
        means[classes[row]] += values[row]
    for label in range(len(sizes)):
        means[label] /= sizes[label]
    return spread


@helper
def _add_up(values: np.ndarray, terms: np.ndarray, weights: np.ndarray, totals: np.ndarray) -> None:
    totals[:] = weights[len(terms)]
    for place in range(len(terms)):
        column, weight = values[terms[place]], weights[place]
        for row in range(len(totals)):
            totals[row] += weight * column[row]


@helper
def _solve(system: np.ndarray, size: int, solution: np.ndarray) -> None:
    """A positive definite system, given by its upper triangle and last column, is overwritten."""
    for pivot in range(size):
        for row in range(pivot + 1, size):
            factor = system[pivot, row] / system[pivot, pivot]
            for column in range(row, system.shape[1]):
                system[row, column] -= factor * system[pivot, column]
    for row in range(size - 1, -1, -1):
        rest = system[row, -1]
        for column in range(row + 1, size):
            rest -= system[row, column] * solution[column]
        solution[row] = rest / system[row, row]


@helper
def _discriminate(
    values: np.ndarray,
    means: np.ndarray,
    terms: np.ndarray,
    sizes: np.ndarray,
    system: np.ndarray,
    solution: np.ndarray,
    totals: np.ndarray,
) -> None:
    """Fisher's first discriminant, by power iteration, with a spread of about 1."""
    width, n_rows = len(terms), len(totals)
    # The lower triangle and the last row keep the covariances, which solving leaves alone.
    for first in range(width):
        solution[first] = 1.0 / (first + 1)
        for second in range(first):
            product = 0.0
            for row in range(n_rows):
                product += values[terms[first], row] * values[terms[second], row]
            system[first, second] = product / n_rows
    for _ in range(8):
        for first in range(width):
            system[first, first], system[first, -1] = 1.001, 0.0
            for second in range(first):
                system[second, first] = system[first, second]
        for label in range(len(sizes)):
            mean = 0.0
            for place in range(width):
                mean += solution[place] * means[terms[place], label]
            for place in range(width):
                system[place, -1] += mean * means[terms[place], label] * sizes[label] / n_rows
        for place in range(width):
            system[width, place] = system[place, -1]
        _solve(system, width, solution)
        variance = 1e-30
        for place in range(width):
            variance += solution[place] * system[width, place]
        for place in range(width):
            solution[place] /= np.sqrt(variance)
    solution[width] = 0.0


@helper
def _best_bin(
    totals: np.ndarray, classes: np.ndarray, sizes: np.ndarray, logs: np.ndarray, counts: np.ndarray
) -> tuple[float, int]:
    """The least loss of evenly spaced thresholds from -2 to 2, and the last bin below that one.

    `counts[bin, class]` becomes the rows in that bin or a lower one.
    """
    counts[:] = 0
    for row in range(len(classes)):
        place = (totals[row] + 2.0) * (_BINS / 4.0)
        counts[int(min(place, _BINS - 1.0)) if place > 0 else 0, classes[row]] += 1
    least, best = np.inf, 0
    for last in range(_BINS - 1):
        loss, n_below = 0.0, 0
        for label in range(len(sizes)):
            below = counts[last, label]
            counts[last + 1, label] += below
            loss -= logs[below] + logs[sizes[label] - below]
            n_below += below
        loss += logs[n_below] + logs[len(classes) - n_below]
        if loss < least:
            least, best = loss, last
    return least, best


@helper
def _group(counts: np.ndarray, last: int, sizes: np.ndarray, sides: np.ndarray) -> None:
    """Put each class on the side, -1 or 1, that most of it is on, leaving neither side empty."""
    lowest, highest = 0, 0
    for label in range(len(sizes)):
        sides[label] = counts[last, label] / sizes[label]
        lowest = label if sides[label] > sides[lowest] else lowest
        highest = label if sides[label] < sides[highest] else highest
    for label in range(len(sizes)):
        sides[label] = -1.0 if sides[label] > 0.5 else 1.0
    sides[lowest], sides[highest] = -1.0, 1.0


@helper
def _widen_margin(
    values: np.ndarray,
    terms: np.ndarray,
    classes: np.ndarray,
    sides: np.ndarray,
    totals: np.ndarray,
    system: np.ndarray,
    solution: np.ndarray,
) -> None:
    """One step of reweighted least squares on a hinge loss: squared, but linear for far errors."""
    width = len(terms)
    system[:] = 0.0
    for row in range(len(classes)):
        side = sides[classes[row]]
        shortfall = 1.0 - side * totals[row]
        if shortfall <= 0:
            continue
        weight = 1.0 / max(shortfall, 1.0)
        for first in range(width):
            weighted = weight * values[terms[first], row]
            for second in range(first, width):
                system[first, second] += weighted * values[terms[second], row]
            system[first, width] += weighted
            system[first, -1] += weighted * side
        system[width, width] += weight
        system[width, -1] += weight * side
    if system[width, width] > 0:
        for place in range(width + 1):
            system[place, place] += _RIDGE if place < width else 1e-6
        _solve(system, width + 1, solution)
