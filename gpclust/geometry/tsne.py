"""t-SNE (van der Maaten and Hinton, 2008) of a sample of rows.

On a thousand rows or two, vectors go through every pair in a fifth of the time that scikit-learn's
approximation takes.
"""

import numpy as np
from scipy.special import entr, softmax

from gpclust.compilation.jit import kernel
from gpclust.compilation.simd import LANES, load, splat
from gpclust.compilation.simd_math import lane_sum
from gpclust.geometry.neighbors import nearest_neighbors

# Each phase's steps, its factor on the attraction, and its momentum.
_PHASES = ((100, 12.0, 0.5), (150, 1.0, 0.8))
_FIRST_SPREAD = 1e-4
# The points that fill up the last vector lie so far off that they exert no force.
_FAR = 1e10
_HALVINGS = 20


def tsne(rows: np.ndarray, start: np.ndarray, perplexity: float) -> np.ndarray:
    """Distinct `rows` in two dimensions, from a layout to `start` with."""
    n_rows = len(rows)
    points = np.full((2, n_rows + -n_rows % LANES), _FAR, np.float32)
    points[:, :n_rows] = start.T * (_FIRST_SPREAD / start[:, 0].std())
    affinities = np.zeros((n_rows, points.shape[1]), np.float32)
    indices, distances = nearest_neighbors(rows, min(int(3 * perplexity) + 1, n_rows - 1))
    np.put_along_axis(affinities, indices, _shares(distances**2, perplexity) / (2 * n_rows), axis=1)
    affinities[:, :n_rows] += affinities[:, :n_rows].T
    forces, rate = np.empty((5, n_rows)), max(n_rows / 48, 50)
    for n_steps, exaggeration, momentum in _PHASES:
        step, gains = np.zeros((2, n_rows)), np.ones((2, n_rows))
        for _ in range(n_steps):
            _sum_forces(points, affinities, forces)
            gradient = 4 * (exaggeration * forces[:2] - forces[2:4] / (forces[4].sum() - n_rows))
            gains = np.where(step * gradient < 0, gains + 0.2, gains * 0.8).clip(0.01)
            step = momentum * step - rate * gains * gradient
            points[:, :n_rows] += step
    return points[:, :n_rows].T


def _shares(squares: np.ndarray, perplexity: float) -> np.ndarray:
    """Each row's neighbours under a Gaussian, whose width is found by halving its range."""
    squares = squares - squares[:, :1]
    squares /= squares[:, -1:].clip(1e-300)
    log_sharpness = np.zeros((len(squares), 1))
    for halving in range(_HALVINGS):
        shares = softmax(-squares * np.exp(log_sharpness), axis=1)
        excess = entr(shares).sum(axis=1, keepdims=True) - np.log(perplexity)
        log_sharpness += np.sign(excess) * 32 / 2**halving
    return shares


@kernel
def _sum_forces(points: np.ndarray, affinities: np.ndarray, forces: np.ndarray) -> None:
    """For each point: its attraction and its repulsion in x and y, and its closeness to all."""
    width = points.shape[1]
    for row in range(len(affinities)):
        pull_x = pull_y = push_x = push_y = total = splat(np.float32(0), LANES)
        for first in range(0, width, LANES):
            x = points[0, row] - load(points, first, LANES)
            y = points[1, row] - load(points, width + first, LANES)
            closeness = 1 / (1 + x * x + y * y)
            pull, x, y = load(affinities, row * width + first, LANES), closeness * x, closeness * y
            pull_x, pull_y = pull_x + pull * x, pull_y + pull * y
            push_x, push_y = push_x + closeness * x, push_y + closeness * y
            total = total + closeness
        forces[0, row], forces[1, row] = lane_sum(pull_x), lane_sum(pull_y)
        forces[2, row], forces[3, row] = lane_sum(push_x), lane_sum(push_y)
        forces[4, row] = lane_sum(total)
