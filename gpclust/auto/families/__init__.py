"""The kinds of clusterer that propose partitions. `base` has what they share."""
