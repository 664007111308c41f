"""The rules as a Python function that imports nothing."""

from collections.abc import Iterator, Sequence

from gpclust.gp.expression import Call
from gpclust.gp.primitive import Written
from gpclust.methods.rules.exports.arithmetic import OPERATORS, write
from gpclust.methods.rules.exports.branches import chain
from gpclust.methods.rules.tree import Among, Node, RuleTree, Test
from gpclust.tables.kinds.categories import category_key

_HEAD = '''def predict(row):
    """The label of one row, which is a mapping from column names to values."""
'''
_HELPERS = {
    "number": """
    def number(name, fill):
        try:
            value = float(row[name])
        except (TypeError, ValueError):
            return fill
        return value if abs(value) < float("inf"){unless_code} else fill
""",
    "category": """
    def category(name):  # 1, 1.0, "1" and True are one category.
        value = row[name].item() if hasattr(row[name], "item") else row[name]
        if value is None or (isinstance(value, float) and value != value):
            return ""
        return str(int(value) if isinstance(value, (int, float)) and value % 1 == 0 else value)
""",
    "divide": """
    def divide(a, b):
        return a / b if b else 1.0
""",
}


def to_python(tree: RuleTree, gap_codes: Sequence[float] = ()) -> str:
    """The source of `predict(row)`. Numbers among `gap_codes` are gaps."""
    writer = _Writer(tree)
    body = "".join(f"    {line}\n" for line in writer.lines(tree.root))
    unless_code = f" and value not in {list(gap_codes)}" if gap_codes else ""
    helpers = "".join(source for name, source in _HELPERS.items() if name in writer.called)
    return f"{_HEAD}{helpers.format(unless_code=unless_code)}\n{body}"


class _Writer:
    def __init__(self, tree: RuleTree) -> None:
        self.tree = tree
        self.called: set[str] = set()

    def lines(self, node: Node) -> Iterator[str]:
        branches, last = chain(node)
        for test, answer, below in branches:
            yield f"if {self._test(test)}:" if answer else f"if not ({self._test(test)}):"
            yield from (f"    {line}" for line in self.lines(below))
        yield f"return {self.tree.classes[last.label]!r}"

    def _test(self, test: Test) -> str:
        if isinstance(test, Among):
            cell = self._call("category", repr(self.tree.names[test.column]))
            return f"{cell} in {[category_key(value) for value in test.values]}"
        divide = {"div": lambda a, b: Written(self._call("divide", a.text, b.text))}
        value = write(test.formula, self._cell, _float, OPERATORS | divide).text
        unless_overflow = 'float("inf") > ' if isinstance(test.formula, Call) else ""
        return f"{unless_overflow}{value} > {_float(test.threshold)}"

    def _cell(self, column: int) -> str:
        return self._call("number", repr(self.tree.names[column]), _float(self.tree.fills[column]))

    def _call(self, helper: str, *arguments: str) -> str:
        self.called.add(helper)
        return f"{helper}({', '.join(arguments)})"


def _float(value: float) -> str:
    return repr(float(value))
