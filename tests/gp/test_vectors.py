import numpy as np
import pytest

from gpclust.gp.evaluation.columns import evaluate_columns
from gpclust.gp.formula import format_formula, parse_formula
from gpclust.gp.population import Population
from gpclust.gp.primitives import ARITHMETIC, Grammar
from gpclust.gp.vectors import lower_vectors
from tests.feature_reference import construct
from tests.gp.programs import bred_population

TERMINALS = ("F0", "F1", "F2", "F3")


def texts(population):
    return [[*map(format_formula, trees)] for trees in population.all_formulas(TERMINALS)]


def values_of(population, X):
    values, places = evaluate_columns(population, X.reshape(-1, 32, 4).swapaxes(1, 2).copy())
    return values[places].T


@pytest.mark.parametrize(
    ("text", "max_width", "expected"),
    [
        ("F1", 4, ["F1"]),
        ("concat(concat(F0, 0.5), F2)", 4, ["F0", "0.5", "F2"]),
        ("concat(concat(F0, 0.5), F2)", 2, ["F0", "0.5"]),
        ("add(concat(F0, F1), F2)", 4, ["add(F0, F2)"]),
        ("sub(concat(F0, F1), concat(F2, concat(F3, F0)))", 4, ["sub(F0, F2)", "sub(F1, F3)"]),
        ("ifpos(concat(F0, F1), concat(F2, F3), 0.25)", 4, ["ifpos(F0, F2, 0.25)"]),
    ],
)
def test_functions_work_pairwise_and_stop_with_the_shortest(text, max_width, expected):
    scalars, widths = lower_vectors(Population.of([[parse_formula(text)]], TERMINALS), max_width)
    assert texts(scalars) == [[formula] for formula in expected]
    assert widths.tolist() == [len(expected)]


@pytest.mark.parametrize("max_width", [1, 3, 128])
def test_lowered_trees_give_the_values_of_vector_trees(max_width):
    grammar = Grammar(TERMINALS, 1, 6, ARITHMETIC + ("concat",) * 10)
    population = bred_population(grammar, 80, seed=max_width)
    X = np.random.default_rng(0).integers(-2, 3, (64, 4)) / 2
    expected = [construct(trees, X, max_width) for trees in texts(population)]
    scalars, widths = lower_vectors(population, max_width)
    assert widths.tolist() == [features.shape[1] for features in expected]
    assert widths.max() >= min(max_width, 4)
    np.testing.assert_array_equal(values_of(scalars, X), np.hstack(expected))


def test_columns_have_the_bits_that_numpy_gives_even_past_overflow():
    population = bred_population(Grammar(TERMINALS, 3, 6), 60, seed=0)
    X = np.random.default_rng(1).choice([0, 0.3, -1.7, 1.7e308, -1.7e308, 1e-200], (96, 4))
    expected = np.hstack([construct(trees, X) for trees in texts(population)])
    assert np.isnan(expected).any() and np.isinf(expected).any()
    np.testing.assert_array_equal(values_of(population, X), expected)
