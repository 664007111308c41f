"""The seconds of a default AdaptiveGPGC fit beside GPGC-AIC's, on one thread, tables included.

python -m benchmarks.adaptive_speed
"""

from collections.abc import Iterator

import numpy as np
from sklearn.datasets import load_iris, make_moons

from benchmarks.common import ellipsoids, load, timed, warm_up
from gpclust import GPGC, AdaptiveGPGC

_PAPER = ("10d20cGaussian", "10d100c", "50d10c", "100d40c", "1000d20c")


def cases() -> Iterator[tuple[str, np.ndarray]]:
    yield "iris", load_iris().data
    yield "moons", make_moons(8000, noise=0.05, random_state=0)[0]
    yield from ((name, load(name)[0]) for name in _PAPER)
    X = load("10d10cGaussian")[0]
    yield "10d10cGaussian+30", np.hstack([X, np.random.default_rng(0).random((len(X), 30))])
    yield "ellipsoids", ellipsoids(20_000)


def main() -> None:
    warm_up()
    AdaptiveGPGC(generations=1).fit(np.eye(40))
    print(f"{'data':<18}{'rows':>7}{'columns':>8}{'adaptive':>10}{'gpgc-aic':>10}{'ratio':>7}")
    for name, X in cases():
        ours, theirs = (timed(kind(random_state=0).fit, X)[1] for kind in (AdaptiveGPGC, GPGC))
        print(f"{name:<18}{len(X):>7}{X.shape[1]:>8}{ours:10.2f}{theirs:10.2f}{ours / theirs:7.2f}")


if __name__ == "__main__":
    main()
