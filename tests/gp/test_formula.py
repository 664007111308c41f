from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest

from gpclust.explain.description import Description
from gpclust.explain.text import TextNotation
from gpclust.gp import Tree, TreeGrammar
from gpclust.gp.formula import DEPTH_LIMIT, evaluate, format_formula, parse_formula
from gpclust.gp.primitives import ARITHMETIC, FUNCTIONS, Grammar
from gpclust.gp.simplify import fold_constants
from gpclust.models.terminals import pair_terminals, row_terminals
from gpclust.runtime.errors import InputError
from tests import reference
from tests.gp.programs import bred_population

GRAMMAR = Grammar(("I0F0", "I1F0", "I0F1", "I1F1"), n_trees=2, max_depth=6)


@pytest.mark.parametrize("seed", range(3))
def test_text_round_trips_and_means_what_the_reference_computes(seed):
    sides = np.random.default_rng(seed).integers(3, size=(2, 40, 2)) / 2
    for trees in bred_population(GRAMMAR, 40, seed).all_formulas(GRAMMAR.terminals):
        for formula in trees:
            text = format_formula(formula)
            assert parse_formula(text) == formula
            values = evaluate(formula, lambda name: sides[int(name[1]), :, int(name[3])])
            np.testing.assert_array_equal(values, reference.evaluate(text, *sides))


def test_any_printed_tree_is_read_back():
    rng, names = np.random.default_rng(0), ("F0", "I1F12", "radius", "lambda", "in", "inf", "e5")
    grammar = TreeGrammar(Grammar(names, 1, 4, tuple(FUNCTIONS)))
    for _ in range(200):
        constant = rng.normal() * 10.0 ** rng.integers(-300, 300)
        tree = Tree("own", grammar.random_tree(rng), constant)
        assert Tree.parse(str(tree)) == tree
    with pytest.raises(InputError, match=r"'add\(a\)' is not a formula: add takes 2 arguments"):
        Tree.parse("neg(add(a))")
    with pytest.raises(InputError, match="A formula is text"):
        Tree.parse(["F0"])


@pytest.mark.parametrize(
    ("pairs", "functions"),
    [
        (True, ARITHMETIC),
        pytest.param(False, tuple(f for f in FUNCTIONS if f != "concat"), marks=pytest.mark.slow),
    ],
)
def test_an_explanations_text_is_read_back_with_the_same_values(pairs, functions):
    columns = ["mass", "in", 'it\'s "if" or', "a\\", "größe\n(cm)", "F0", "", "ﬁ"]
    features = (pair_terminals if pairs else row_terminals)(range(len(columns)))
    names, rng = (*features, "lambda", "distance"), np.random.default_rng(0)
    values = {name: rng.normal(size=20).round() for name in names}
    grammar = TreeGrammar(Grammar(names, 1, 4, functions))
    description = SimpleNamespace(names=columns)
    notation = TextNotation(SimpleNamespace(feature=partial(Description.feature, description)))
    for _ in range(300):
        tree = grammar.random_tree(rng)
        tree = tree.replace(tree.paths()[-1], rng.choice([0.0, -1.5, 2e-7]))
        formula = parse_formula(str(tree))
        again = parse_formula(str(Tree.parse(notation.write(formula), columns, pairs=pairs)))
        np.testing.assert_array_equal(evaluate(again, values.get), evaluate(formula, values.get))


def test_operators_and_named_columns_become_the_usual_calls():
    tree = Tree.parse("-abs(row.mass - candidate['a b']) + sqrt(exp(F0))**2", ["a b", "mass"])
    assert str(tree) == "add(sub(0.0, abssub(I0F1, I1F0)), square(sqrt(exp(F0))))"
    for text in ("row.size", "candidate.mass", "other['mass']"):
        with pytest.raises(InputError, match="is not a known column"):
            Tree.parse(text, ["mass"], pairs=False)


def test_numbers_may_be_negative_whole_or_in_exponent_form():
    assert format_formula(parse_formula(" ifpos(-1, 2,3e-7) ")) == "ifpos(-1.0, 2.0, 3e-07)"


@pytest.mark.parametrize(
    "text",
    [
        "",
        "a % b",
        "a**3",
        "a if b > 1 else c",
        "f1 = a",
        "'" + "\\'" * 200_000,
        "add(a)",
        "tan(a)",
        "sin(a, b)",
        "add(a, b=1)",
        "a.b.c",
        "a[0]",
        "'a'",
        "True",
        "1e999",
        "9" * 400,
        "\0",
    ],
    ids=lambda text: ascii(text[:20]),
)
def test_other_text_is_refused(text):
    with pytest.raises(InputError, match="is not a formula"):
        parse_formula(text, ())


def test_without_a_grammar_a_users_function_can_be_drawn_but_not_run():
    formula = fold_constants(parse_formula("add(hump(2), add(1, 1))"))
    assert format_formula(formula) == "add(hump(2.0), 2.0)"
    with pytest.raises(InputError, match="needs the function 'hump'"):
        evaluate(formula, {}.get)


def test_depth_is_limited():
    def nested(depth):
        return "add(a, " * (depth - 1) + "a" + ")" * (depth - 1)

    assert format_formula(parse_formula(nested(DEPTH_LIMIT))) == nested(DEPTH_LIMIT)
    with pytest.raises(InputError, match="at most 12 levels"):
        parse_formula(nested(DEPTH_LIMIT + 1))
    with pytest.raises(InputError):
        parse_formula(nested(100_000))
