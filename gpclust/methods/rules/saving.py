"""Lists of rules in a model file."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from gpclust.formats.fields import Count, Field, Sizes, require, require_shape
from gpclust.gp.expression import Call, walk
from gpclust.gp.formula import format_formula, parse_formula
from gpclust.methods.rules.labels import plain_classes
from gpclust.methods.rules.model import (
    RULE_FUNCTIONS,
    Above,
    Among,
    Condition,
    Missing,
    Rule,
    Rules,
)
from gpclust.tables.kinds.base import Kind
from gpclust.tables.kinds.categories import Category
from gpclust.tables.kinds.dates import Date
from gpclust.tables.kinds.ordered import Ordered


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
class Lists(Field):
    """Their number is the size called "lists"."""

    def encode(self, value: list[Rules], model: Any) -> Any:
        return [[_encode(rule) for rule in rules] for rules in value]

    def decode(self, data: Any, model: Any, sizes: Sizes) -> list[Rules]:
        require_shape((len(data),), ("lists",), sizes)
        kinds, n_classes = model.preparation_.kinds, sizes["clusters"]
        lists = [tuple(_decode(rule, kinds, n_classes) for rule in rules) for rules in data]
        for *rules, last in lists:
            is_whole = all(rule.conditions for rule in rules) and not last.conditions
            require(is_whole, "only the last rule must be without conditions")
        return lists


def _encode(rule: Rule) -> dict[str, Any]:
    conditions = []
    for test, answer in rule.conditions:
        data: dict[str, Any]
        match test:
            case Above(formula, threshold):
                data = {"formula": format_formula(formula), "above": threshold}
            case Among(column, codes):
                data = {"column": column, "among": list(codes)}
            case Missing(column):
                data = {"missing": column}
        conditions.append(data if answer else data | {"answer": False})
    return rule._asdict() | {"conditions": conditions}


def _decode(data: dict[str, Any], kinds: list[Kind], n_classes: int) -> Rule:
    conditions = tuple(_condition(condition, kinds) for condition in data["conditions"])
    figures = int(data["n_rows"]), float(data["coverage"]), float(data["precision"])
    return Rule(conditions, _place(data["label"], n_classes), *figures)


def _condition(data: dict[str, Any], kinds: list[Kind]) -> Condition:
    answer = bool(data.get("answer", True))
    if "formula" in data:
        test = _above(data, kinds)
        require(answer or isinstance(test.formula, str), "a sum's answer is no")
        return Condition(test, answer)
    if "among" in data:
        return Condition(_among(data, kinds), answer)
    column = _place(data["missing"], len(kinds))
    require(kinds[column].is_measured, "a test for gaps reads categories")
    return Condition(Missing(column), answer)


def _above(data: dict[str, Any], kinds: list[Kind]) -> Above:
    test = Above(parse_formula(data["formula"]), float(data["above"]))
    require(math.isfinite(test.threshold), "a threshold is not finite")
    barred = (Category,) if isinstance(test.formula, str) else (Category, Date, Ordered)
    known = {f"F{column}" for column, kind in enumerate(kinds) if not isinstance(kind, barred)}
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
    return Among(column, codes)


def _place(data: Any, length: int) -> int:
    return Count(within="places", least=0).decode(data, None, {"places": length - 1})
