"""What each baseline costs and can do, and their ids."""

from functools import partial

from gpclust.models.method import Cost, Method, Traits

_compiled = partial(Traits, warm_up={})
_subspace = partial(_compiled, details=("cluster_features",))

KMEANS_TRAITS = _compiled(Cost(0.007, rows=1.4, features=0.7, clusters=1.05, start_seconds=0.004))
NAIVE_GRAPH_TRAITS = _compiled(
    Cost(0.013, rows=1.3, features=0.9, clusters=0.35, start_seconds=0.003)
)
OPTICS_TRAITS = _compiled(
    Cost(1.5, rows=1.35, features=0.15, bytes_a_row=1.2e5, start_seconds=0.09), details=("xi",)
)
HDBSCAN_TRAITS = Traits(Cost(0.27, rows=1.9, features=1.05, start_seconds=0.003))
MCL_TRAITS = _compiled(
    Cost(1.0, rows=1.9, features=0.6, clusters=0.25, bytes_a_row=1e5, start_seconds=0.01),
    details=("radius",),
)
MOCK_TRAITS = Traits(
    Cost(6.5, rows=1.15, features=0.15, bytes_a_row=2e4, start_seconds=1.3),
    warm_up={"max_clusters": 2, "generations": 1},
    cost_grows_with={
        "max_clusters": 50,
        "generations": 1000,
        "max_evaluations": 10_000,
        "n_controls": 3,
    },
)
PROCLUS_TRAITS = _subspace(
    Cost(0.11, features=0.8, clusters=1.4, start_seconds=0.025),
    cost_grows_with={"max_no_improvement": 50},
)
DOC_TRAITS = _subspace(
    Cost(2.1, features=0.6, clusters=-0.3, start_seconds=0.22),
    cost_grows_with={"max_trials": 10_000},
)

_given_k = partial(Method, k_parameter="n_clusters")
_seedless = partial(Method, deterministic=True)
_kmeans = partial(_given_k, "gpclust.baselines.kmeans.KMeans", traits=KMEANS_TRAITS)
_graph = partial(_seedless, "gpclust.baselines.naive_graph.NaiveGraph", traits=NAIVE_GRAPH_TRAITS)
_optics = partial(
    _seedless, "gpclust.baselines.optics.OPTICS", tuned_on_labels=True, traits=OPTICS_TRAITS
)

METHODS = {
    "kmeans": _kmeans({"init": "random"}),
    "kmeans++": _kmeans({"init": "k-means++"}),
    "ng-2nn": _graph({"n_neighbors": 2}),
    "ng-3nn": _graph({"n_neighbors": 3}),
    "optics": _optics(),
    "optics-elki": _optics({"extraction": "elki"}),
    "hdbscan": _seedless("gpclust.baselines.hdbscan.HDBSCAN", traits=HDBSCAN_TRAITS),
    "mcl": _seedless("gpclust.baselines.mcl.MCL", traits=MCL_TRAITS),
    "mock": Method("gpclust.baselines.mock.MOCK", traits=MOCK_TRAITS),
    "proclus": _given_k("gpclust.baselines.proclus.PROCLUS", traits=PROCLUS_TRAITS),
    "doc": Method("gpclust.baselines.doc.DOC", traits=DOC_TRAITS),
}
