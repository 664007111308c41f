from collections import Counter

import numpy as np
import pytest

from gpclust.compilation.randomness import new_stream
from gpclust.gp.breeding import CROSSOVERS, Breeding, first_population, next_population
from gpclust.gp.formula import Call, parse_formula, terminals_in, walk
from gpclust.gp.population import Population
from gpclust.gp.primitives import ARITHMETIC, Grammar
from tests.gp.programs import bred_population, depth

GRAMMAR = Grammar(("a", "b", "c"), n_trees=4, max_depth=5)


def breed(individuals, grammar, crossover="all-index", mutation_rate=0.0, tournament_size=1):
    parents = Population.of(individuals, grammar.terminals)
    breeding = Breeding(len(parents), tournament_size, 0, mutation_rate, crossover)
    children = next_population(parents, np.arange(len(parents)), grammar, breeding, new_stream(1))
    return children.all_formulas(grammar.terminals)


def marked_parents(n_trees, template):
    """Parents whose every leaf names its individual and tree."""
    names = [[f"p{parent}t{tree}" for tree in range(n_trees)] for parent in range(400)]
    parents = [[parse_formula(template.replace("@", name)) for name in row] for row in names]
    return parents, tuple(name for row in names for name in row)


def test_first_population_is_ramped_half_and_half():
    individuals = first_population(GRAMMAR, 3000, new_stream(0)).all_formulas(GRAMMAR.terminals)
    trees = [tree for trees in individuals for tree in trees]
    depths = Counter(map(depth, trees))
    assert set(depths) == {1, 2, 3, 4, 5}
    # Only grow gives a lone leaf, for 2 of its 11 kinds.
    assert depths[1] / len(trees) == pytest.approx(1 / 11, abs=0.01)
    nodes = [node for tree in trees for node in walk(tree)]
    constants = [node for node in nodes if isinstance(node, float)]
    assert len(constants) / sum(isinstance(n, str) for n in nodes) == pytest.approx(1, abs=0.03)
    assert np.quantile(constants, [0, 0.5, 1]) == pytest.approx([0, 0.5, 1], abs=0.01)
    functions = Counter(node.function for node in nodes if isinstance(node, Call))
    assert set(functions) == set(ARITHMETIC)
    assert min(functions.values()) > 0.93 * max(functions.values())


@pytest.mark.parametrize("crossover", CROSSOVERS)
@pytest.mark.parametrize("size", [1, 2, 51])
def test_generations_keep_their_size_depth_and_elites(crossover, size):
    rng = np.random.default_rng(size)
    n_elites = min(3, size - 1)
    breeding = Breeding(size, 2, n_elites, 0.3, crossover)
    population = first_population(GRAMMAR, size, new_stream(size))
    for generation in range(15):
        fitness, parents = rng.random(size), population.all_formulas(GRAMMAR.terminals)
        population = next_population(population, fitness, GRAMMAR, breeding, new_stream(generation))
        children = population.all_formulas(GRAMMAR.terminals)
        assert len(children) == size
        assert children[:n_elites] == [parents[i] for i in np.argsort(-fitness)[:n_elites]]
        assert max(depth(tree) for trees in children for tree in trees) <= GRAMMAR.max_depth
        sizes = [sum(len(list(walk(tree))) for tree in trees) for trees in children]
        assert [population.size(i) for i in range(size)] == sizes


@pytest.mark.parametrize(
    ("crossover", "most_crossed", "keeps_index"),
    [("all-index", 4, True), ("same-index", 1, True), ("random-index", 1, False)],
)
def test_each_crossover_touches_the_trees_it_should(crossover, most_crossed, keeps_index):
    parents, terminals = marked_parents(4, "add(mul(@, @), sub(@, @))")
    children = breed(parents, Grammar(terminals, 4, 9), crossover)
    assert max(sum(len(terminals_in(t)) > 1 for t in trees) for trees in children) == most_crossed
    assert keeps_index == all(
        name.endswith(f"t{index}")
        for trees in children
        for index, tree in enumerate(trees)
        for name in terminals_in(tree)
    )


@pytest.mark.parametrize(("crossover", "conserves"), [("all-index", True), ("same-index", False)])
def test_all_index_crosses_a_pair_of_trees_only_if_both_children_fit(crossover, conserves):
    parents, terminals = marked_parents(2, "add(mul(@, @), sub(@, @))")
    children = breed(parents, Grammar(terminals, 2, 3), crossover)
    sizes = np.array([sum(len(list(walk(tree))) for tree in trees) for trees in children])
    assert (sizes[::2] + sizes[1::2] == 28).all() == conserves


def test_nine_in_ten_points_are_calls():
    children = breed([[parse_formula("add(a, a)")]] * 20_000, GRAMMAR._replace(n_trees=1))
    # A lone leaf comes of picking the call in one parent and a leaf in the other.
    assert np.mean([tree == "a" for (tree,) in children]) == pytest.approx(0.9 * 0.1, abs=0.005)


def test_the_mutation_rate_is_the_share_of_children_with_one_new_tree():
    children = breed([["x"] * 4] * 10_000, Grammar(("a", "x"), 4, 5), mutation_rate=0.2)
    changed = np.array([sum(tree != "x" for tree in trees) for trees in children])
    assert changed.max() == 1
    assert changed.mean() == pytest.approx(0.2 * (1 - 1 / 22), abs=0.015)


def test_tournaments_pick_the_best_of_their_entrants():
    parents = [[float(rank)] for rank in range(4000)]
    children = breed(parents, GRAMMAR._replace(n_trees=1), tournament_size=7)
    assert np.mean(children) / 4000 == pytest.approx(7 / 8, abs=0.01)


@pytest.mark.parametrize("seed", range(4))
def test_populations_survive_formulas_and_splitting(seed):
    population = bred_population(GRAMMAR, 60, seed)
    formulas = population.all_formulas(GRAMMAR.terminals)
    keys = population.keys()
    assert len(set(keys)) == len(set(map(tuple, formulas)))
    assert len(population.nodes) == len({n for trees in formulas for t in trees for n in walk(t)})
    np.testing.assert_array_equal(Population.of(formulas, GRAMMAR.terminals).keys(), keys)
    parts = population.split(1 + 30 * seed)
    assert sorted(np.concatenate([positions for positions, _ in parts])) == list(range(60))
    for positions, part in parts:
        assert part.all_formulas(GRAMMAR.terminals) == [formulas[i] for i in positions]


def test_splitting_keeps_relatives_together():
    a, b = GRAMMAR.terminals[:2]
    branches = [Call(name, (a, b)) for name in ("add", "sub", "mul")]
    mixed = [[Call("max", (branches[k % 3], float(k)))] for k in range(12)]
    parts = Population.of(mixed, GRAMMAR.terminals).split(3)
    assert sorted(sorted(positions % 3) for positions, _ in parts) == [[0] * 4, [1] * 4, [2] * 4]
