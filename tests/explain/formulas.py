"""Random formulas, rich in the zeros and ties that protected division and `ifpos` turn on."""

from gpclust.gp.formula import Call
from gpclust.gp.primitives import ARITHMETIC, FUNCTIONS


def random_formula(rng, n_features, depth, prefixes=("I0F", "I1F")):
    if depth == 1 or rng.random() < 0.15:
        if rng.random() < 0.3:
            return float(rng.choice([0.0, 1.0, -1.0, -0.5, 1e-7 * rng.random(), rng.random()]))
        return f"{rng.choice(prefixes)}{rng.integers(n_features)}"
    name = str(rng.choice([*ARITHMETIC, "div"]))
    arguments = range(FUNCTIONS[name].arity)
    return Call(
        name, tuple(random_formula(rng, n_features, depth - 1, prefixes) for _ in arguments)
    )
