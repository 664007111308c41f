"""Noting the best individual's labels as a search goes. They are scored later, outside the fit."""

from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gpclust.methods.progress import Progress


class Tracker:
    """A callback, which passes each generation on to the user's own."""

    def __init__(self, callback: Callable[["Progress"], object] | None) -> None:
        self.callback = callback
        self._changes: list[Progress] = []

    def __call__(self, progress: "Progress") -> object:
        if not self._changes or self._changes[-1].formulas != progress.formulas:
            self._changes.append(progress)
        return self.callback(progress) if self.callback else None

    def best_labels(self) -> list[tuple[int, list[int] | None]]:
        """Each generation in which they changed. Working them out is no part of the fit's time."""
        found: list[tuple[int, list[int] | None]] = []
        for progress in self._changes:
            labels = None if progress.labels is None else progress.labels.tolist()
            if not found or found[-1][1] != labels:
                found.append((progress.generation, labels))
        return found
