"""Studies: every (dataset, method, seed) run of a config, done once and kept."""
