"""The methods that the papers compare against, as scikit-learn clusterers."""

from typing import TYPE_CHECKING

from gpclust.runtime.lazy import lazy_names

if TYPE_CHECKING:
    from gpclust.baselines.doc.estimator import DOC as DOC
    from gpclust.baselines.hdbscan import HDBSCAN as HDBSCAN
    from gpclust.baselines.kmeans import KMeans as KMeans
    from gpclust.baselines.mcl.estimator import MCL as MCL
    from gpclust.baselines.mock.estimator import MOCK as MOCK
    from gpclust.baselines.naive_graph import NaiveGraph as NaiveGraph
    from gpclust.baselines.optics import OPTICS as OPTICS
    from gpclust.baselines.proclus.estimator import PROCLUS as PROCLUS

_HOMES = {
    "DOC": "baselines.doc.estimator",
    "HDBSCAN": "baselines.hdbscan",
    "KMeans": "baselines.kmeans",
    "MCL": "baselines.mcl.estimator",
    "MOCK": "baselines.mock.estimator",
    "NaiveGraph": "baselines.naive_graph",
    "OPTICS": "baselines.optics",
    "PROCLUS": "baselines.proclus.estimator",
}
__all__ = [*_HOMES]
__getattr__ = lazy_names(__name__, _HOMES)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
