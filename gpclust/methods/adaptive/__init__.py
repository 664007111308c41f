"""AdaptiveGPGC: evolved links make small pieces, which are merged up to the density valleys."""

from gpclust.runtime.lazy import lazy_names

__all__ = ["AdaptiveGPGC"]
__getattr__ = lazy_names(__name__, {"AdaptiveGPGC": "auto.estimator"})
