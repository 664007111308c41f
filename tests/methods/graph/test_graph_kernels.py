"""The fast kernels against the plain equations."""

import numpy as np
import pytest

from gpclust.geometry.components import link_components
from gpclust.geometry.tables import build_tables, default_candidates
from gpclust.gp.formula import format_formula, parse_formula
from gpclust.gp.population import Population
from gpclust.gp.primitives import Grammar
from gpclust.methods.gpgc.problem import GraphProblem
from gpclust.methods.graph.choices import choose_candidates, pair_inputs
from gpclust.methods.graph.links import best_ranks, choose_links, summed
from gpclust.models.terminals import pair_terminals
from gpclust.runtime.threads import Threads
from tests.gp.programs import bred_population
from tests.reference import Reference
from tests.samples import KINDS, awkward_data

OVERFLOW = "mul(div(1.0, 1e-300), div(I1F0, 1e-300))"
NAN = f"sub({OVERFLOW}, {OVERFLOW})"
EDGE_CASES = [
    "0.5",
    "I0F0",
    "div(I0F0, I1F0)",
    "div(I1F0, sub(I0F0, I1F0))",
    "div(sub(I1F0, I1F0), sub(I1F0, I1F0))",
    OVERFLOW,
    f"sub(0.0, {OVERFLOW})",
    NAN,
    *(f"{name}({a}, {b})" for name in ("max", "min") for a, b in ((NAN, "I1F0"), ("I1F0", NAN))),
    f"ifpos({NAN}, I1F0, sub(0.0, I1F0))",
    f"div(I1F0, {NAN})",
]


def problem_for(X, dtype):
    n_candidates = min(default_candidates(len(X)), len(X) - 1)
    return GraphProblem(X, build_tables(X), n_candidates, 10, dtype)


def assert_scores_match_reference(X, population, terminals):
    reference = Reference(X)
    scores = problem_for(X, np.float64).score(population, Threads(1))
    for formulas, row in zip(population.all_formulas(terminals), scores, strict=True):
        with np.errstate(invalid="ignore"):
            labels = reference.cluster(map(format_formula, formulas))
        quality = reference.quality(labels)
        np.testing.assert_allclose(row, [quality.fitness, labels.max() + 1, *quality[:3]], 1e-12)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("seed", "n_trees", "depth"), [(0, 1, 7), (1, 7, 5), (2, 10, 3)])
def test_random_individuals_score_as_in_the_reference(kind, seed, n_trees, depth):
    X = awkward_data(kind, seed)
    grammar = Grammar(pair_terminals(range(X.shape[1])), n_trees, depth)
    assert_scores_match_reference(X, bred_population(grammar, 37, seed), grammar.terminals)


@pytest.mark.parametrize("n_rows", [2, 3, 5, 16, 17, 90])
@pytest.mark.parametrize("kind", ["grid", "duplicates"])
def test_ties_zero_divisors_infinities_and_nan_score_as_in_the_reference(kind, n_rows):
    X = awkward_data(kind, 3, n_rows)
    terminals = pair_terminals(range(X.shape[1]))
    population = Population.of([[parse_formula(text)] for text in EDGE_CASES], terminals)
    assert_scores_match_reference(X, population, terminals)


@pytest.mark.parametrize(
    ("n_candidates", "n_trees"), [(1, 3), (3, 1), (14, 7), (14, 8), (17, 6), (47, 16), (300, 3)]
)
def test_any_number_of_candidates_and_trees_gives_the_plain_choice(n_candidates, n_trees):
    rng = np.random.default_rng(n_candidates)
    X, candidates = awkward_data("grid", 1, 70), rng.integers(70, size=(70, n_candidates))
    pairs = rng.random((2, 70, n_candidates))
    values = {"p": pairs[0], "q": pairs[1]}
    for column in range(X.shape[1]):
        values |= {f"I0F{column}": X[:, column, None], f"I1F{column}": X[candidates, column]}
    grammar = Grammar((*pair_terminals(range(X.shape[1])), "p", "q"), n_trees, 5)
    population = bred_population(grammar, 100, 0)
    inputs = pair_inputs(X, pairs, candidates, np.float64)
    with Threads(3) as threads:
        choices, _ = choose_candidates(inputs, population, threads)
    for individual, formulas in enumerate(population.all_formulas(grammar.terminals)):
        similarity = np.broadcast_to(summed(formulas, values.get), candidates.shape)
        np.testing.assert_array_equal(choices[:, individual].ravel()[:70], best_ranks(similarity))


@pytest.mark.parametrize("seed", range(2))
def test_narrower_ranges_for_the_blocks_without_a_zero_change_no_choice(seed, monkeypatch):
    monkeypatch.setattr("gpclust.methods.graph.choices._PAIRS_FOR_A_SCHEDULE", 1)
    rng = np.random.default_rng(seed)
    X, candidates = rng.random((250, 2)), rng.integers(250, size=(250, 3))
    X -= X.min(axis=0)
    values = {f"I0F{column}": X[:, column, None] for column in range(2)}
    values |= {f"I1F{column}": X[candidates, column] for column in range(2)}
    grammar = Grammar(pair_terminals(range(2)), 3, 4)
    population = bred_population(grammar, 60, seed)
    inputs = pair_inputs(X, np.empty((0, 250, 3)), candidates, np.float64)
    assert set(inputs.groups) == {0, 1} and inputs.ranges[1, :, 0].min() > 0
    with Threads(2) as threads:
        choices, _ = choose_candidates(inputs, population, threads)
    for individual, formulas in enumerate(population.all_formulas(grammar.terminals)):
        similarity = np.broadcast_to(summed(formulas, values.get), candidates.shape)
        np.testing.assert_array_equal(choices[:, individual].ravel()[:250], best_ranks(similarity))


def test_float32_nearly_always_gives_the_float64_partition():
    X = awkward_data("blobs", 1, 200)
    grammar = Grammar(pair_terminals(range(X.shape[1])), 7, 5)
    population = bred_population(grammar, 200, 0)
    single, double = (problem_for(X, t).score(population, Threads(1)) for t in (np.float32, float))
    assert (single == double).all(axis=1).mean() > 0.9


def test_scores_do_not_depend_on_the_batch_or_the_threads():
    X = awkward_data("uniform", 2)
    grammar = Grammar(pair_terminals(range(X.shape[1])), 7, 5)
    population, problem = bred_population(grammar, 90, 0), problem_for(X, np.float32)
    whole = problem_for(X, np.float32).score(population, Threads(1))
    with Threads(4) as threads:
        for positions, part in population.split(7):
            np.testing.assert_array_equal(problem.score(part, threads), whole[positions])
    # By now the problem knows every one of these choices.
    np.testing.assert_array_equal(problem.score(population, Threads(1)), whole)


def test_a_partition_scores_the_same_bits_however_it_is_labelled():
    X = awkward_data("blobs", 0, 250)
    problem, formulas = problem_for(X, np.float64), [parse_formula("I1F0")]
    labels = link_components(choose_links(formulas, X, X, problem.candidates().indices))
    population = Population.of([formulas], pair_terminals(range(X.shape[1])))
    assert problem.fitness(labels.max() - labels) == problem.score(population, Threads(1))[0, 0]
