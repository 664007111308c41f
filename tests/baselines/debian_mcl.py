"""van Dongen's `mcl` program on the paper's graph: the oracle for our MCL, and its yardstick."""

import subprocess

import numpy as np
from scipy.spatial.distance import pdist, squareform


def write_graph(X, folder):
    """Write the graph of scaled rows in mcl's binary format, and return the file."""
    distances = squareform(pdist(X))
    np.fill_diagonal(distances, np.inf)
    first, second = np.nonzero(distances <= distances.min(axis=1).max())
    weights = np.maximum(1 - distances[first, second], 0.001)
    text = "".join(map("{} {} {:.9f}\n".format, first.tolist(), second.tolist(), weights.tolist()))
    graph = folder / "graph.mcx"
    command = ["mcxload", "-123", "-", "--write-binary", "-o", graph]
    subprocess.run(command, input=text, text=True, check=True, capture_output=True)
    return graph


def run_mcl(graph, inflation=2.0):
    """The labels that mcl gives with its default settings, on one thread."""
    command = ["mcl", graph, "-I", str(inflation), "-o", "-"]
    output = subprocess.run(command, text=True, check=True, capture_output=True).stdout
    # After "begin", each cluster is its number, its nodes and a "$".
    clusters = [[*map(int, c.split()[1:])] for c in output.split("begin")[1].split("$")[:-1]]
    labels = np.full(sum(map(len, clusters)), -1)
    for label, nodes in enumerate(clusters):
        labels[nodes] = label
    return labels
