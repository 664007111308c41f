"""A module for each figure, with `draw` and a `CAPTION`."""
