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
# Quoted names are passed over, and so is an `if` or `else` that follows a value.
_KEYWORDS = re.compile(
    r"""'(?:[^'\\]|\\.)*'?|"(?:[^"\\]|\\.)*"?|(?<=[\w)\]])\s+(?:if|else)\b|"""
    rf"(?<!\.)\b({'|'.join(filter(str.islower, keyword.kwlist))})\b"
)
_MARK = "__keyword"
_OPERATORS = {ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "div"}

# The terminal that an explanation writes as `row.mass` is that of ("row", "mass").
NamedColumns = Mapping[tuple[str, str], str]


def format_formula(formula: Formula) -> str:
    """Text such as `max(I0F1, div(I1F0, 0.5))`. Constants keep every digit."""
    if isinstance(formula, Call):
        return f"{formula.function}({', '.join(map(format_formula, formula.arguments))})"
    return formula if isinstance(formula, str) else repr(float(formula))


def parse_formula(
    text: str, functions: Iterable[str] | None = None, columns: NamedColumns | None = None
) -> Formula:
    """The inverse of `format_formula`. It also reads the operators of an explanation's text.

    It knows the built-in functions and a grammar's `functions`. Without those, any other is taken
    for a user's, which can be counted and drawn but not run.
    """
    names = {name: name for name in (*FUNCTIONS, *(functions or ()))}
    if not isinstance(text, str):
        raise InputError(f"A formula is text, such as 'add(F0, 0.5)', not {text!r:.60}.")
    if len(text) > _LONGEST_TEXT:
        raise InputError(f"A formula may have at most {_LONGEST_TEXT:,} characters.")

    def convert(node: ast.expr, room: int) -> Formula:
        if room == 0:
            raise InputError(f"A formula may be at most {DEPTH_LIMIT} levels deep.")
        if (call := _call_in(node)) is None:
            return _leaf(node, columns or {})
        name, arguments = call
        function = names.get(name)
        if function is None and functions is None and 1 <= len(arguments) <= 3:
            function = OwnName(Primitive(name, len(arguments), MissingCode(name)), -1)
        if function is None:
            raise InputError(
                f"{text[:60]!r} is not a formula: {name:.60} is not built in. List yours in "
                "functions."
            )
        if (arity := primitive_of(function).arity) != len(arguments):
            raise InputError(
                f"{ast.unparse(node)[:60]!r} is not a formula: {name} takes "
                f"{counted(arity, 'argument')}."
            )
        return Call(function, tuple(convert(argument, room - 1) for argument in arguments))

    try:
        marked = _KEYWORDS.sub(lambda word: word[0] + _MARK if word[1] else word[0], text.strip())
        return convert(ast.parse(marked, mode="eval").body, DEPTH_LIMIT)
    except InputError:
        raise
    except (SyntaxError, ValueError, TypeError, OverflowError, RecursionError, MemoryError):
        raise InputError(
            f"{text[:60]!r} is not a formula: it takes + - * / and nested calls of "
            f"{', '.join(names)} over names and finite numbers."
        ) from None


def _call_in(node: ast.expr) -> tuple[str, list[ast.expr]] | None:
    """The function that is called or written as an operator, and its arguments."""
    match node:
        case ast.Call(ast.Name("abs"), [ast.BinOp(a, ast.Add() | ast.Sub() as sign, b)], []):
            return f"abs{_OPERATORS[type(sign)]}", [a, b]
        case ast.Call(ast.Name(name), arguments, []):
            return name, arguments
        case ast.BinOp(a, ast.Pow(), ast.Constant(2)):
            return "square", [a]
        case ast.BinOp(a, sign, b) if type(sign) in _OPERATORS:
            return _OPERATORS[type(sign)], [a, b]
        case ast.UnaryOp(ast.USub(), a) if not isinstance(a, ast.Constant):
            return "sub", [ast.Constant(0), a]
        case ast.IfExp(ast.Compare(test, [ast.Gt()], [ast.Constant(0)]), a, b):
            return "ifpos", [test, a, b]
    return None


def _leaf(node: ast.expr, columns: NamedColumns) -> Formula:
    match node:
        case ast.Name(name):
            return name.removesuffix(_MARK)
        case ast.Attribute(ast.Name(owner), column) | ast.Subscript(
            ast.Name(owner), ast.Constant(str(column))
        ):
            if (owner, column) not in columns:
                raise InputError(
                    f"{ast.unparse(node)[:60]!r} is not a known column of a row or a candidate. "
                    "Tree.parse reads such names if it is given the table's columns."
                )
            return columns[owner, column]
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


def functions_in(*formulas: Formula) -> list[str]:
    """Each that is called, in order of first call."""
    nodes = (node for formula in formulas for node in walk(formula))
    return [*dict.fromkeys(node.function for node in nodes if isinstance(node, Call))]


def own_primitives(formulas: Iterable[Formula]) -> dict[str, Primitive]:
    """The users' primitives that the formulas call, by name."""
    return {str(f): f.primitive for f in functions_in(*formulas) if isinstance(f, OwnName)}


def evaluate(formula: Formula, read: Callable[[str], np.ndarray]) -> np.ndarray:
    """The value of a formula of single values, where `read(name)` gives a terminal's values."""

    def value(node: Formula) -> np.ndarray:
        if isinstance(node, Call):
            return primitive_of(node.function).apply(*map(value, node.arguments))
        return read(node) if isinstance(node, str) else np.asarray(node, dtype=np.float64)

    with np.errstate(all="ignore"):
        return value(formula)
