"""What GPGC costs and can do, and its ids."""

from functools import partial

from gpclust.models.method import TRIVIAL_SEARCH, Cost, Method, Traits

TRAITS = Traits(
    Cost(4.0, rows=1.33, features=0.14, bytes_a_row=1e4, least_share=0.15, start_seconds=0.35),
    evolves=True,
    details=("stop_reason",),
    warm_up=TRIVIAL_SEARCH,
    # Crossing only one pair of trees leaves individuals more to share.
    cost_changes=(
        ("crossover", "random-index", {"seconds": 2.3}),
        ("crossover", "same-index", {"seconds": 1.7}),
        ("objective", "subspace", {"seconds": 60.0, "rows": 1.0, "features": 0.6}),
    ),
)
_gpgc = partial(Method, "gpclust.methods.gpgc.GPGC", traits=TRAITS)

# Defaults are spelt out where a sweep passes through them, so that it shares those runs.
METHODS = {
    "gpgc-st": _gpgc({"n_trees": 1, "max_depth": 7}),
    "gpgc-ric": _gpgc({"n_trees": 7, "max_depth": 5, "crossover": "random-index"}),
    "gpgc-sic": _gpgc({"n_trees": 7, "max_depth": 5, "crossover": "same-index"}),
    "gpgc-aic": _gpgc({"n_trees": 7, "max_depth": 5, "crossover": "all-index"}),
    "gpgc-subspace": _gpgc({"objective": "subspace", "n_candidates": 40}),
}
