"""The kinds of column. A new kind is a module here, and its place in `KINDS`."""

from gpclust.tables.kinds.base import Kind
from gpclust.tables.kinds.categories import Category
from gpclust.tables.kinds.dates import Date
from gpclust.tables.kinds.numbers import Constant, Flag, Money, Number, Percentage
from gpclust.tables.kinds.ordered import Ordered
from gpclust.tables.kinds.unused import Unused
from gpclust.tables.kinds.vectors import Vector

# A column is of the first kind that takes it.
KINDS: list[type[Kind]] = [
    *(Ordered, Vector, Date, Unused),
    *(Flag, Constant, Money, Percentage, Number, Category),
]
