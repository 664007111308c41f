"""`ClusterRules`: a small tree of evolved tests that reproduces any labels."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from gpclust.formats import fields
from gpclust.formats.saving import Saveable
from gpclust.methods.evolution import draw_seed
from gpclust.methods.rules.exports import python, spreadsheet, sql, text
from gpclust.methods.rules.exports.reading import gap_codes
from gpclust.methods.rules.labels import plain_classes, read_labels
from gpclust.methods.rules.saving import Classes, Roots
from gpclust.methods.rules.splitting import Table
from gpclust.methods.rules.tree import (
    Among,
    Leaf,
    Node,
    RuleTree,
    Split,
    count_mentions,
    rules_of,
    splits_of,
)
from gpclust.methods.rules.validation import validated_front
from gpclust.runtime.errors import InputError
from gpclust.runtime.sklearn_internals import (
    Constrained,
    Interval,
    at_least,
    check_parameters,
    parameter,
)
from gpclust.tables.estimators import AnyTable
from gpclust.tables.kinds.categories import UNSEEN, Category
from gpclust.tables.preparation import Preparation, Prepared, new_numbers, prepare

_MOST_LEAVES = 256
_LEAST_AGREEMENT = 0.8
_FEW_VALUES = 20


@dataclass(kw_only=True, eq=False, repr=False)
class ClusterRules(AnyTable, Constrained, ClassifierMixin, Saveable):
    """Short rules, in a table's own columns and units, that say which rows have which label.

    A test is a threshold on a column or on an evolved sum of columns, products and ratios, or else
    a set of categories. docs/rules.md describes the method.

    Parameters
    ----------
    max_leaves : int or None, default=None
        The most rules. None picks the fewest that agree about as well as any on held-out rows.
    ordered : dict, optional
        For a column of ordered categories, its values from low to high.
    keep_columns : list of str, optional
        Columns to use although they look like ids or dates.
    random_state : int, RandomState or None, default=None
        One seed gives one answer, whatever `n_jobs` is.
    n_jobs : int or None, default=None
        Threads, of which up to four are used. -1 is every core.

    Attributes
    ----------
    classes_ : ndarray
        The labels, sorted. There are `n_clusters_` of them, and noise, -1, counts as one.
    rules_ : DataFrame
        A row for each rule: its `class`, the `rows` that it takes, its `coverage` of its class and
        its `precision`, all counted over the labelled rows given to `fit`.
    agreement_ : float
        The share of held-out rows that get their own label from rules grown without them. The
        rows are in three parts, each scored at the size that the other two pick. Under 1,500 rows
        this is cross-validation, and the final rules are grown on all the rows.
    describes_ : bool
        Whether `agreement_` is at least 0.8, with at most half the errors of giving every row the
        commonest label. If not, rules this short do not describe the labels.
    n_leaves_, n_mentions_ : int
        The number of rules, and how often a column is named over all the tests.
    front_ : DataFrame
        A row for each size, with `n_leaves`, `n_mentions` and held-out `agreement`. See `select`.
    selected_ : int
        The row of `front_` in use.
    schema_ : Schema
        Each column's kind and spelling, and why it is used or not.
    set_aside_ : dict
        Why, for each column of ids, dates or free text, which no test reads.
    seed_ : int
        The seed that repeats this fit.
    """

    max_leaves: int | None = parameter(
        None, Interval(Integral, 1, _MOST_LEAVES, closed="both"), None
    )
    random_state: int | np.random.RandomState | None = parameter(None, "random_state")
    n_jobs: int | None = parameter(
        None, Interval(Integral, None, -1, closed="right"), at_least(1), None
    )

    saved_fields: ClassVar[Mapping[str, fields.Field]] = {
        "preparation_": fields.FittedPreparation(),
        "n_clusters_": fields.Count("clusters"),
        "classes_": Classes(),
        "seed_": fields.Count(least=0),
        "agreement_": fields.Number(),
        "_commonest_share": fields.Number(),
        "_roots": Roots(),
        "_agreements": fields.Floats(("trees",)),
        "selected_": fields.Count(least=0),
    }

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Evolve rules that give the rows of X their labels y. Rows with no label are left out."""
        check_parameters(self)
        prepared = prepare(self, X)
        classes, places = read_labels(y, len(prepared.numbers))
        seed = draw_seed(self.random_state)
        table = _table(prepared)
        front = validated_front(table, places, self.max_leaves, seed, self.n_jobs)
        sizes = np.bincount(places[places >= 0])
        self.preparation_, self.seed_ = prepared.preparation, seed
        self.classes_, self.n_clusters_ = classes, len(classes)
        self._roots = [_counted(root, table, places, places >= 0, sizes) for root in front.roots]
        self._agreements, self._commonest_share = front.agreements, float(sizes.max() / sizes.sum())
        self.selected_, self.agreement_ = front.chosen, front.agreement
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Each row's label. A gap in numbers is the median, and one in categories is in no set."""
        places = self.tree_.predict(new_numbers(self, X))
        return self.classes_[places]

    def select(self, row: int) -> Self:
        """Become the rules in the row of `front_` with this index, and return self."""
        if row not in self.front_.index:
            raise InputError(f"front_ has no row {row!r}: it has 0 to {len(self._roots) - 1}.")
        if row != self.selected_:
            self.selected_, self.agreement_ = int(row), float(self._agreements[int(row)])
        return self

    def to_text(self) -> str:
        """The rules as sentences, with their coverage, precision and held-out agreement."""
        summary = text.summary_of(self.tree_, self.agreement_, self.describes_)
        return text.to_text(self.tree_, gap_codes(self.schema_), summary)

    def to_python(self) -> str:
        """The source of `predict(row)`, which imports nothing. A row maps names to values."""
        return python.to_python(self.tree_, gap_codes(self.schema_))

    def to_sql(self) -> str:
        """One CASE expression over the table's columns, for SQLite, DuckDB and standard SQL."""
        return sql.to_sql(self.tree_, gap_codes(self.schema_))

    def to_spreadsheet(self) -> str:
        """One formula for row 2 of a sheet that has the table's columns in order, from A."""
        return spreadsheet.to_spreadsheet(self.tree_, gap_codes(self.schema_))

    @property
    def tree_(self) -> RuleTree:
        check_is_fitted(self, "selected_")
        names, fills = tuple(self.schema_.names), _fills(self.preparation_)
        return RuleTree(self._roots[self.selected_], plain_classes(self.classes_), names, fills)

    @property
    def rules_(self) -> pd.DataFrame:
        leaves = [leaf for _, leaf in rules_of(self.tree_.root)]
        rules = pd.DataFrame(leaves, columns=["class", "rows", "coverage", "precision"])
        return rules.assign(**{"class": self.classes_[rules["class"]]})

    @property
    def front_(self) -> pd.DataFrame:
        check_is_fitted(self, "selected_")
        sizes = [(len(list(rules_of(root))), count_mentions(root)) for root in self._roots]
        front = pd.DataFrame(sizes, columns=["n_leaves", "n_mentions"])
        return front.assign(agreement=self._agreements)

    @property
    def n_leaves_(self) -> int:
        return len(list(rules_of(self.tree_.root)))

    @property
    def n_mentions_(self) -> int:
        return count_mentions(self.tree_.root)

    @property
    def describes_(self) -> bool:
        check_is_fitted(self, "selected_")
        return self.agreement_ >= max(_LEAST_AGREEMENT, (1 + self._commonest_share) / 2)

    def for_sharing(self) -> Self:
        """Larger rules that pick out values of a column such as names are left out too."""
        names, kinds = self.schema_.names, self.preparation_.kinds
        kept: dict[str, set[int]] = {}
        roots: list[Node] = []
        for root in self._roots:
            tests = [split.test for split in splits_of(root) if isinstance(split.test, Among)]
            new = (kinds[test.column] for test in tests if names[test.column] not in kept)
            if len(roots) > self.selected_ and any(len(k.features("")) > _FEW_VALUES for k in new):
                break
            roots.append(root)
            for test in tests:
                kept.setdefault(names[test.column], set()).update(test.codes)
        twin = self._keeping_categories(kept)
        twin._roots, twin._agreements = roots, self._agreements[: len(roots)]
        return twin

    def check_loaded(self) -> None:
        fields.require(self.selected_ < len(self._roots), "the selected rules are not there")
        fields.require(self.preparation_.medians is not None, "nothing fills its gaps")


