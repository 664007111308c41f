"""Trees of rules in a model file."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from gpclust.formats.fields import Count, Field, Sizes, require, require_shape
from gpclust.gp.expression import Call, walk
from gpclust.gp.formula import format_formula, parse_formula
from gpclust.methods.rules.labels import plain_classes
from gpclust.methods.rules.tree import RULE_FUNCTIONS, Above, Among, Leaf, Node, Split
from gpclust.tables.kinds.base import Kind
from gpclust.tables.kinds.categories import Category


@dataclass(frozen=True)
class Classes(Field):
    def encode(self, value: np.ndarray, model: Any) -> Any:
        return list(plain_classes(value))

    def decode(self, data: Any, model: Any, sizes: Sizes) -> np.ndarray:
        require(isinstance(data, list), "it is not a list")
        require(all(isinstance(label, str | int | float) for label in data), "a label is not one")
        require_shape((len(data),), ("clusters",), sizes)
        return np.array(data, None if {*map(type, data)} in ({int}, {float}, {bool}) else object)


@dataclass(frozen=True)
class Roots(Field):
    """A list of trees, whose length is the size called "trees"."""

    def encode(self, value: list[Node], model: Any) -> Any:
        return [_encode(root) for root in value]

    def decode(self, data: Any, model: Any, sizes: Sizes) -> list[Node]:
        require_shape((len(data),), ("trees",), sizes)
        return [_decode(root, model.preparation_.kinds, sizes["clusters"]) for root in data]


def _encode(node: Node) -> dict[str, Any]:
    if isinstance(node, Leaf):
        return node._asdict()
    test, children = node.test, {"yes": _encode(node.yes), "no": _encode(node.no)}
    if isinstance(test, Above):
        return {"formula": format_formula(test.formula), "above": test.threshold, **children}
    return {"column": test.column, "among": list(test.codes), **children}


def _decode(data: dict[str, Any], kinds: list[Kind], n_classes: int) -> Node:
    if "label" in data:
        shares = float(data["coverage"]), float(data["precision"])
        return Leaf(_place(data["label"], n_classes), int(data["n_rows"]), *shares)
    test = _above(data, kinds) if "formula" in data else _among(data, kinds)
    return Split(test, *(_decode(data[side], kinds, n_classes) for side in ("yes", "no")))


def _above(data: dict[str, Any], kinds: list[Kind]) -> Above:
    test = Above(parse_formula(data["formula"]), float(data["above"]))
    require(math.isfinite(test.threshold), "a threshold is not finite")
    known = {f"F{column}" for column, kind in enumerate(kinds) if kind.is_measured}
    for node in walk(test.formula):
        if isinstance(node, Call):
            require(node.function in RULE_FUNCTIONS, f"a test has {node.function}")
            require(node.function != "div" or node.arguments[1] in known, "a divisor is no column")
        elif isinstance(node, str):
            require(node in known, f"a test reads the unknown {node!r:.40}")
    require(test.columns, "a test reads no column")
    return test


def _among(data: dict[str, Any], kinds: list[Kind]) -> Among:
    kind = kinds[column := _place(data["column"], len(kinds))]
    values = kind.categories if isinstance(kind, Category) else ()
    codes = tuple(_place(code, len(values)) for code in data["among"])
    require(codes and None not in (values[code] for code in codes), "a test lists no category")
    return Among(column, tuple(values[code] for code in codes), codes)


def _place(data: Any, length: int) -> int:
    return Count(within="places", least=0).decode(data, None, {"places": length - 1})
