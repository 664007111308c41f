"""AdaptiveGPGC: evolved links make small pieces, which are merged up to the density valleys."""

from gpclust.methods.adaptive.estimator import AdaptiveGPGC

__all__ = ["AdaptiveGPGC"]
