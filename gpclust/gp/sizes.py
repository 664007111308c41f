"""How large programs are, for estimates. It loads no Numba, so planning a study can ask."""

from statistics import fmean

# A node, its copies while breeding, its slots in the hash table, its step and its register.
_BYTES_PER_NODE = 160


def tree_nodes(max_depth: int) -> float:
    """A generous mean for the trees of a first population, which is the most varied."""
    return fmean(2 * 2.12**depth for depth in range(1, max_depth))


def population_bytes(population_size: int, n_trees: int, max_depth: int) -> float:
    """The memory that a search's programs take at most."""
    return _BYTES_PER_NODE * population_size * n_trees * tree_nodes(max_depth)
