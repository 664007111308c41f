"""The table of primitives, which breeding, kernels, pruning, simplifying and exports all read.

The papers' are here, and a new one goes at the end of `library`. An entry's place gives its opcode,
which node keys hash and results depend on, so no entry may move.
"""

import pickle
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, Self

import numpy as np

from gpclust.gp.expression import Call, Formula, count_nodes
from gpclust.gp.library import LIBRARY
from gpclust.gp.primitive import (
    ATOM,
    PRODUCT,
    SUM,
    UNKNOWN,
    Inlined,
    Primitive,
    Protection,
    Range,
    Spelling,
    Sympy,
    Terms,
    Write,
    Written,
)

_MINUS = "\N{MINUS SIGN}"
# A fraction cannot break across lines, so a larger division takes a slash.
_LARGEST_FRACTION = 5


def _product_bounds(a: Range, b: Range) -> Range:
    corners = a[0] * b[0], a[0] * b[1], a[1] * b[0], a[1] * b[1]
    return min(corners), max(corners)


def _quotient_bounds(a: Range, b: Range) -> Range:
    corners = a[0] / b[0], a[0] / b[1], a[1] / b[0], a[1] / b[1]
    return UNKNOWN if b[0] <= 0 <= b[1] else (min(corners), max(corners))


def _absadd_bounds(a: Range, b: Range) -> Range:
    low, high = a[0] + b[0], a[1] + b[1]
    return max(low, -high, 0.0), max(-low, high)


def _abssub_bounds(a: Range, b: Range) -> Range:
    low, high = a[0] - b[1], a[1] - b[0]
    return max(low, -high, 0.0), max(-low, high)


def _either_if_equal(a: Formula, b: Formula) -> Formula | None:
    return a if a == b else None


def _fold_ifpos(test: Formula, a: Formula, b: Formula) -> Formula | None:
    return (a if test > 0 else b) if isinstance(test, float) else _either_if_equal(a, b)


def _product_terms(weight: float, a: Formula, b: Formula) -> Terms | None:
    if isinstance(a, float):
        return [(weight * a, b)]
    return [(weight * b, a)] if isinstance(b, float) else None


def _write_sum(write: Write, a: Formula, b: Formula) -> Written:
    if isinstance(b, float) and b < 0:
        return _write_difference(write, a, -b)
    return Written(f"{write(a).text} + {write(b).within(PRODUCT)}", SUM)


def _write_difference(write: Write, a: Formula, b: Formula) -> Written:
    if a == 0:
        return Written(f"-{write(b).within(PRODUCT)}", SUM)
    if isinstance(b, float) and b < 0:
        return _write_sum(write, a, -b)
    return Written(f"{write(a).text} - {write(b).within(PRODUCT)}", SUM)


def _as_product(sign: str) -> Spelling:
    return lambda write, a, b: Written(
        f"{write(a).within(PRODUCT)} {sign} {write(b).within(ATOM)}", PRODUCT
    )


def _write_fraction(write: Write, a: Formula, b: Formula) -> Written:
    if count_nodes(a, b) < _LARGEST_FRACTION:
        return Written(rf"\dfrac{{{write(a).text}}}{{{write(b).text}}}")
    return Written(rf"{write(a).within(PRODUCT)} \mathbin{{/}} {write(b).within(ATOM)}", PRODUCT)


def _sympy_difference(a: Formula, b: Formula) -> Sympy:
    negated = Sympy("Mul", (-1, b))
    return negated if a == 0 else Sympy("Add", (a, negated))


