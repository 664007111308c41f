"""Clustering with genetic programming."""

import sys
from typing import TYPE_CHECKING

from gpclust.formats.earlier.old_modules import OldModules
from gpclust.runtime.errors import InputError
from gpclust.runtime.lazy import lazy_names

if TYPE_CHECKING:  # for editors
    from gpclust.auto.estimator import AdaptiveGPGC as AdaptiveGPGC
    from gpclust.explain.comparison.tables import compare as compare
    from gpclust.formats.loading import load as load
    from gpclust.methods.formula.estimator import FormulaClusterer as FormulaClusterer
    from gpclust.methods.gpgc.estimator import GPGC as GPGC
    from gpclust.methods.gpgc.pair_clusterer import PairClusterer as PairClusterer
    from gpclust.methods.gpkmeans.estimator import GPKMeans as GPKMeans
    from gpclust.methods.rules.estimator import ClusterRules as ClusterRules
    from gpclust.study.loading import load_run as load_run

__version__ = "0.3.0"

# Model files name a built-in estimator by its key here.
_HOMES = {
    "AdaptiveGPGC": "auto.estimator",
    "ClusterRules": "methods.rules.estimator",
    "FormulaClusterer": "methods.formula.estimator",
    "GPGC": "methods.gpgc.estimator",
    "GPKMeans": "methods.gpkmeans.estimator",
    "PairClusterer": "methods.gpgc.pair_clusterer",
    "compare": "explain.comparison.tables",
    "load": "formats.loading",
    "load_run": "study.loading",
}
__all__ = ["InputError", *_HOMES]
__getattr__ = lazy_names(__name__, _HOMES)
sys.meta_path.append(OldModules())


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
