"""The kernels against the plain definition."""

import numpy as np
import pandas as pd
import pytest

from gpclust.auto.families.valleys.family import Valleys, merged_labels
from gpclust.auto.families.valleys.merging import Stop, merge
from gpclust.auto.families.valleys.problem import AdaptiveProblem, weighted_terminals
from gpclust.auto.neighbors import NeighborGraph
from gpclust.auto.words import WORDS
from gpclust.compilation.randomness import new_stream
from gpclust.geometry.components import link_components
from gpclust.gp.breeding import first_population
from gpclust.gp.formula import parse_formula
from gpclust.gp.primitives import Grammar
from gpclust.runtime.threads import Threads
from tests.auto.plain import Plain
from tests.samples import KINDS, awkward_data

STOPS = [Stop(4, 2, True), Stop(1, 2, True), Stop(1, 5, False), Stop(25, 3, False)]


def graph_of(X, step=1):
    ones = np.ones(len(X), int)
    return NeighborGraph(X, np.arange(X.shape[1])[::step], ones * 1.0, ones, 8, 4)


def merged_by(rows, formulas, stop):
    return merge(rows.graph, link_components(rows.links(formulas)), stop)


@pytest.mark.parametrize("min_size", [1, 12])
def test_one_run_of_merges_gives_every_count(min_size):
    rows, counts = graph_of(awkward_data("uniform", 4, 150)), range(1, 60)
    pieces = link_components(rows.links([0.0]))
    runs = (merged_by(rows, [0.0], Stop(min_size, count, False)) for count in counts)
    expected = {run.n_clusters: merged_labels(pieces, run.merges) for run in runs}
    np.testing.assert_array_equal(
        [*Valleys(0.0, min_size).propose(rows, counts)], [*expected.values()]
    )


@pytest.mark.parametrize("kind", ["uniform", "blobs"])
@pytest.mark.parametrize("seed", range(8))
def test_merging_and_the_objective_follow_their_definitions(kind, seed):
    X, stop = awkward_data(kind, seed, 120), STOPS[seed % len(STOPS)]
    row_graph, plain = graph_of(X), Plain(X, 8)
    links = row_graph.links([0.0])
    expected = plain.merge(link_components(links), *stop)
    merged = merged_by(row_graph, [0.0], stop)
    np.testing.assert_array_equal(
        merged_labels(link_components(links), merged.merges), pd.factorize(expected)[0]
    )
    assert merged.n_clusters == len({*expected})
    assert merged.objective == pytest.approx(plain.objective(expected), abs=1e-8)


@pytest.mark.parametrize("word", WORDS)
def test_each_word_means_what_it_says(word):
    X, formula = awkward_data("uniform", 2, 90), f"abssub(mul({word}, 1.37), I1F0)"
    links = graph_of(X).links([parse_formula(formula)])
    np.testing.assert_array_equal(links, Plain(X, 8).links(formula, 4))
    assert (links != graph_of(X).links([parse_formula("abssub(0, I1F0)")])).any()


@pytest.mark.parametrize("kind", KINDS)
def test_a_population_scores_as_each_of_its_formulas_does_alone(kind):
    X = awkward_data(kind, 1, 100)
    columns = np.arange(X.shape[1])[::2]
    row_graph, terminals = (
        graph_of(X, step=2),
        weighted_terminals(columns),
    )
    population = first_population(Grammar(terminals, 1, 4), 50, new_stream(0))
    with Threads(3) as threads:
        scores = AdaptiveProblem(row_graph, terminals, STOPS[0]).score(population, threads)
    for row, formulas in zip(scores, population.all_formulas(terminals), strict=True):
        merged = merged_by(row_graph, formulas, STOPS[0])
        assert (row[2], row[1]) == (merged.objective, merged.n_clusters)


@pytest.mark.parametrize("unit", [2.0**-300, 2.0**300])
def test_the_unit_of_length_changes_nothing(unit):
    X = awkward_data("blobs", 3, 150)
    first, second = (merged_by(s, [0.0], STOPS[0]) for s in (graph_of(X), graph_of(X * unit)))
    assert first.objective == second.objective > 0
    np.testing.assert_array_equal(first.merges, second.merges)
