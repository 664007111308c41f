"""From an estimator's `functions` to the names that a grammar holds."""

from collections import Counter
from typing import Any

import numpy as np

from gpclust.gp.primitive import Primitive
from gpclust.gp.primitives import ARITHMETIC, CODES_A_GROUP, FUNCTIONS, OwnName, primitive_of
from gpclust.runtime.callables import accepts
from gpclust.runtime.errors import InputError
from gpclust.runtime.wording import counted


def function_set(functions: object, joins_vectors: bool = False) -> tuple[str, ...]:
    """In the order given, repeats included. An opcode depends on nothing but this list."""
    own: dict[str, OwnName] = {}
    taken: Counter[int] = Counter()
    names: list[str] = []
    for item in ARITHMETIC if functions is None else listed(functions):
        if isinstance(item, str):
            names.append(_built_in(item, joins_vectors))
            continue
        primitive = as_primitive(item)
        if (name := primitive.name) not in own:
            if taken[primitive.arity] == CODES_A_GROUP:
                raise InputError(f"functions may have {CODES_A_GROUP} primitives of one arity.")
            own[name] = OwnName(primitive, primitive.arity * CODES_A_GROUP + taken[primitive.arity])
            taken[primitive.arity] += 1
        if own[name].primitive != primitive:
            raise InputError(f"Two different primitives are called {name!r}. Rename one.")
        names.append(own[name])
    if not names:
        raise InputError("functions is empty. List at least one, or give None for the papers' set.")
    return (*names, *["concat"] * (joins_vectors and "concat" not in names))


def listed(functions: object) -> list[Any]:
    return list(functions) if isinstance(functions, list | tuple) else [functions]


def as_primitive(item: Any) -> Primitive:
    """A user's primitive, checked. A plain function gives its own name and arity."""
    if not isinstance(item, Primitive):
        name = getattr(item, "__name__", "")
        arities = [n for n in (1, 2, 3) if callable(item) and accepts(item, n)]
        if not (name.isidentifier() and arities):
            raise InputError(
                f"functions has {item!r:.60}. List names of built-in functions, and "
                "Primitive(name, arity, function) for your own."
            )
        item = Primitive(name, arities[0], item)
    if item.name in FUNCTIONS:
        raise InputError(f"The primitive {item.name!r} has a built-in function's name. Rename it.")
    if not (callable(item.function) and accepts(item.function, item.arity)):
        raise InputError(
            f"The primitive {item.name!r} has the arity {item.arity}, but its function cannot be "
            f"called with {counted(item.arity, 'argument')}."
        )
    return item


def require_compilable(names: tuple[str, ...]) -> None:
    for name in names:
        if isinstance(name, OwnName):
            primitive_of(name).compiled.address(np.float64)


def _built_in(name: str, joins_vectors: bool) -> str:
    known = [key for key, each in FUNCTIONS.items() if each.function or joins_vectors]
    if (found := name.strip().lower()) not in known:
        raise InputError(
            f"functions has {name!r:.60}, which is not one of {', '.join(known)}. "
            "Give your own as a Primitive."
        )
    return found
