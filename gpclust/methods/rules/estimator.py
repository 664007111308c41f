"""`ClusterRules`: a short list of evolved rules that reproduces any labels."""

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
from gpclust.methods.rules.exports import python, spreadsheet, text
from gpclust.methods.rules.exports.reading import rival_categories
from gpclust.methods.rules.labels import plain_classes, read_labels
from gpclust.methods.rules.model import (
    Among,
    Rule,
    RuleModel,
    Rules,
    all_tests,
    labels_of,
    rules_taken,
)
from gpclust.methods.rules.saving import Classes, Lists
from gpclust.methods.rules.table import SearchTable
from gpclust.methods.rules.validation import METHODS, validated_front
from gpclust.runtime.budgets import Budget
from gpclust.runtime.errors import InputError
from gpclust.runtime.sklearn_internals import (
    Constrained,
    Interval,
    StrOptions,
    at_least,
    check_parameters,
    parameter,
)
from gpclust.tables.estimators import AnyTable
from gpclust.tables.preparation import Preparation, new_numbers, prepare

_MOST_LEAVES = 256
_LEAST_AGREEMENT = 0.8
_FEW_VALUES = 20


@dataclass(kw_only=True, eq=False, repr=False)
class ClusterRules(AnyTable, Constrained, ClassifierMixin, Saveable):
    """Short rules, in a table's own columns and units, that say which rows have which label.

    A row takes the label of the first rule that it fits. docs/rules.md describes the method.

    Parameters
    ----------
    tests : {"plain", "sums"}, default="plain"
        A plain condition is on one column, such as `income > 52,000`. "sums" also tests evolved
        sums of columns, products and ratios, which agree a little better and are harder to read.
    max_leaves : int or None, default=None
        The most rules. None picks the fewest that agree about as well as any on held-out rows.
    max_evaluations : int, optional
        The most distinct individuals to score in growing the rules: lists of plain rules, each with
        its climb, or sums. Shorter lists come first. Each validation has a budget of its own.
    search : {"gp", "random"}, default="gp"
        "random" is the control: individuals are drawn afresh, and the best is kept.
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
        A row for each rule, in order: its `class`, the `rows` that it takes, its `coverage` of
        its class and its `precision`, all counted over the labelled rows given to `fit`.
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
    n_evaluations_ : int
        What growing the rules spent. `history_` has the count after each of its searches.
    seed_ : int
        The seed that repeats this fit.
    """

    tests: str = parameter("plain", StrOptions(set(METHODS)))
    max_leaves: int | None = parameter(
        None, Interval(Integral, 1, _MOST_LEAVES, closed="both"), None
    )
    max_evaluations: int | None = parameter(None, at_least(1), None)
    search: str = parameter("gp", StrOptions({"gp", "random"}))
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
        "_lists": Lists(),
        "_agreements": fields.Floats(("lists",)),
        "selected_": fields.Count(least=0),
        "n_evaluations_": fields.Count(least=0, derived=True),
        "history_": fields.Frame(derived=True),
    }

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Evolve rules that give the rows of X their labels y. Rows with no label are left out."""
        check_parameters(self)
        prepared = prepare(self, X)
        classes, places = read_labels(y, len(prepared.numbers))
        seed = draw_seed(self.random_state)
        table = SearchTable(
            prepared.numbers, _fills(prepared.preparation), prepared.preparation.kinds
        )
        budget = Budget(self.max_evaluations, self.search == "random")
        front = validated_front(
            METHODS[self.tests], table, places, self.max_leaves, seed, self.n_jobs, budget
        )
        sizes = np.bincount(places[places >= 0])
        self.preparation_, self.seed_ = prepared.preparation, seed
        self.classes_, self.n_clusters_ = classes, len(classes)
        self._lists = _counted(front.lists, table, places)
        self._agreements, self._commonest_share = front.agreements, float(sizes.max() / sizes.sum())
        self.n_evaluations_, self.history_ = budget.spent, budget.history("search")
        self.selected_, self.agreement_ = front.chosen, front.agreement
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Each row's label. A gap in numbers is the median, and one in categories is in no set."""
        numbers = new_numbers(self, X)
        return self.classes_[labels_of(self.model_.rules, numbers, self.model_.fills)]

    def select(self, row: int) -> Self:
        """Become the rules in the row of `front_` with this index, and return self."""
        if row not in self.front_.index:
            raise InputError(f"front_ has no row {row!r}: it has 0 to {len(self._lists) - 1}.")
        if row != self.selected_:
            self.selected_, self.agreement_ = int(row), float(self._agreements[int(row)])
        return self

    def sentences(self) -> list[text.Sentence]:
        """Each rule's `label`, `text`, `n_rows`, `coverage` and `precision`, in their order."""
        return text.sentences(self.model_)

    def to_text(self) -> str:
        """The rules as sentences, with their coverage, precision and held-out agreement."""
        return text.to_text(self.model_, self.summary())

    def summary(self) -> str:
        """One sentence on how well the rules agree with the labels of held-out rows."""
        return text.summary_of(self.model_, self.agreement_, self.describes_)

    def to_python(self) -> str:
        """The source of `predict(row)`, which imports nothing. A row maps headings to cells."""
        return python.to_python(self.model_)

    def to_sql(self, dialect: str | None = None, *, fold_names: bool = False) -> str:
        """One CASE expression over the table's columns. It is NULL where it cannot read a cell.

        Parameters
        ----------
        dialect : {"sqlite", "duckdb", "postgres", "mysql", "sqlserver", "bigquery", "snowflake"}
            By default, the expression runs in both SQLite and DuckDB.
        fold_names : bool, default=False
            Whether the table was created without quotes around its column names, which
            PostgreSQL then puts in lower case, and Snowflake in upper case.
        """
        from gpclust.methods.rules.exports.sql import to_sql  # sqlglot is slow to import.

        return to_sql(self.model_, dialect, fold_names)

    def to_spreadsheet(self) -> str:
        """One formula for row 2 of a sheet that has the table's columns in order, from A."""
        return spreadsheet.to_spreadsheet(self.model_)

    @property
    def model_(self) -> RuleModel:
        """The selected rules, with all that an export needs."""
        check_is_fitted(self, "selected_")
        rules, classes = self._lists[self.selected_], plain_classes(self.classes_)
        return RuleModel(rules, classes, self.schema_, _fills(self.preparation_))

    @property
    def rules_(self) -> pd.DataFrame:
        rows = [(r.label, r.n_rows, r.coverage, r.precision) for r in self.model_.rules]
        rules = pd.DataFrame(rows, columns=["class", "rows", "coverage", "precision"])
        return rules.assign(**{"class": self.classes_[rules["class"]]})

    @property
    def front_(self) -> pd.DataFrame:
        check_is_fitted(self, "selected_")
        sizes = [(len(rules), self._count_mentions(rules)) for rules in self._lists]
        front = pd.DataFrame(sizes, columns=["n_leaves", "n_mentions"])
        return front.assign(agreement=self._agreements)

    @property
    def n_leaves_(self) -> int:
        return len(self.model_.rules)

    @property
    def n_mentions_(self) -> int:
        return self._count_mentions(self.model_.rules)

    @property
    def describes_(self) -> bool:
        check_is_fitted(self, "selected_")
        return self.agreement_ >= max(_LEAST_AGREEMENT, (1 + self._commonest_share) / 2)

    def for_sharing(self) -> Self:
        """Longer lists that pick out values of a column such as names are left out too."""
        names, kinds = self.schema_.names, self.preparation_.kinds
        kept: dict[str, set[int]] = {}
        lists: list[Rules] = []
        for rules in self._lists:
            tests = [test for test in all_tests(rules) if isinstance(test, Among)]
            new = (kinds[test.column] for test in tests if names[test.column] not in kept)
            if len(lists) > self.selected_ and any(len(k.features("")) > _FEW_VALUES for k in new):
                break
            lists.append(rules)
            for column, codes in tests:
                read = kept.setdefault(names[column], set())
                read.update(codes, rival_categories(kinds[column], codes))
        twin = self._keeping_categories(kept)
        twin._lists, twin._agreements = lists, self._agreements[: len(lists)]
        return twin

    def check_loaded(self) -> None:
        fields.require(self.selected_ < len(self._lists), "the selected rules are not there")
        fields.require(self.preparation_.medians is not None, "nothing fills its gaps")

    def _count_mentions(self, rules: Rules) -> int:
        """Sums are grown as a tree, in which rules share all their tests but the last."""
        first = -1 if self.tests == "sums" else 0
        return sum(len(test.columns) for rule in rules for test, _ in rule.conditions[first:])


def _fills(preparation: Preparation) -> np.ndarray:
    """The medians, without the stray last digits that averaging two values leaves."""
    return np.array([float(f"{median:.15g}") for median in np.asarray(preparation.medians)])


def _counted(lists: list[Rules], table: SearchTable, places: np.ndarray) -> list[Rules]:
    """With their figures, given each row's place among the classes, or -1."""
    numbers, counted = np.asfortranarray(table.numbers), []  # Tests read columns.
    width = places.max() + 2  # The rows without a label are counted first, and dropped.
    for rules in lists:
        cells = rules_taken(rules, numbers, table.fills) * width + (places + 1)
        counts = np.bincount(cells, minlength=len(rules) * width).reshape(-1, width)[:, 1:]
        sizes, figures = counts.sum(axis=0).tolist(), []
        for (conditions, label, *_), taken in zip(rules, counts.tolist(), strict=True):
            n, right = sum(taken), taken[label]
            figures.append(Rule(conditions, label, n, right / sizes[label], right / max(n, 1)))
        counted.append(tuple(figures))
    return counted
