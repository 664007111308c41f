"""The rules as one CASE expression of standard SQL, which SQLite and DuckDB also run."""

import sys
from collections.abc import Iterator, Sequence
from typing import Any

from gpclust.gp.expression import Call
from gpclust.gp.primitive import PRODUCT, Written
from gpclust.methods.rules.exports.arithmetic import OPERATORS, number_text, write
from gpclust.methods.rules.exports.branches import chain, columns_in
from gpclust.methods.rules.tree import Among, Leaf, Node, RuleTree, Test
from gpclust.runtime.errors import InputError
from gpclust.tables.kinds.categories import category_key

# As databases print what is no finite number, and as CSV files write a gap. SQLite takes such
# text for 0, and DuckDB takes NaN for the largest of numbers.
_NO_NUMBER = "'', '?', 'na', 'n/a', 'nan', '-nan', 'inf', '-inf', 'infinity', '-infinity'"
_LONGEST_NUMBER = 40


def to_sql(tree: RuleTree, gap_codes: Sequence[float] = ()) -> str:
    """Numbers among `gap_codes` are gaps."""
    _check_names(tree)
    return "\n".join(_Writer(tree, gap_codes).case(tree.root))


class _Writer:
    def __init__(self, tree: RuleTree, gap_codes: Sequence[float]) -> None:
        self.tree, self.gap_codes = tree, gap_codes

    def case(self, node: Node) -> Iterator[str]:
        branches, last = chain(node)
        yield "CASE"
        if not branches:
            yield f"  WHEN 1 = 1 THEN {self._label(last)}"
        for test, answer, below in branches:
            condition = self._test(test) if answer else f"({self._test(test)}) IS NOT TRUE"
            yield f"  WHEN {condition}"
            if isinstance(below, Leaf):
                yield f"    THEN {self._label(below)}"
            else:
                yield "    THEN"
                yield from (f"    {line}" for line in self.case(below))
        if branches:
            yield f"  ELSE {self._label(last)}"
        yield "END"

    def _label(self, leaf: Leaf) -> str:
        label = self.tree.classes[leaf.label]
        if isinstance(label, str):
            return _quoted(label)
        return _double(label) if isinstance(label, float) else str(label).upper()

    def _test(self, test: Test) -> str:
        if isinstance(test, Among):
            return _among(_quoted(self.tree.names[test.column], '"'), test.values)
        value = write(test.formula, self._cell, _double, OPERATORS | {"div": _divide}).text
        threshold = _double(test.threshold)
        if not isinstance(test.formula, Call):
            return f"{value} > {threshold}"
        # Above the threshold and finite, without writing the value twice.
        return f"NULLIF({value}, {threshold}) BETWEEN {threshold} AND {_double(sys.float_info.max)}"

    def _cell(self, column: int) -> str:
        name = _quoted(self.tree.names[column], '"')
        value = f"CAST({name} AS DOUBLE PRECISION)"
        for code in self.gap_codes:
            value = f"NULLIF({value}, {_double(code)})"
        is_number = f"LOWER(CAST({name} AS VARCHAR({_LONGEST_NUMBER}))) NOT IN ({_NO_NUMBER})"
        fill = _double(self.tree.fills[column])
        cell = f"CASE WHEN {is_number} THEN {value}"
        return f"COALESCE({cell} END, {fill})" if self.gap_codes else f"{cell} ELSE {fill} END"


def _divide(a: Written, b: Written) -> Written:
    return Written(f"CASE WHEN {b.text} = 0 THEN 1E0 ELSE {a.within(PRODUCT)} / {b.text} END")


def _among(name: str, values: Sequence[Any]) -> str:
    if all(isinstance(value, str) for value in values):
        return f"{name} IN ({', '.join(map(_quoted, values))})"
    # A table may keep such a category as a boolean, an integer, a float or text.
    words = [word for value in values for word in _spellings(value)]
    longest = max(_LONGEST_NUMBER, *map(len, words)) + 1
    return f"CAST({name} AS VARCHAR({longest})) IN ({', '.join(map(_quoted, words))})"


def _spellings(value: Any) -> list[str]:
    words = [category_key(value)]
    if not isinstance(value, str) and value % 1 == 0:
        words.append(f"{words[0]}.0")
    if isinstance(value, bool):
        words += [str(value), str(value).lower(), str(value).upper()]
    return words


def _double(value: float) -> str:
    """Without an exponent, a literal is an integer or an exact decimal."""
    text = number_text(value).upper()
    return text if "E" in text else f"{text}E0"


def _quoted(text: str, mark: str = "'") -> str:
    if "\0" in text:
        raise InputError(f"SQL cannot hold the NUL character in {text!r:.60}; take it out.")
    return mark + text.replace(mark, 2 * mark) + mark


def _check_names(tree: RuleTree) -> None:
    """A database would take one column for another, and give wrong labels without a word."""
    folded = [name.encode(errors="replace").lower() for name in tree.names]
    for column in columns_in(tree):
        name = tree.names[column]
        if not name:
            raise InputError("SQL cannot refer to a column whose name is empty; give it one.")
        if folded.count(folded[column]) > 1:
            raise InputError(
                f"SQL cannot tell the column {name!r:.60} from another whose name differs only "
                "in letter case; rename one."
            )
