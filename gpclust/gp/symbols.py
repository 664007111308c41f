"""How functions are labelled in drawings of trees."""

from collections.abc import Iterable

from gpclust.gp.expression import Call, Formula
from gpclust.gp.formula import functions_in, own_primitives
from gpclust.gp.primitives import ARITHMETIC, PRIMITIVES, primitive_of

FILLS = {"function": "#e8e8e8", "row": "#d3e8f7", "candidate": "#fbe3c4", "other": "#ffffff"}


def symbol_of(call: Call) -> str:
    return primitive_of(call.function).symbol or str(call.function)


def key_lines(formulas: Iterable[Formula]) -> list[str]:
    """The key to the papers' functions and to any others in `formulas`, with protections last."""
    formulas = list(formulas)
    names = {*ARITHMETIC, *functions_in(*formulas)}
    known = (*PRIMITIVES, *own_primitives(formulas).values())
    ordered = sorted(known, key=lambda primitive: primitive.protection is not None)
    first, *rest = (each.key for each in ordered if each.key and each.name in names)
    return [f"Arguments run from top to bottom. {first}", *rest]
