"""Formulas written with operators, bracketed so that they are worked out in the same order."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from gpclust.gp.formula import Call, Formula

SUM, PRODUCT, ATOM = range(3)


class Written(NamedTuple):
    text: str
    binding: int

    def within(self, binding: int) -> str:
        return self.text if self.binding >= binding else f"({self.text})"


class Notation(ABC):
    """A subclass says how each thing is spelt."""

    times: str
    absolute: str  # These three are templates for `%`.
    extreme: str
    conditional: str

    @abstractmethod
    def terminal(self, name: str) -> str: ...

    @abstractmethod
    def quotient(self, division: Call, top: Written, bottom: Written) -> Written: ...

    def number(self, value: float) -> str:
        return number_text(value)

    def write(self, formula: Formula) -> str:
        return self._write(formula).text

    def _write(self, node: Formula) -> Written:
        match node:
            case str():
                return Written(self.terminal(node), ATOM)
            case float():
                return Written(self.number(node), SUM if node < 0 else ATOM)
            case Call("absadd" | "abssub" as function, arguments):
                inner = Call(function.removeprefix("abs"), arguments)
                return Written(self.absolute % self.write(inner), ATOM)
            case Call("max" | "min" as function, (a, b)):
                return Written(self.extreme % (function, self.write(a), self.write(b)), ATOM)
            case Call("ifpos", (test, a, b)):
                return Written(self.conditional % tuple(map(self.write, (a, test, b))), ATOM)
            case Call("div", (a, b)):
                return self.quotient(node, self._write(a), self._write(b))
            case Call("mul", (a, b)):
                left, right = self._write(a).within(PRODUCT), self._write(b).within(ATOM)
                return Written(f"{left} {self.times} {right}", PRODUCT)
            case Call("sub", (0.0, b)):
                return Written(f"-{self._write(b).within(PRODUCT)}", SUM)
            case Call("add" | "sub" as function, (a, float(b))) if b < 0:
                return self._write(Call("add" if function == "sub" else "sub", (a, -b)))
        sign, (a, b) = {"add": "+", "sub": "-"}[node.function], node.arguments
        return Written(f"{self.write(a)} {sign} {self._write(b).within(PRODUCT)}", SUM)


def number_text(value: float) -> str:
    """The shortest text that reads back as the same number."""
    return repr(float(value) + 0.0).removesuffix(".0")
