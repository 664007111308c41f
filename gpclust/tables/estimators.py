"""What an estimator says about the tables that it takes, and what it shows of them afterwards."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from gpclust.runtime.errors import InputError
from gpclust.tables.schema import Schema

if TYPE_CHECKING:
    from gpclust.tables.preparation import Preparation


class TakesTables(BaseEstimator):
    """By default it takes numbers without gaps, and uses all the columns of a frame."""

    takes_any_table: ClassVar[bool] = False
    preparation_: "Preparation"

    def reading_options(self) -> dict[str, Any]:
        """How its training table is read, as for `read_table`."""
        return {}

    @property
    def schema_(self) -> Schema:
        """Each column's kind and spelling, and why it is used or not."""
        return self.preparation_.schema

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = tags.input_tags.string = self.takes_any_table
        return tags


@dataclass(kw_only=True, eq=False, repr=False)
class AnyTable(TakesTables):
    """It takes a table as it is, with text, ids, dates and gaps."""

    ordered: Mapping[str, Sequence[Any]] | None = None
    keep_columns: Sequence[str] | None = None

    takes_any_table: ClassVar[bool] = True

    def reading_options(self) -> dict[str, Any]:
        if not isinstance(self.ordered, Mapping | None):
            raise InputError('ordered takes a mapping, such as {"size": ["S", "M", "L"]}.')
        given = {"ordered": self.ordered, "keep_columns": self.keep_columns}
        return {"categories": True, "missing": "impute", **given}

    @property
    def set_aside_(self) -> dict[str, str]:
        """Why, for each column of the table that plays no part."""
        return {column.name: column.reason for column in self.schema_ if not column.is_used}