def _fills(preparation: Preparation) -> np.ndarray:
    """The medians, without the stray last digits that averaging two values leaves."""
    return np.array([float(f"{median:.15g}") for median in np.asarray(preparation.medians)])


def _table(prepared: Prepared) -> Table:
    preparation, cells = prepared.preparation, np.array(prepared.numbers.T, order="C")
    kinds = enumerate(preparation.kinds)
    categories = {column: kind.categories for column, kind in kinds if isinstance(kind, Category)}
    fills = _fills(preparation)
    fills[list(categories)] = UNSEEN
    np.copyto(cells, fills[:, None], where=np.isnan(cells))
    varying = np.array(prepared.varying, int)
    numeric = preparation.columns[varying[~preparation.is_category[varying]]]
    return Table(cells, numeric, categories)


def _counted(
    node: Node, table: Table, places: np.ndarray, reaches: np.ndarray, sizes: np.ndarray
) -> Node:
    """With each leaf's figures, given which rows reach the node, and the classes' sizes."""
    if isinstance(node, Leaf):
        n_rows, right = int(reaches.sum()), int((places[reaches] == node.label).sum())
        return Leaf(node.label, n_rows, right / int(sizes[node.label]), right / max(n_rows, 1))
    holds = table.holds(node.test)
    yes = _counted(node.yes, table, places, reaches & holds, sizes)
    return Split(node.test, yes, _counted(node.no, table, places, reaches & ~holds, sizes))
