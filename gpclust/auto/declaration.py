"""What AdaptiveGPGC costs and can do, and its id."""

from gpclust.models.method import TRIVIAL_SEARCH, Cost, Method, Traits

_SEARCH = {"population_size": 64, "generations": 10, "n_trees": 1, "max_depth": 4}
TRAITS = Traits(
    Cost(
        2.2,
        rows=0.7,
        features=0.3,
        clusters=0.25,
        bytes_a_row=1e4,
        start_seconds=0.1,
        unfarmed_share=0.85,
        **_SEARCH,
    ),
    evolves=True,
    details=("stop_reason", "selected_features"),
    warm_up=TRIVIAL_SEARCH,
)

METHODS = {"gpgc-adaptive": Method("gpclust.auto.estimator.AdaptiveGPGC", traits=TRAITS)}
