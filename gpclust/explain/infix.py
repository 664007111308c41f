"""Formulas written with operators, bracketed so that they are worked out in the same order."""

from abc import ABC, abstractmethod
from string import Template

from gpclust.explain.description import Description
from gpclust.gp.expression import Call, Formula
from gpclust.gp.primitive import ATOM, SUM, Spelling, Written


class Notation(ABC):
    """A subclass says how leaves are spelt, and which of a primitive's spellings it takes."""

    def __init__(self, description: Description) -> None:
        self._description = description

    @abstractmethod
    def terminal(self, name: str) -> str: ...

    @abstractmethod
    def spelling(self, call: Call) -> Spelling: ...

    def number(self, value: float) -> str:
        return number_text(value)

    def write(self, formula: Formula) -> str:
        return self._write(formula).text

    def _write(self, node: Formula) -> Written:
        if isinstance(node, str):
            return Written(self.terminal(node))
        if not isinstance(node, Call):
            return Written(self.number(node), SUM if node < 0 else ATOM)
        if not isinstance(spelling := self.spelling(node), str):
            return spelling(self._write, *node.arguments)
        arguments = dict(zip("abc", map(self.write, node.arguments), strict=False))
        return Written(Template(spelling).substitute(arguments))


def call_template(name: str, call: Call, comma: str = ", ") -> str:
    return f"{name}({comma.join(['$a', '$b', '$c'][: len(call.arguments)])})"


def number_text(value: float) -> str:
    """The shortest text that reads back as the same number."""
    return repr(float(value) + 0.0).removesuffix(".0")