_INLINED = (
    Inlined(
        "add",
        2,
        lambda a, b: a + b,
        bounds=lambda a, b: (a[0] + b[0], a[1] + b[1]),
        terms=lambda weight, a, b: [(weight, a), (weight, b)],
        text=_write_sum,
        latex=_write_sum,
        sympy="Add",
        symbol="+",
    ),
    Inlined(
        "sub",
        2,
        lambda a, b: a - b,
        bounds=lambda a, b: (a[0] - b[1], a[1] - b[0]),
        terms=lambda weight, a, b: [(weight, a), (-weight, b)],
        text=_write_difference,
        latex=_write_difference,
        sympy=_sympy_difference,
        symbol=_MINUS,
    ),
    Inlined(
        "mul",
        2,
        lambda a, b: a * b,
        bounds=_product_bounds,
        terms=_product_terms,
        text=_as_product("*"),
        latex=_as_product(r"\cdot"),
        sympy="Mul",
        symbol="\N{MULTIPLICATION SIGN}",
    ),
    Inlined(
        "div",
        2,
        lambda a, b: np.where(b == 0.0, 1.0, a / b),
        bounds=_quotient_bounds,
        fold=lambda _, b: 1.0 if b == 0 else None,
        terms=lambda weight, a, b: [(weight / b, a)] if isinstance(b, float) and b else None,
        text=_as_product("/"),
        latex=_write_fraction,
        sympy=lambda a, b: Sympy("Mul", (a, Sympy("Pow", (b, -1)))),
        protection=Protection(
            lambda _, b: not isinstance(b, float) or b == 0,
            "div(a, b) is a / b, or 1 where b is 0.",
            "Division by 0 gives 1.",
        ),
        symbol="\N{DIVISION SIGN}",
        key="\N{DIVISION SIGN} gives 1 where the divisor is 0.",
    ),
    Inlined(
        "absadd",
        2,
        lambda a, b: abs(a + b),
        bounds=_absadd_bounds,
        shorter=lambda a, b: [Call("add", (a, b))],
        text=lambda write, a, b: Written(f"abs({_write_sum(write, a, b).text})"),
        latex=lambda write, a, b: Written(rf"\lvert {_write_sum(write, a, b).text} \rvert"),
        sympy=lambda a, b: Sympy("Abs", (Sympy("Add", (a, b)),)),
        symbol="|+|",
        key=f"|+| and |{_MINUS}| take the absolute value.",
    ),
    Inlined(
        "abssub",
        2,
        lambda a, b: abs(a - b),
        bounds=_abssub_bounds,
        shorter=lambda a, b: [Call("sub", (a, b)), Call("sub", (b, a))],
        text=lambda write, a, b: Written(f"abs({_write_difference(write, a, b).text})"),
        latex=lambda write, a, b: Written(rf"\lvert {_write_difference(write, a, b).text} \rvert"),
        sympy=lambda a, b: Sympy("Abs", (_sympy_difference(a, b),)),
        symbol=f"|{_MINUS}|",
    ),
    # In these two, NaN in either argument gives NaN, as in NumPy.
    Inlined(
        "max",
        2,
        lambda a, b: np.where(a != a, a, np.where(a > b, a, b)),
        numpy=np.maximum,
        bounds=lambda a, b: (max(a[0], b[0]), max(a[1], b[1])),
        branch=lambda a, b: 0 if a[0] > b[1] else 1 if b[0] > a[1] else -1,
        fold=_either_if_equal,
        latex=r"\max($a,\allowbreak $b)",
        sympy="Max",
    ),
    Inlined(
        "min",
        2,
        lambda a, b: np.where(a != a, a, np.where(a < b, a, b)),
        numpy=np.minimum,
        bounds=lambda a, b: (min(a[0], b[0]), min(a[1], b[1])),
        branch=lambda a, b: 1 if a[0] > b[1] else 0 if b[0] > a[1] else -1,
        fold=_either_if_equal,
        latex=r"\min($a,\allowbreak $b)",
        sympy="Min",
    ),
    Inlined(
        "ifpos",
        3,
        lambda test, a, b: np.where(test > 0.0, a, b),
        n_tests=1,
        bounds=lambda _, a, b: (min(a[0], b[0]), max(a[1], b[1])),
        branch=lambda test, _a, _b: 1 if test[0] > 0 else 2 if test[1] < 0 else -1,
        fold=_fold_ifpos,
        text="($b if $a > 0 else $c)",
        latex=r"($b \text{ if }\allowbreak $a > 0 \text{ else }\allowbreak $c)",
        symbol="if>0",
        key="if>0 gives its second argument where the first is positive, else its third.",
    ),
    Inlined("concat", 2, None),
)

PRIMITIVES = (*_INLINED, *LIBRARY)

# The leaves' opcodes, which later entries skip, and the bits that any opcode fits in.
TERMINAL, CONSTANT, CODE_BITS = 10, 11, 8
# The built-in opcodes come first. Then come as many for users' primitives of each arity.
CODES_A_GROUP = 1 << (CODE_BITS - 2)
_FREE_CODES = [code for code in range(CODES_A_GROUP) if code not in (TERMINAL, CONSTANT)]
BY_CODE = {_FREE_CODES[place]: primitive for place, primitive in enumerate(PRIMITIVES)}
INLINED = dict(enumerate(_INLINED))
CODES = {primitive.name: code for code, primitive in BY_CODE.items()}
FUNCTIONS = {primitive.name: primitive for primitive in PRIMITIVES}
# The papers' set for scalar trees.
ARITHMETIC = tuple(primitive.name for primitive in _INLINED if primitive.function)


class OwnName(str):
    """The name of a user's primitive, which carries it and its opcode in one function set.

    So formulas need no global list of them, and two models may mean different things by a name.
    """

    primitive: Primitive
    code: int

    def __new__(cls, primitive: Primitive, code: int) -> Self:
        name = super().__new__(cls, primitive.name)
        name.primitive, name.code = primitive, code
        return name

    @cached_property
    def _shipped(self) -> bytes:
        from gpclust.compilation.shipping import ship

        return ship(self.primitive)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unshipped, (self._shipped, self.code)


@lru_cache(256)  # A worker is sent the names with every generation.
def _unshipped(primitive: bytes, code: int) -> OwnName:
    return OwnName(pickle.loads(primitive), code)


def primitive_of(name: str) -> Primitive:
    return name.primitive if isinstance(name, OwnName) else FUNCTIONS[name]


def code_of(name: str) -> int:
    return name.code if isinstance(name, OwnName) else CODES[name]


class Grammar(NamedTuple):
    """What an individual may be. A terminal is an index into `terminals`."""

    terminals: tuple[str, ...]
    n_trees: int
    max_depth: int
    functions: tuple[str, ...] = ARITHMETIC

    @property
    def own(self) -> tuple[OwnName, ...]:
        return tuple(name for name in dict.fromkeys(self.functions) if isinstance(name, OwnName))


def sum_of(terms: Terms) -> Formula:
    """The inverse of the entries' `terms`. A positive term leads, which saves a minus sign."""
    first, *rest = sorted(terms, key=lambda weighted: weighted[0] < 0)
    total = _multiple(*first)
    for weight, term in rest:
        total = Call("sub" if weight < 0 else "add", (total, _multiple(abs(weight), term)))
    return total


def _multiple(weight: float, term: Formula) -> Formula:
    if term == 1:
        return weight
    if weight == -1:
        return Call("sub", (0.0, term))
    return term if weight == 1 else Call("mul", (weight, term))
