"""Evolving a whole list of plain rules: the best list is mutated, and climbs from there."""

from typing import NamedTuple

import numpy as np

from gpclust.methods.rules.model import Among, Condition, Missing, Rule, Rules, rules_taken
from gpclust.methods.rules.plain.candidates import candidate_tests
from gpclust.methods.rules.plain.climbing import as_bits, climb
from gpclust.methods.rules.table import SearchTable
from gpclust.runtime.budgets import Budget

MOST_CONDITIONS = 3
_MUTATIONS = 300  # of the list with a rule for each class
_MUTATIONS_BY_THE_WAY = 20  # of a list of any other length
_SHORT = 10  # A longer list is slower to climb, and gets fewer mutations.
# A condition must put right this many rows and this share of them, or else this share of its class.
_COST_IN_ROWS, _COST_AS_SHARE, _COST_IN_CLASS = 0.5, 0.002, 0.1


class Individual(NamedTuple):
    """As `climbing` has a list."""

    slots: np.ndarray
    labels: np.ndarray
    score: float


def search(
    table: SearchTable, classes: np.ndarray, most_rules: int, seed: int, budget: Budget
) -> dict[int, Rules]:
    """A list of each length that is worth having, from 1 up."""
    evolution = Evolution(table, classes, seed)
    sizes = np.bincount(classes)
    largest_first = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    best = evolution.climbed(np.zeros((1, MOST_CONDITIONS), int), largest_first[:1])
    lists = {1: evolution.rules_of(best)}
    if len(largest_first) == 1 or not evolution.tests:
        return lists
    for length in range(2, most_rules + 1):
        # Every class gets a rule before any gets a second.
        newcomer = largest_first[length - 1 : length]
        best = evolution.lengthened(best, newcomer if len(newcomer) else largest_first)
        is_full = length == min(most_rules, len(largest_first))
        n_mutations = _MUTATIONS if is_full else _MUTATIONS_BY_THE_WAY
        best = evolution.evolved(best, int(n_mutations * min(_SHORT / length, 1) ** 2), budget)
        rules = evolution.rules_of(best)
        lists[len(rules)] = rules
    return dict(sorted(lists.items()))


class Evolution:
    def __init__(self, table: SearchTable, classes: np.ndarray, seed: int) -> None:
        self.random, self._table = np.random.default_rng(seed), table
        costs = candidate_tests(table, classes)
        self.tests = list(costs)
        answers = [np.ones(len(classes), bool), *map(table.holds, self.tests)]
        self._bits = np.ascontiguousarray(as_bits(np.array(answers)).T)
        self._members = as_bits(classes == np.arange(classes.max() + 1)[:, None])
        unit = _COST_IN_ROWS + _COST_AS_SHARE * len(classes)
        units = np.minimum(unit, _COST_IN_CLASS * np.bincount(classes))
        self._costs = np.outer(units, [0, *costs.values()])

    def climbed(self, slots: np.ndarray, labels: np.ndarray) -> Individual:
        slots[-1] = 0
        score = climb(slots, labels, self._bits, self._members, self._costs)
        return Individual(slots, labels, score)

    def lengthened(self, parent: Individual, labels: np.ndarray) -> Individual:
        """With a rule in front for whichever of these labels gains most."""
        slots = np.pad(parent.slots, ((1, 0), (0, 0)))
        children = [self.climbed(slots.copy(), np.r_[label, parent.labels]) for label in labels]
        return max(children, key=lambda child: child.score)

    def evolved(self, best: Individual, n_mutations: int, budget: Budget) -> Individual:
        for _ in range(n_mutations):
            slots, labels = self.drawn(best) if budget.is_random else self.mutated(best)
            if not budget.pays_for(slots.tobytes() + labels.tobytes()):
                break
            child = self.climbed(slots, labels)
            if child.score >= best.score:
                best = child
        budget.end_round()
        return best

    def drawn(self, like: Individual) -> tuple[np.ndarray, np.ndarray]:
        """Rules for the same labels, in a random order, each begun from a random condition."""
        slots, n_tests = np.zeros_like(like.slots), len(self.tests)
        slots[:, -1] = self.random.integers(-n_tests, n_tests + 1, len(slots))
        return slots, self.random.permutation(like.labels)

    def mutated(self, parent: Individual) -> tuple[np.ndarray, np.ndarray]:
        """One or two rules are each moved, or begun again from a random condition, or both."""
        slots, labels = parent.slots.copy(), parent.labels
        for _ in range(self.random.integers(1, 3)):
            rule, place = self.random.integers(len(labels), size=2)
            moves, restarts = [(True, False), (False, True), (True, True)][self.random.integers(3)]
            if restarts:
                slots[rule] = 0
                slots[rule, -1] = self.random.integers(-len(self.tests), len(self.tests) + 1)
            if moves:
                order = np.insert(np.delete(np.arange(len(labels)), rule), place, rule)
                slots, labels = slots[order], labels[order]
        return slots, labels

    def rules_of(self, individual: Individual) -> Rules:
        """Without the rules that take no row, or that change no row's label."""
        rules = []
        for slots, label in zip(individual.slots.tolist(), individual.labels.tolist(), strict=True):
            conditions = [Condition(self.tests[abs(slot) - 1], slot > 0) for slot in slots if slot]
            rules.append(Rule(tuple(conditions), label))
            if not conditions:
                break
        taken = rules_taken(tuple(rules), self._table.numbers, self._table.fills)
        *rules, last = [rules[place] for place in np.unique(taken)]
        while rules and rules[-1].label == last.label:
            rules.pop()
        match rules:
            case [*others, Rule([Condition(Among() | Missing() as test, False)], label)]:
                # "Is north" says more than "is not north".
                return (*others, Rule((Condition(test),), last.label), Rule((), label))
        return (*rules, Rule((), last.label))
