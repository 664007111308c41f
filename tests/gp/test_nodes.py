import numpy as np
import pytest

from gpclust.gp.opcodes import ARITIES
from gpclust.gp.population import Population
from gpclust.gp.primitives import Grammar
from tests.gp.programs import bred_population

TERMINALS = ("a", "b", "c")


def test_a_lone_leaf_names_no_other_node():
    lone = Population.of([["a"] * 3], TERMINALS).take([0])
    assert lone.nodes["arguments"].tolist() == [[0, 0, 0]]
    [(_, part)] = lone.split(2)
    assert part.all_formulas(TERMINALS) == [["a"] * 3]


@pytest.mark.parametrize("seed", range(3))
def test_kept_nodes_follow_their_arguments_and_have_0_past_their_arity(seed):
    population = bred_population(Grammar(TERMINALS, 1, 4), 30, seed)
    formulas = population.all_formulas(TERMINALS)
    for chosen in ([0], [7, 3], list(range(30))):
        kept = population.take(chosen)
        assert kept.all_formulas(TERMINALS) == [formulas[i] for i in chosen]
        arguments = kept.nodes["arguments"]
        is_read = np.arange(3) < ARITIES[kept.nodes["code"]][:, None]
        assert not arguments[~is_read].any()
        assert (arguments < np.arange(len(arguments))[:, None])[is_read].all()
