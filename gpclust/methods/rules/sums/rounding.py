"""Short constants for a test, which cost it next to nothing."""

import math

import numpy as np

from gpclust.gp.expression import Call, Formula
from gpclust.gp.primitives import sum_of
from gpclust.methods.rules.sums.scoring import best_cuts, split_loss
from gpclust.methods.rules.sums.terms import Terms

_WEIGHT_DIGITS = (1, 2, 3, 4, 6)
# A grid with more points than this is too fine for new rows to land often on any one.
_MOST_GRID_POINTS = 2000


def _allowance(n_rows: int) -> float:
    """The loss that rounding may add: less than one wrong row in a thousand would."""
    return 0.2 + 0.001 * n_rows


def rounded_sum(
    terms: Terms, values: np.ndarray, weights: np.ndarray, classes: np.ndarray
) -> Formula:
    """The sum with the weight 1 on its largest term, and the fewest digits in the others."""
    sizes = abs(weights) * values.std(axis=1)
    order = [place for place in np.argsort(-sizes, kind="stable") if sizes[place] > 0]
    ratios = weights[order] / weights[order[0]]
    options = np.array([[float(f"{w:.{digits}g}") for w in ratios] for digits in _WEIGHT_DIGITS])
    losses = best_cuts((options[:, :, None] * values[order]).sum(axis=1), classes)[:, 0]
    chosen = options[np.argmax(losses <= losses[-1] + _allowance(len(classes)))].tolist()
    pairs = zip(chosen, order, strict=True)
    return sum_of([(math.copysign(1, w), _times(abs(w), terms[place])) for w, place in pairs])


def _times(weight: float, term: Formula) -> Formula:
    """The weight goes on the first factor, so that the product needs no brackets."""
    if weight == 1:
        return term
    if isinstance(term, Call):
        return Call(term.function, (_times(weight, term.arguments[0]), term.arguments[1]))
    return Call("mul", (weight, term)) if isinstance(term, str) else weight


def rounded_threshold(
    values: np.ndarray, classes: np.ndarray, cut: np.ndarray, taken: np.ndarray
) -> float:
    """A short number near the `cut` that `best_cuts` found in `values`.

    A spreadsheet calls numbers equal that differ in their last bits. So the threshold is clear of
    all the values `taken` in the table, and off any coarse decimal grid that they lie on.
    """
    loss, low, high = cut.tolist()
    middle, taken = low / 2 + high / 2, taken[np.isfinite(taken)]
    ordered = np.sort(values)
    spread = ordered[3 * len(values) // 4] / 2 - ordered[len(values) // 4] / 2
    reach, step = max(high / 4 - low / 4, 0.05 * spread), _grid_step(taken)
    coarsest = -math.ceil(math.log10(max(abs(middle), reach)))
    for decimals in range(coarsest, coarsest + 16):
        threshold = round(middle, decimals)
        if abs(threshold - middle) > reach:
            continue
        if step and abs(threshold / step - round(threshold / step)) < 0.01:
            threshold = float(f"{threshold + math.copysign(step / 2, middle - threshold):.15g}")
        is_clear = abs(taken - threshold).min() > min(1e-6 * abs(middle), 1e-3 * reach, reach)
        if is_clear and split_loss(values > threshold, classes) <= loss + _allowance(len(values)):
            return threshold + 0.0
    short = float(f"{middle:.13g}")
    return short if low < short < high else middle


def _grid_step(values: np.ndarray) -> float:
    """The largest power of ten, up to 1, of which all the values are multiples, or else 0."""
    for step in (10.0**-decimals for decimals in range(8)):
        if np.ptp(values) > _MOST_GRID_POINTS * step or abs(values).max() > 1e12 * step:
            break
        if np.ptp(values) > step / 2 and abs(values / step - np.round(values / step)).max() < 1e-3:
            return step
    return 0.0
