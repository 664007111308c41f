"""Tables without groups."""

from itertools import product

import numpy as np
import pandas as pd

SHAPES = [(60, 2), (60, 10), (60, 60), (200, 3), (200, 25), (600, 6), (1000, 60), (3000, 2)]


def one_factor(rng, n, d):
    loading = rng.uniform(0.4, 0.9)
    return loading * rng.normal(size=(n, 1)) + np.sqrt(1 - loading**2) * rng.normal(size=(n, d))


def with_categories(rng, n, d):
    frame = pd.DataFrame(rng.normal(size=(n, d))).add_prefix("x")
    return frame.assign(**{name: rng.choice(list("abc"), n) for name in frame.columns[::2]})


KINDS = {
    "normal": lambda rng, n, d: rng.normal(size=(n, d)),
    "uniform": lambda rng, n, d: rng.random((n, d)),
    "correlated": lambda rng, n, d: rng.normal(size=(n, d)) @ rng.normal(size=(d, d)),
    "log-normal": lambda rng, n, d: rng.lognormal(size=(n, d)),
    "correlated log-normal": lambda rng, n, d: np.exp(one_factor(rng, n, d)),
    "heavy-tailed": lambda rng, n, d: rng.standard_t(2, (n, d)),
    "jointly heavy-tailed": lambda rng, n, d: (
        one_factor(rng, n, d) / rng.chisquare(3, (n, 1)) ** 0.5
    ),
    "Likert": lambda rng, n, d: rng.integers(1, 6, (n, d)) * 1.0,
    "correlated Likert": lambda rng, n, d: np.rint(3.4 + 1.2 * one_factor(rng, n, d)).clip(1, 5),
    "categories": with_categories,
}


def structureless(seed, shapes=SHAPES):
    rng = np.random.default_rng(seed)
    for (n, d), (kind, make) in product(shapes, KINDS.items()):
        yield f"{kind} {n}x{d}", make(rng, n, d)
