import numpy as np
import pytest

from gpclust.gp.evaluation.pruning import pruned
from gpclust.gp.formula import Call, format_formula, parse_formula
from gpclust.gp.population import Population
from gpclust.gp.primitives import FUNCTIONS, Grammar
from tests.gp.programs import bred_population

TERMINALS = ("a", "b", "c")
RANGES = np.array([[0.0, 1.0], [-2.0, 0.5], [0.0, 1e20]])


def value(formula, columns, dtype):
    if isinstance(formula, Call):
        arguments = (value(argument, columns, dtype) for argument in formula.arguments)
        return FUNCTIONS[formula.function].apply(*arguments)
    return np.full(columns["a"].shape, columns.get(formula, formula), dtype)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("seed", range(2))
def test_no_value_changes_even_at_the_ends_of_the_ranges(dtype, seed):
    shares = np.random.default_rng(seed).choice([0, 1e-40, 1e-25, 0.3, 0.8, 1], (3, 300))
    columns = dict(zip(TERMINALS, RANGES[:, :1] + shares * np.ptp(RANGES, 1)[:, None], strict=True))
    population = bred_population(Grammar(TERMINALS, 1, 7), 500, seed)
    smaller = pruned(population, RANGES)
    assert len(smaller.nodes) < 0.9 * len(population.nodes)
    pairs = zip(population.all_formulas(TERMINALS), smaller.all_formulas(TERMINALS), strict=True)
    with np.errstate(all="ignore"):
        for (whole,), (cut,) in pairs:
            np.testing.assert_array_equal(value(cut, columns, dtype), value(whole, columns, dtype))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ifpos(0.3, a, b)", "a"),
        ("ifpos(sub(b, 0.6), a, b)", "b"),
        ("min(add(a, 0.6), b)", "b"),
        ("max(max(a, 2), b)", "2.0"),
        ("ifpos(c, ifpos(0.3, a, b), a)", "a"),
        ("max(b, b)", "b"),
        ("ifpos(a, a, b)", None),
        ("ifpos(a, b, c)", None),
        ("ifpos(mul(1e-25, 1e-25), a, b)", None),
        ("ifpos(sub(1.00000001, 1.0), a, b)", None),
        ("max(absadd(mul(c, c), 2.0), a)", None),
        ("max(div(5.0, a), 2.0)", None),
    ],
)
def test_only_branches_that_are_surely_dead_are_cut(text, expected):
    population = Population.of([[parse_formula(text)]], TERMINALS)
    assert format_formula(pruned(population, RANGES).formulas(0, TERMINALS)[0]) == (
        expected or text
    )


def test_subtrees_that_are_equal_once_cut_are_shared():
    texts = ["add(ifpos(0.3, a, c), b)", "add(a, min(b, 2.0))"]
    smaller = pruned(Population.of([[*map(parse_formula, texts)]], TERMINALS), RANGES)
    assert len(smaller.nodes) == 3 and smaller.roots.tolist() == [[2, 2]]
