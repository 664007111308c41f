"""A test's formula with operators, bracketed so that it is worked out in the model's order."""

from collections.abc import Callable

from gpclust.gp.expression import Call, Formula
from gpclust.gp.primitive import ATOM, PRODUCT, SUM, Written

Spellings = dict[str, Callable[[Written, Written], Written]]


def _operator(sign: str, binding: int) -> Callable[[Written, Written], Written]:
    return lambda a, b: Written(f"{a.within(binding)} {sign} {b.within(binding + 1)}", binding)


OPERATORS: Spellings = {
    "add": _operator("+", SUM),
    "sub": _operator("-", SUM),
    "mul": _operator("*", PRODUCT),
    "div": _operator("/", PRODUCT),
}


def number_text(value: float) -> str:
    """The shortest text that reads back as the same number."""
    return repr(float(value) + 0.0).removesuffix(".0")


def write(
    formula: Formula,
    column: Callable[[int], str],
    number: Callable[[float], str] = number_text,
    spellings: Spellings = OPERATORS,
) -> Written:
    """`column` and `number` spell the leaves."""
    if isinstance(formula, Call):
        arguments = (write(part, column, number, spellings) for part in formula.arguments)
        return spellings[formula.function](*arguments)
    return Written(column(int(formula[1:])) if isinstance(formula, str) else number(formula), ATOM)
