"""The default method, AdaptiveGPGC. Start at `pipeline`, which calls the stages in order."""
