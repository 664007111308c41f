"""Formulas as SymPy expressions that SymPy has not rewritten, and as a script that builds them.

`sympy.lambdify` of one gives the formula's values to the last bit. That takes unevaluated nodes,
each product held apart from the next, and symbols whose names are identifiers: `lambdify`
rebuilds an expression, and so evaluates it, to replace any other.
"""

import inspect
import re
import unicodedata
from collections import Counter
from functools import reduce

import sympy
from sympy.printing.repr import ReprPrinter
from sympy.utilities.lambdify import implemented_function

from gpclust.explain import sympy_functions
from gpclust.explain.description import VALUE, Description
from gpclust.explain.infix import number_text
from gpclust.explain.source import definition_of
from gpclust.gp.formula import Call, Formula, own_primitives
from gpclust.gp.primitive import Sympy
from gpclust.gp.primitives import OwnName, primitive_of
from gpclust.gp.simplify import fold_constants, protection_of, substitute
from gpclust.runtime.errors import InputError

_OWN_FUNCTIONS = dict(inspect.getmembers(sympy_functions, inspect.isclass))
_IN_SCRIPT = "own_"  # Before a user's primitive, whose name may also be one of the script's.
_USUAL_IMPORTS = "Abs Add Float Integer Max Min Mul Pow Symbol UnevaluatedExpr"


def to_sympy(description: Description, scaled: bool) -> sympy.Expr | list[sympy.Expr]:
    if not description.parts():
        raise InputError(f"There is no expression to give. {description.headline()}")
    parts = _expressions(description, scaled)
    return reduce(_plus, parts) if description.is_summed else parts


def to_script(description: Description) -> str:
    """Python that needs only SymPy and NumPy. Its symbols are in the user's units."""
    if not description.parts():
        return f'"""{description.headline()}"""\n'
    printer, parts = _ScriptPrinter({"order": "none"}), description.parts()
    own = own_primitives(description.findings.formulas)
    texts = [printer.doprint(part) for part in _expressions(description, scaled=False)]
    called = set(re.findall(r"(\w+)\(", " ".join(texts))) & set(sympy.__all__)
    imports = ", ".join(sorted({*_USUAL_IMPORTS.split(), *called - set(_OWN_FUNCTIONS)}))
    header = f"import sympy\nfrom sympy import {imports}\n"
    lines = [
        f'"""{description.headline()} The symbols are columns in their own units."""\n',
        inspect.getsource(sympy_functions).replace("import sympy\n", header),
        "",
        *(definition_of(primitive, _IN_SCRIPT + name) for name, primitive in own.items()),
    ]
    for terminal, name in _symbol_names(description).items():
        feature = description.feature(terminal)
        meaning = feature.name if feature else description.words[terminal]
        lines.append(f"{name} = Symbol({name!r}, real=True)  # {meaning!r}")
    lines.append(
        "\n# Rounding can decide a row's cluster, so nothing is left for SymPy to reorder."
    )
    lines.append("with sympy.evaluate(False):")
    lines += [f"    {name} = {text}" for name, text in zip(parts, texts, strict=True)]
    if description.has_total():
        lines.append(f"    similarity = {' + '.join(parts)}")
    if not description.is_summed:
        lines.append(f"\nfeatures = [{', '.join(parts)}]")
    if (centres := description.findings.centres) is not None:
        lines.append(f"centres = {centres.tolist()}")
    result = "similarity" if description.is_summed else "features"
    return "\n".join([*lines, f'\nif __name__ == "__main__":\n    print({result})\n'])


class _ScriptPrinter(ReprPrinter):
    def _print_Symbol(self, symbol: sympy.Symbol) -> str:
        return symbol.name

    def _print_AppliedUndef(self, call: sympy.Function) -> str:
        return f"{_IN_SCRIPT}{call.func}({', '.join(map(self._print, call.args))})"

    def _print_Float(self, number: sympy.Float) -> str:
        return f"Float({number_text(float(number))!r})"


def _expressions(description: Description, scaled: bool) -> list[sympy.Expr]:
    symbols = {
        key: sympy.Symbol(name, real=True) for key, name in _symbol_names(description).items()
    }
    scalings, unscaled = {} if scaled else description.scalings(), {}
    for terminal in description.terminals:
        if (feature := description.feature(terminal)) and feature.column in scalings:
            scaling = fold_constants(scalings[feature.column])
            read, stand_in = description.scaled_terminal(feature.column), terminal
            if read != VALUE:
                shape, j = description.model.preparation_.scaling.reshaping, feature.column
                offset = Call("sub", (terminal, float(shape.centre[j])))
                inner = _convert(Call("div", (offset, float(shape.unit[j]))), symbols)
                symbols[stand_in := f"bent {terminal}"] = sympy.asinh(inner, evaluate=False)
            unscaled[terminal] = substitute(scaling, {read: stand_in})
    return [_convert(substitute(f, unscaled), symbols) for f in description.findings.formulas]


def _symbol_names(description: Description) -> dict[str, str]:
    """Such as candidate_petal_width. Columns that would share a name get their index in front."""
    stems = {j: _identifier(description.names[j]) for j in description.columns}
    uses = Counter(stems.values())
    names = {}
    for terminal in description.terminals:
        if feature := description.feature(terminal):
            stem = stems[feature.column]
            index = feature.column if uses[stem] > 1 or not stem else ""
            names[terminal] = f"{feature.owner}{index}_{stem}"
        else:
            names[terminal] = terminal
    return names


def _identifier(name: str) -> str:
    letters = (c if f"_{c}".isidentifier() else "_" for c in unicodedata.normalize("NFKC", name))
    return re.sub("_+", "_", "".join(letters)).strip("_")


def _convert(node: Formula | Sympy, symbols: dict[str, sympy.Symbol]) -> sympy.Expr:
    if isinstance(node, str):
        return symbols[node]
    if not isinstance(node, Call | Sympy):
        return sympy.Integer(node) if isinstance(node, int) else sympy.Float(number_text(node))
    if isinstance(node, Sympy):
        function = getattr(sympy, node.function)
    elif (rule := primitive_of(node.function).sympy) and not protection_of(node):
        call = Sympy(rule, node.arguments) if isinstance(rule, str) else rule(*node.arguments)
        return _convert(call, symbols)
    else:
        function = _named_function(node.function)
    arguments = [_convert(argument, symbols) for argument in node.arguments]
    return _times(*arguments) if function is sympy.Mul else function(*arguments, evaluate=False)


def _named_function(name: str) -> type[sympy.Function]:
    """One that `lambdify` can run."""
    if isinstance(name, OwnName):
        return implemented_function(str(name), name.primitive.apply)
    return _OWN_FUNCTIONS.get(name) or _OWN_FUNCTIONS[f"protected_{name}"]


def _plus(a: sympy.Expr, b: sympy.Expr) -> sympy.Expr:
    return sympy.Add(a, b, evaluate=False)


def _times(*factors: sympy.Expr) -> sympy.Expr:
    with sympy.evaluate(False):
        return sympy.Mul(*(sympy.UnevaluatedExpr(f) if f.is_Mul else f for f in factors))
