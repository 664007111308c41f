"""Connected components of graphs in which each row names the rows that it links to."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components


def link_components(links: np.ndarray) -> np.ndarray:
    """Labels from 0, in order of first row, where row i links to `links[i]`: one row or several."""
    n_rows = len(links)
    starts = np.arange(n_rows + 1) * (links.size // n_rows)
    graph = csr_array((np.ones(links.size), links.flatten(), starts), shape=(n_rows, n_rows))
    return connected_components(graph, directed=False)[1].astype(np.intp)
