"""Running an estimator's search: its seed, checkpoints, time limit and progress bar."""

import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_random_state

from gpclust.execution.problem import Problem
from gpclust.execution.scoring import open_scorer
from gpclust.formats.checkpoints import Checkpoint
from gpclust.formats.plugins import SEARCH_CODE
from gpclust.gp.breeding import Breeding
from gpclust.gp.expression import Formula
from gpclust.gp.plugins.initial import as_texts
from gpclust.gp.primitive import Primitive
from gpclust.gp.primitives import Grammar
from gpclust.gp.search import Generation, Search
from gpclust.methods.base import GPClusterer
from gpclust.methods.progress import Progress, progress_bar
from gpclust.runtime.budgets import reason_to_end
from gpclust.runtime.callables import callable_digest

# Parameters that may change between a checkpoint and its resumption. The seed is checked apart.
_FREE_ON_RESUMING = {
    *("generations", "random_state", "verbose", "n_jobs", "client", "callback"),
    *("time_limit", "checkpoint", "checkpoint_interval", "max_evaluations"),
}


class Evolution:
    """One search, by the search parameters of `estimator`. `run` sets `last` and `stop_reason`."""

    def __init__(self, estimator: GPClusterer, data_digest: str, started: float) -> None:
        self._settings, self._deadline = estimator, started + (estimator.time_limit or np.inf)
        self._checkpoint = _checkpoint(estimator, data_digest)
        exists = self._checkpoint and self._checkpoint.path.exists()
        self._resumed = self._checkpoint if exists else None
        if self._resumed and not isinstance(estimator.random_state, Integral):
            self.seed = self._resumed.seed()
        else:
            self.seed = draw_seed(estimator.random_state)

    def run(
        self,
        problem: Problem,
        grammar: Grammar,
        breeding: Breeding,
        status: Callable[[Generation], str],
        labels_of: Callable[[list[Formula]], np.ndarray],
        sign: int = 1,
    ) -> None:
        """`labels_of` gives an individual's partition, if the callback asks for it.

        `sign` turns a fitness, of which more is better, into the objective that users see.
        """
        self._sign = sign
        self._labels_of = lru_cache(1)(lambda *trees: labels_of([*trees]))
        with open_scorer(problem, self._settings.n_jobs, self._settings.client) as scorer:
            self._search = Search(grammar, breeding, self.seed, scorer)
            if self._resumed:
                self.last = self._resumed.read(self._search, self._settings.generations)
            else:
                self.last = self._search.advance(None)
            try:
                self.stop_reason = self._continue(status)
            except KeyboardInterrupt:
                self.stop_reason = "interrupted"
            except Exception:
                if self._checkpoint:
                    with suppress(OSError):  # The first error is the one to show.
                        self._checkpoint.write(self._search, self.last)
                raise

    def history(self) -> pd.DataFrame:
        frame = pd.DataFrame(self.last.history)
        frame.insert(3, "n_clusters", [int(measures[0]) for measures in frame.pop("measures")])
        frame[["best_fitness", "mean_fitness"]] *= self._sign
        return frame

    def finish(self) -> None:
        """Once the model is whole: keep a checkpoint if the search is not, and pass on Ctrl-C."""
        if self._checkpoint and self.stop_reason == self._natural_end():
            self._checkpoint.path.unlink(missing_ok=True)
        elif self._checkpoint:
            self._checkpoint.write(self._search, self.last)
        if self.stop_reason == "interrupted":
            raise KeyboardInterrupt
        spent, budget = self.last.history[-1].evaluations, self._settings.max_evaluations
        if budget and self.stop_reason == "generations":
            warnings.warn(
                f"The search ran out of generations after {spent:,} of its {budget:,} evaluations. "
                "With generations=None it spends them all.",
                stacklevel=3,
            )

    def _natural_end(self) -> str | None:
        """Why the search is over, if nothing is left to resume."""
        spent = [record.evaluations for record in self.last.history]
        return reason_to_end(spent, self._settings.generations, self._settings.max_evaluations)

    def _continue(self, status: Callable[[Generation], str]) -> str:
        settings, saved = self._settings, time.monotonic()
        with progress_bar(settings, status, self.last) as show:
            is_stopped = not self._resumed and self._call_back()
            while not (end := self._natural_end()):
                if is_stopped:
                    return "callback"
                if time.monotonic() >= self._deadline:
                    return "time_limit"
                if self._checkpoint and time.monotonic() - saved >= settings.checkpoint_interval:
                    self._checkpoint.write(self._search, self.last)
                    saved = time.monotonic()
                self.last = self._search.advance(self.last)
                show(self.last)
                is_stopped = self._call_back()
        return end

    def _call_back(self) -> bool:
        """Only True stops, so that a lambda may pass on whatever its logging returns."""
        if (callback := self._settings.callback) is None:
            return False
        answer = callback(Progress.of(self.last, self._search.grammar, self._sign, self._labels_of))
        return isinstance(answer, bool | np.bool_) and bool(answer)


def draw_seed(random_state: int | np.random.RandomState | None) -> int:
    """A whole number is its own seed. Otherwise one is drawn, by scikit-learn's rules."""
    if isinstance(random_state, Integral):
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31 - 1))


def breeding_of(
    estimator: GPClusterer, grammar: Grammar, crossover: str | Callable[..., Any]
) -> Breeding:
    return Breeding(
        int(estimator.population_size),
        int(estimator.tournament_size),
        int(min(estimator.n_elites, estimator.population_size - 1)),  # There is always a child.
        float(estimator.mutation_rate),
        crossover,
        estimator.mutation,
        estimator.selection,
        init=estimator._initial(grammar),
        is_random=estimator.search == "random",
        max_evaluations=estimator.max_evaluations and int(estimator.max_evaluations),
    )


def _checkpoint(estimator: GPClusterer, data_digest: str) -> Checkpoint | None:
    if estimator.checkpoint is None:
        return None
    settings: dict[str, object] = {"estimator": type(estimator).__name__, "data": data_digest}
    for name, value in estimator.get_params(deep=False).items():
        if name not in _FREE_ON_RESUMING:
            settings[name] = _plain(value, name in ("functions", *SEARCH_CODE))
    settings["init"] = as_texts(estimator.init)
    if own_methods := estimator._own_methods():
        settings["methods' code"] = callable_digest(own_methods)[0]
    return Checkpoint(Path(estimator.checkpoint), settings)


def _plain(value: object, is_code: bool) -> object:
    """JSON data that tells a parameter's values apart. A subclass may take any kind."""
    if isinstance(value, list | tuple | np.ndarray):
        return [_plain(item, is_code) for item in value]
    if value is None or isinstance(value, str | int | float | np.generic):
        return np.asarray(value).tolist()
    if isinstance(value, Primitive):
        return f"{value.name}/{value.arity} {callable_digest(value.function)[0]}"
    if is_code:
        return callable_digest(value)[0]
    return getattr(value, "__qualname__", None) or repr(value)
