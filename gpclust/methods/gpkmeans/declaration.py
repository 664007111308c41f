"""What GPKMeans costs and can do, and its ids."""

from functools import partial

from gpclust.models.method import TRIVIAL_SEARCH, Cost, Method, Traits

TRAITS = Traits(
    Cost(
        16.0,
        rows=1.15,
        features=0.25,
        clusters=0.55,
        bytes_a_row=4e4,
        max_depth=8,
        start_seconds=1.7,
    ),
    evolves=True,
    details=("stop_reason",),
    warm_up=TRIVIAL_SEARCH,
    cost_changes=(
        ("objective", "intra", {"features": 0.3, "start_seconds": 2.0}),
        # More of its children were met before, and are not scored again.
        ("representation", "vector", {"seconds": 7.0, "start_seconds": 1.1}),
    ),
)
_gpkm = partial(
    Method, "gpclust.methods.gpkmeans.GPKMeans", k_parameter="n_clusters", traits=TRAITS
)

METHODS = {
    "gpkm-mt-conn": _gpkm({"representation": "multi-tree", "objective": "connectedness"}),
    "gpkm-mt-intra": _gpkm({"representation": "multi-tree", "objective": "intra"}),
    "gpkm-vec-conn": _gpkm({"representation": "vector", "objective": "connectedness"}),
    "gpkm-vec-intra": _gpkm({"representation": "vector", "objective": "intra"}),
}
