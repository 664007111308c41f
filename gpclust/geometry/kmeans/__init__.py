"""k-means: the compiled rounds that GPKMeans and the default share, and whole runs of them."""
