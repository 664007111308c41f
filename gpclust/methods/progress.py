"""The progress bar of a fit."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

from gpclust.gp.search import Generation

_LAYOUT = "generation {n_fmt}/{total_fmt} |{bar}| {remaining} left{postfix}"
_SECONDS_BETWEEN_LOG_LINES = 10


@contextmanager
def progress_bar(
    verbose: int, generations: int, status: Callable[[Generation], str], first: Generation
) -> Iterator[Callable[[Generation], None]]:
    """Yield a function to call with each generation after `first`."""
    if not verbose:
        yield lambda _: None
        return
    with tqdm(
        total=generations,
        initial=len(first.history),
        postfix=status(first),
        bar_format=_LAYOUT,
        mininterval=0.1 if sys.stderr.isatty() else _SECONDS_BETWEEN_LOG_LINES,
    ) as bar:

        def show(latest: Generation) -> None:
            bar.set_postfix_str(status(latest), refresh=False)
            bar.update()

        yield show
