"""Formulas as text, and their values in float64. Text is never executed."""

import ast
import keyword
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np

from gpclust.gp.expression import Call, Formula, walk
from gpclust.gp.primitive import Primitive
from gpclust.gp.primitives import FUNCTIONS, OwnName, primitive_of
from gpclust.runtime.callables import MissingCode
from gpclust.runtime.errors import InputError
from gpclust.runtime.wording import counted

# A full tree of this depth has thousands of nodes, far more than anyone reads.
DEPTH_LIMIT = 12
_LONGEST_TEXT = 2_000_000
# A terminal may have a name that Python keeps for itself, such as `lambda`. It is read with a mark.
_KEYWORDS = re.compile(rf"\b({'|'.join(filter(str.islower, keyword.kwlist))})\b")
_MARK = "__keyword"


def format_formula(formula: Formula) -> str:
    """Text such as `max(I0F1, div(I1F0, 0.5))`. Constants keep every digit."""
    if isinstance(formula, Call):
        return f"{formula.function}({', '.join(map(format_formula, formula.arguments))})"
    return formula if isinstance(formula, str) else repr(float(formula))


def parse_formula(text: str, functions: Iterable[str] | None = None) -> Formula:
    """The inverse of `format_formula`, with the built-in functions and those of a grammar.

    Without `functions` any other is taken for a user's, which can be counted and drawn but not run.
    """
    names = {name: name for name in (*FUNCTIONS, *(functions or ()))}
    if not isinstance(text, str):
        raise InputError(f"A formula is text, such as 'add(F0, 0.5)', not {text!r:.60}.")
    if len(text) > _LONGEST_TEXT:
        raise InputError(f"A formula may have at most {_LONGEST_TEXT:,} characters.")
    try:
        parsed = ast.parse(_KEYWORDS.sub(rf"\1{_MARK}", text.strip()), mode="eval")
        return _convert(parsed.body, DEPTH_LIMIT, names, functions is None)
    except InputError:
        raise
    except (SyntaxError, ValueError, TypeError, OverflowError, RecursionError, MemoryError):
        raise InputError(
            f"{text[:60]!r} is not a formula: it takes nested calls of "
            f"{', '.join(names)} over names and finite numbers."
        ) from None


def _convert(node: ast.expr, room: int, names: Mapping[str, str], takes_any: bool) -> Formula:
    if room == 0:
        raise InputError(f"A formula may be at most {DEPTH_LIMIT} levels deep.")
    match node:
        case ast.Name(id=name):
            return name.removesuffix(_MARK)
        case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]):
            function = names.get(name)
            if function is None and takes_any and 1 <= len(arguments) <= 3:
                function = OwnName(Primitive(name, len(arguments), MissingCode(name)), -1)
            if function:
                if (arity := primitive_of(function).arity) != len(arguments):
                    raise InputError(
                        f"{ast.unparse(node)[:60]!r} is not a formula: {name} takes "
                        f"{counted(arity, 'argument')}."
                    )
                inner = (_convert(argument, room - 1, names, takes_any) for argument in arguments)
                return Call(function, tuple(inner))
    number = ast.literal_eval(node)
    if type(number) not in (int, float) or not math.isfinite(number):
        raise ValueError(number)
    return float(number)


def joined(function: str, formulas: Sequence[Formula]) -> Formula:
    """The formulas under calls of a function of two arguments, in order, in the fewest levels."""
    if len(formulas) == 1:
        return formulas[0]
    half = (len(formulas) + 1) // 2
    return Call(function, (joined(function, formulas[:half]), joined(function, formulas[half:])))


def terminals_in(*formulas: Formula) -> set[str]:
    return {node for formula in formulas for node in walk(formula) if isinstance(node, str)}


def own_primitives(formulas: Iterable[Formula]) -> dict[str, Primitive]:
    """The users' primitives that the formulas call, by name."""
    names = (node.function for tree in formulas for node in walk(tree) if isinstance(node, Call))
    return {str(name): name.primitive for name in names if isinstance(name, OwnName)}


def evaluate(formula: Formula, read: Callable[[str], np.ndarray]) -> np.ndarray:
    """The value of a formula of single values, where `read(name)` gives a terminal's values."""

    def value(node: Formula) -> np.ndarray:
        if isinstance(node, Call):
            return primitive_of(node.function).apply(*map(value, node.arguments))
        return read(node) if isinstance(node, str) else np.asarray(node, dtype=np.float64)

    with np.errstate(all="ignore"):
        return value(formula)
