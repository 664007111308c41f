"""Growing a tree a leaf at a time, and revisiting its tests once their children are grown."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from gpclust.methods.rules.model import Condition, Rule, Rules
from gpclust.methods.rules.sums.scoring import entropy, split_loss
from gpclust.methods.rules.sums.splitting import Proposal, Splitter, cheapest, mention_charge
from gpclust.methods.rules.sums.terms import Terms
from gpclust.methods.rules.table import SearchTable
from gpclust.runtime.budgets import Budget

# A split is worth the rows that it puts right, and this much for each nat that later ones can use.
_NAT_WORTH = 0.25
_LEAST_WORTH = 0.002  # as a share of all the rows
_NATS_A_ROW = 3  # what one wrong row is taken to cost


@dataclass(eq=False)
class _Branch:
    """A leaf until it has children, when its `proposal` becomes its test."""

    rows: np.ndarray
    label: int = 0
    is_searched: bool = False
    proposal: Proposal | None = None
    candidates: list[Terms] = field(default_factory=list)
    children: list["_Branch"] = field(default_factory=list)  # yes, no

    def walk(self) -> Iterator["_Branch"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def labels(self, rows: np.ndarray) -> np.ndarray:
        if not (self.children and self.proposal):
            return np.full(len(rows), self.label)
        yes, no = (child.labels(rows) for child in self.children)
        return np.where(self.proposal.holds[rows], yes, no)

    def rules(self) -> Rules:
        """One for each leaf, yes before no, without the tests that decide nothing."""
        if not (self.children and self.proposal):
            return (Rule((), self.label),)
        if len(reached := [child for child in self.children if len(child.rows)]) == 1:
            return reached[0].rules()
        yes, no = (child.rules() for child in self.children)
        if yes == no:
            return yes
        first = Condition(self.proposal.test)
        return (*(Rule((first, *rule.conditions), rule.label) for rule in yes), *no)


def search(
    table: SearchTable, classes: np.ndarray, most_rules: int, seed: int, budget: Budget
) -> dict[int, Rules]:
    """A list for each number of leaves that growth passes through, from 1 up."""
    grower = _Grower(table, classes, seed, budget)
    lists = {1: grower.root.rules()}
    for size in range(2, most_rules + 1):
        if not grower.add_leaf():
            break
        if size == min(most_rules, classes.max() + 1):
            for branch in list(grower.root.walk()):
                grower.revisit(branch)
        rules = grower.root.rules()
        lists[len(rules)] = rules
    return dict(sorted(lists.items()))


class _Grower:
    def __init__(self, table: SearchTable, classes: np.ndarray, seed: int, budget: Budget) -> None:
        self._budget = budget
        self._table, self._classes, self._random = table, classes, np.random.default_rng(seed)
        self.root = _Branch(np.arange(len(classes)))
        self._route(self.root, self.root.rows)

    def add_leaf(self) -> bool:
        """Split the leaf that gains most, if any gains. A leaf is searched once it might."""
        leaves = [branch for branch in self.root.walk() if not branch.children]
        worths = {leaf: self._worth(leaf) for leaf in leaves}
        while not (best := max(leaves, key=worths.__getitem__)).is_searched and worths[best] > 0:
            best.proposal = cheapest(*self._propose(best, best.rows, self._classes[best.rows]))
            best.is_searched = True
            worths[best] = self._worth(best)
        if worths[best] <= 0:
            return False
        best.children = [_Branch(best.rows), _Branch(best.rows)]
        self._route(best, best.rows)
        return True

    def _worth(self, leaf: _Branch) -> float:
        """What its split gains, less a charge, or before a search the most that any could."""
        classes = self._classes[leaf.rows]
        counts = np.bincount(classes, minlength=1)
        right, loss = len(classes), 0.0
        if leaf.is_searched:
            if leaf.proposal is None:
                return 0.0
            holds = leaf.proposal.holds[leaf.rows]
            right = sum(np.bincount(classes[side], minlength=1).max() for side in (holds, ~holds))
            loss = split_loss(holds, classes)
        worth = right - counts.max() + _NAT_WORTH * (entropy(counts) - loss)
        return worth - _LEAST_WORTH * len(self._classes)

    def _propose(self, branch: _Branch, rows: np.ndarray, classes: np.ndarray) -> list[Proposal]:
        splitter = Splitter(self._table, rows, classes)
        plain = splitter.plain()
        if plain and plain.cost <= 1.5 * splitter.charge:  # No formula can cost less.
            return [plain]
        seed = int(self._random.integers(2**31))
        return list(filter(None, [plain, splitter.evolved(seed, branch.candidates, self._budget)]))

    def revisit(self, branch: _Branch) -> None:
        """Fit its test to the rows for which it matters: those that just one child gets right."""
        if not (branch.children and branch.proposal):
            return
        truth = self._classes[branch.rows]
        yes, no = (child.labels(branch.rows) == truth for child in branch.children)
        rows, wanted = branch.rows[yes != no], yes[yes != no]
        if wanted.all() or not wanted.any():
            return
        charge = mention_charge(self._table, len(rows))

        def errors(proposal: Proposal) -> int:
            wrong = int(np.count_nonzero(proposal.holds[rows] != wanted))
            return min(wrong, len(rows) - wrong)

        def cost(proposal: Proposal) -> float:
            return _NATS_A_ROW * errors(proposal) + charge * len(proposal.test.columns)

        # The present test was fitted to more rows, so a new one must gain about a mention's worth.
        current = branch.proposal
        if (to_beat := cost(current) - 0.9 * charge) <= charge:
            return
        best = min(self._propose(branch, rows, wanted), key=cost, default=current)
        if cost(best) < to_beat and errors(best) <= errors(current):
            if np.mean(best.holds[rows] == wanted) < 0.5:
                branch.children.reverse()
            branch.proposal = best
            self._route(branch, branch.rows)

    def _route(self, branch: _Branch, rows: np.ndarray) -> None:
        branch.rows = rows
        if branch.children and branch.proposal:
            holds = branch.proposal.holds[rows]
            for child, side in zip(branch.children, (holds, ~holds), strict=True):
                self._route(child, rows[side])
        elif len(rows):
            branch.label = int(np.bincount(self._classes[rows]).argmax())
