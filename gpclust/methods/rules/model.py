"""An ordered list of rules as plain data, and its one meaning, which every export reproduces."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gpclust.gp.expression import Formula, walk
from gpclust.gp.formula import evaluate
from gpclust.tables.kinds.categories import Value
from gpclust.tables.schema import Schema

RULE_FUNCTIONS = ("add", "sub", "mul", "div")


class Above(NamedTuple):
    """Yes where `formula > threshold`, in float64 and in the order written.

    The terminal F3 is a row's number 3, in the user's units, with the column's fill in place of a
    gap. A divisor is always one terminal, and `div` gives 1 where that is 0. So an overflow at any
    step that counts leaves a value that is not finite, which means no. A date or an ordered
    category is tested only by itself.
    """

    formula: Formula
    threshold: float

    @property
    def columns(self) -> list[int]:
        """One for each mention."""
        return [int(node[1:]) for node in walk(self.formula) if isinstance(node, str)]

    def holds(self, numbers: np.ndarray, fills: np.ndarray) -> np.ndarray:
        def read(terminal: str) -> np.ndarray:
            cells = numbers[:, int(terminal[1:])]
            return np.where(np.isfinite(cells), cells, fills[int(terminal[1:])])

        values = evaluate(self.formula, read)
        return np.isfinite(values) & (values > self.threshold)


class Among(NamedTuple):
    """Yes where a column has one of some categories. A gap or any other value means no."""

    column: int
    codes: tuple[int, ...]  # their places among the column's categories

    @property
    def columns(self) -> list[int]:
        return [self.column]

    def holds(self, numbers: np.ndarray, fills: np.ndarray) -> np.ndarray:
        return np.isin(numbers[:, self.column], self.codes)


class Missing(NamedTuple):
    """Yes where a column of amounts has a gap."""

    column: int

    @property
    def columns(self) -> list[int]:
        return [self.column]

    def holds(self, numbers: np.ndarray, fills: np.ndarray) -> np.ndarray:
        return np.isnan(numbers[:, self.column])


Test = Above | Among | Missing


class Condition(NamedTuple):
    test: Test
    answer: bool = True  # that the test must give. For a sum, it is always yes.


class Rule(NamedTuple):
    """Its figures are of the labelled rows that were given to `fit`."""

    conditions: tuple[Condition, ...]
    label: int  # a place among the classes
    n_rows: int = 0  # that the rule takes
    coverage: float = 0.0  # the share of its class that the rule takes
    precision: float = 0.0  # the share of the rows it takes that are of its class


# A row takes the first rule whose conditions it all meets. The last, and no other, has none.
Rules = tuple[Rule, ...]


class RuleModel(NamedTuple):
    rules: Rules
    classes: tuple[Value, ...]
    schema: Schema
    fills: np.ndarray  # for each of a row's numbers, what stands in for a gap

    @property
    def columns(self) -> list[int]:
        """Those of a row's numbers that the rules read."""
        return sorted({column for test in all_tests(self.rules) for column in test.columns})


def rules_taken(rules: Rules, numbers: np.ndarray, fills: np.ndarray) -> np.ndarray:
    """The place of each row's rule. `numbers` is as the schema reads rows, with NaN for a gap."""
    answers = {test: test.holds(numbers, fills) for test in set(all_tests(rules))}
    taken = np.full(len(numbers), len(rules) - 1)
    for place in reversed(range(len(rules) - 1)):
        met = [answers[test] == answer for test, answer in rules[place].conditions]
        taken[np.all(met, axis=0)] = place
    return taken


def labels_of(rules: Rules, numbers: np.ndarray, fills: np.ndarray) -> np.ndarray:
    return np.array([rule.label for rule in rules])[rules_taken(rules, numbers, fills)]


def all_tests(rules: Sequence[Rule]) -> list[Test]:
    return [condition.test for rule in rules for condition in rule.conditions]


def from_day(day: float) -> float:
    """The threshold above which lie a whole day, from midnight on, and all later ones."""
    return math.nextafter(math.ceil(day), -math.inf)
