"""The default method, AdaptiveGPGC."""
