"""The progress of a fit, for its bar and its callback."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from tqdm import tqdm

from gpclust.gp.formula import format_formula
from gpclust.gp.plugins.tree import Tree, trees_of
from gpclust.gp.primitives import Grammar
from gpclust.gp.search import Generation
from gpclust.methods.base import GPClusterer

_LAYOUT = "{unit} {n_fmt}/{total_fmt} |{bar}| {remaining} left{postfix}"
_SECONDS_BETWEEN_LOG_LINES = 10


class _Summary(NamedTuple):
    generation: int
    best_fitness: float
    mean_fitness: float
    n_clusters: int
    n_nodes: int
    seconds: float
    formulas: list[str]
    evaluations: int = 0


class Progress(_Summary):
    """What a callback is told: a generation's row of `history_`, and the best trees so far.

    Its properties cost nothing unless they are read, and are left out of a pickle.
    """

    _latest: Generation
    _terminals: tuple[str, ...]
    _sign: int
    _labels_of: Callable[..., np.ndarray]

    @classmethod
    def of(
        cls, latest: Generation, grammar: Grammar, sign: int, labels_of: Callable[..., np.ndarray]
    ) -> Self:
        generation, best, mean, n_nodes, seconds, evaluations, (n_clusters, *_) = latest.history[-1]
        formulas = [format_formula(tree) for tree in latest.champion.formulas(0, grammar.terminals)]
        fitness = sign * best, sign * mean
        self = cls(generation, *fitness, int(n_clusters), n_nodes, seconds, formulas, evaluations)
        self._latest, self._terminals = latest, grammar.terminals
        self._sign, self._labels_of = sign, labels_of
        return self

    @cached_property
    def labels(self) -> np.ndarray | None:
        """Each row's cluster by the best individual so far, or None while all have failed."""
        if self._latest.champion_scores[0] == -np.inf:
            return None
        return self._labels_of(*self._latest.champion.formulas(0, self._terminals)).copy()

    @cached_property
    def population(self) -> list[list[Tree]]:
        """This generation's individuals."""
        return trees_of(self._latest.population, self._terminals)

    @property
    def fitness(self) -> np.ndarray:
        """That of each of `population`, as `best_fitness` shows it."""
        return self._sign * self._latest.scores[:, 0]

    def __getstate__(self) -> None:
        return None


@contextmanager
def progress_bar(
    settings: GPClusterer, status: Callable[[Generation], str], first: Generation
) -> Iterator[Callable[[Generation], None]]:
    """Yield a function to call with each generation after `first`."""
    if not settings.verbose:
        yield lambda _: None
        return

    def done(latest: Generation) -> int:
        return latest.history[-1].evaluations if settings.max_evaluations else len(latest.history)

    with tqdm(
        total=settings.max_evaluations or settings.generations,
        unit="evaluation" if settings.max_evaluations else "generation",
        initial=done(first),
        postfix=status(first),
        bar_format=_LAYOUT,
        mininterval=0.1 if sys.stderr.isatty() else _SECONDS_BETWEEN_LOG_LINES,
    ) as bar:

        def show(latest: Generation) -> None:
            bar.set_postfix_str(status(latest), refresh=False)
            bar.update(done(latest) - bar.n)

        yield show
