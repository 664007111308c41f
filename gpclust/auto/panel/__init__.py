"""Other families of clusterer, whose agreement chooses the view and the number of clusters."""
