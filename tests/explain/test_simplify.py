import numpy as np
import pytest

from gpclust.gp.formula import format_formula, parse_formula
from gpclust.gp.simplify import count_nodes, fold_constants, simplify
from tests import reference
from tests.explain.formulas import random_formula
from tests.samples import KINDS, awkward_data


def choices(formulas, oracle):
    total = np.zeros(oracle.candidates.shape)
    for formula in formulas:
        text = format_formula(formula)
        total = total + reference.evaluate(text, oracle.X[:, None], oracle.candidate_rows)
    return np.where(np.isnan(total), -np.inf, total).argmax(axis=1).tolist()


def simplified(formulas, X, **options):
    oracle = reference.Reference(X)
    wanted = choices(formulas, oracle)
    result = simplify(formulas, lambda trial: choices(trial, oracle) == wanted, **options)
    assert choices(result, oracle) == wanted
    return result


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (["mul(I1F0, sub(0.25, 0.75))"], ["mul(I1F0, -0.5)"]),
        (["ifpos(add(I0F1, 0.5), I1F0, I1F1)"], ["I1F0"]),
        (["add(I1F0, min(I1F1, add(I1F2, 2)))"], ["add(I1F0, I1F1)"]),
        (["I1F0", "mul(I0F1, I0F2)", "0.3", "I1F1"], ["I1F0", "I1F1"]),
        (["sub(I0F0, I1F1)"], ["sub(0.0, I1F1)"]),
        (["I1F0", "absadd(I1F1, I1F2)"], ["I1F0", "add(I1F1, I1F2)"]),
        (["I1F0", "mul(0.5, mul(I1F1, 4))"], ["I1F0", "mul(2.0, I1F1)"]),
        (["I1F0", "mul(I1F1, div(I1F2, sub(I1F0, I1F0)))"], ["I1F0", "I1F1"]),
        (["I1F0", "mul(I1F1, 0.7500000012)"], ["I1F0", "mul(I1F1, 0.75)"]),
        (["add(I1F0, add(I1F1, I1F0))"], ["add(mul(2.0, I1F0), I1F1)"]),
        (["sub(I1F0, I1F1)", "mul(I1F1, 3)", "I1F2"], ["add(I1F0, mul(2.0, I1F1))", "I1F2"]),
        (["I0F0", "I0F1"], ["0.0"]),
    ],
)
def test_known_simplifications(given, expected):
    X = np.random.default_rng(0).random((300, 3))
    result = simplified(list(map(parse_formula, given)), X)
    assert list(map(format_formula, result)) == expected


def test_a_term_that_decides_links_by_rounding_stays():
    X = np.random.default_rng(0).random((100, 2))
    assert len(simplified(["I1F0", parse_formula("mul(I0F1, 1e16)")], X)) == 2


def test_formulas_that_are_not_summed_keep_their_places():
    X = np.random.default_rng(0).random((100, 2))
    assert simplified(["I0F0", "I1F1"], X, summed=False) == [0.0, "I1F1"]


@pytest.mark.parametrize("kind", KINDS)
def test_random_formulas_shrink_and_keep_every_choice(kind):
    X = reference.scale(awkward_data(kind, 3, n_rows=40))
    rng, before, after = np.random.default_rng(1), 0, 0
    for _ in range(4):
        formulas = [random_formula(rng, X.shape[1], 4) for _ in range(3)]
        result = simplified(formulas, X)
        assert count_nodes(*result) <= count_nodes(*formulas)
        before, after = before + count_nodes(*formulas), after + count_nodes(*result)
    assert after < 0.7 * before


def test_folding_changes_no_bit():
    rng = np.random.default_rng(2)
    first, second = rng.integers(-2, 3, (2, 50, 2)) / 3
    for _ in range(300):
        formula = random_formula(rng, 2, 5)
        values = [
            np.broadcast_to(reference.evaluate(format_formula(f), first, second), 50)
            for f in (formula, fold_constants(formula))
        ]
        np.testing.assert_array_equal(*values)


def test_collecting_terms_stays_within_the_depth_limit():
    sums = [f"I1F{column % 15}" for column in range(16)]
    while len(sums) > 1:
        sums = [f"add({a}, {b})" for a, b in zip(sums[::2], sums[1::2], strict=True)]
    result = simplified([parse_formula(sums[0])], np.random.default_rng(0).random((200, 15)))
    assert [parse_formula(format_formula(formula)) for formula in result] == result


def test_a_constant_that_overflows_is_not_folded():
    formula = parse_formula("mul(1e200, 1e200)")
    assert fold_constants(formula) == formula


def test_the_tests_of_a_huge_formula_are_bounded(monkeypatch):
    monkeypatch.setattr("gpclust.gp.simplify._EFFORT", 50_000)
    text, trials = "I1F0", []
    for _ in range(11):
        text = f"add({text}, {text})"
    formula = parse_formula(text)
    assert simplify([formula], lambda trial: bool(trials.append(trial))) == [formula]
    assert len(trials) < 50
