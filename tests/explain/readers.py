"""Reads each export back, as its reader would, with none of the code that wrote it.

A reader takes an export and the columns' names. It gives a function from rows, and optionally their
candidates, in the user's units, to the similarity or to the list of constructed features.
"""

import ast
import operator
import re
from xml.etree import ElementTree

import numpy as np
import sympy

from gpclust.analysis.markup import latex_text
from tests.reference import FUNCTIONS

_OPERATORS = {ast.Add: np.add, ast.Sub: np.subtract, ast.Mult: np.multiply, ast.Div: np.divide}
_CALLS = {"abs": np.abs, "max": np.maximum, "min": np.minimum, "div": FUNCTIONS["div"]}
_SVG = "{http://www.w3.org/2000/svg}"
_DRAWN = {
    "+": "add",
    "\N{MINUS SIGN}": "sub",
    "\N{MULTIPLICATION SIGN}": "mul",
    "\N{DIVISION SIGN}": "div",
    "|+|": "absadd",
    "|\N{MINUS SIGN}|": "abssub",
    "if>0": "ifpos",
}


def python_value(text, scope, operators=_OPERATORS):
    def value(node):
        match node:
            case ast.Constant(number):
                return np.float64(number)
            case ast.Name(name):
                return scope[name]
            case ast.Attribute(owner, name) | ast.Subscript(owner, ast.Constant(name)):
                return value(owner)[name]
            case ast.UnaryOp(ast.USub(), operand):
                return operator.neg(value(operand))
            case ast.BinOp(left, op, right):
                return operators[type(op)](value(left), value(right))
            case ast.IfExp(ast.Compare(test, [ast.Gt()], [ast.Constant(0)]), body, otherwise):
                return np.where(value(test) > 0, value(body), value(otherwise))
        return _CALLS[node.func.id](*map(value, node.args))

    with np.errstate(all="ignore"):
        return value(ast.parse(text.strip(), mode="eval").body)


def _function(equations, scalings, names, evaluate):
    """`equations` and `scalings` map a left side to what `evaluate(right, scope)` takes."""

    def scaled(rows):
        columns = {name: rows[..., j] for j, name in enumerate(names)}
        return columns | {name: scale(columns[name]) for name, scale in scalings.items()}

    def function(rows, candidates=None, **words):
        scope = {
            "row": scaled(rows),
            "candidate": candidates is None or scaled(candidates),
            **words,
        }
        parts = [name for name in equations if name != "similarity"]
        scope |= {name: evaluate(equations[name], scope) for name in parts}
        if "similarity" in equations:
            return evaluate(equations["similarity"], scope)
        return [scope[name] for name in parts]

    return function


def _python_scalings(lines):
    found = (re.fullmatch(r"\s*(.+) = (\(?value .*)", line) for line in lines)
    return {
        ast.literal_eval(m[1]) if m[1][0] in "'\"" else m[1]: (
            lambda column, text=m[2]: python_value(text, {"value": column})
        )
        for m in found
        if m
    }


def read_text(text, names):
    equations = dict(re.findall(r"^  (similarity|f\d+) = (?!\(?value )(.*)", text, re.MULTILINE))
    assert "div(" not in "".join(equations.values()) or "or 1 where b is 0" in text
    return _function(equations, _python_scalings(text.split("\n")), names, python_value)


def read_latex(document, names):
    spelt = {latex_text(name): name for name in names}
    protected = "Division by 0 gives 1." in document
    operators = _OPERATORS | ({ast.Div: FUNCTIONS["div"]} if protected else {})
    equations, scalings = {}, {}

    def evaluate(text, scope):
        return python_value(text, scope, operators)

    for line in re.findall(r"^\\formula\{(.*)\}$", document, re.MULTILINE):
        left, right = line.split(" = ", 1)
        if r"\text{value}" in right:
            text = _latex_as_python(right, {})
            scalings[spelt[left[8:-1]]] = lambda column, text=text: evaluate(
                text, {"value": column}
            )
        else:
            equations[_latex_as_python(left, {})] = _latex_as_python(right, spelt)
    return _function(equations, scalings, names, evaluate)


def _latex_as_python(text, spelt):
    for index, spelling in enumerate(spelt):
        for owner in ("row", "candidate"):
            text = text.replace(rf"\texttt{{{spelling}}}_{owner[0]}", f"{owner}[@{index}@]")
    for pattern, replacement in (
        (r"\\allowbreak", ""),
        (r"\\(?:text|mathbin)\{([^}]*)\}", lambda match: match[1].replace("\\_", "_")),
        (r"f_\{(\d+)\}", r"f\1"),
        (r" \\times 10\^\{(-?\d+)\}", r"e\1"),
        (r"\\cdot", "*"),
        (r"\\lvert", "abs("),
        (r"\\rvert", ")"),
        (r"\\(max|min)", r"\1"),
    ):
        text = re.sub(pattern, replacement, text)
    while "dfrac" in text:
        text, n_fractions = re.subn(r"\\dfrac\{([^{}]*)\}\{([^{}]*)\}", r"((\1) / (\2))", text)
        assert n_fractions
    names = list(spelt.values())
    return re.sub(r"@(\d+)@", lambda match: repr(names[int(match[1])]), text)


def read_svg(picture, names):
    """From the geometry: which boxes the lines join, and which of them lie above which."""
    svg, boxes, children = ElementTree.fromstring(picture), {}, {}
    for group in svg.findall(f"{_SVG}g[@class='node']"):
        x, y, width, height = (float(group[0].get(key)) for key in ("x", "y", "width", "height"))
        boxes[round(x), round(y + height / 2, 1)] = (group[1].text, round(x + width, 1))
    for path in svg.iter(f"{_SVG}path"):
        start_x, start_y, _, end_y, end_x = map(float, re.findall(r"[\d.]+", path.get("d")))
        children.setdefault((start_x, round(start_y, 1)), []).append(
            (round(end_x), round(end_y, 1))
        )
    below = {child for group in children.values() for child in group}
    roots = sorted((box for box in boxes if box not in below), key=lambda box: box[1])
    captions = [text.text for text in svg.findall(f"{_SVG}text")]
    equations = dict(zip([c[:-2] for c in captions if c.endswith(" =")], roots, strict=True))
    equations |= dict(c.split(" = ") for c in captions if c.startswith("similarity = f1"))

    def evaluate(box, scope):
        if isinstance(box, str):
            return python_value(box, scope)
        label, right = boxes[box]
        if (right, box[1]) not in children:
            return python_value(label, scope)
        arguments = [evaluate(child, scope) for child in sorted(children[right, box[1]])]
        with np.errstate(all="ignore"):
            return FUNCTIONS[_DRAWN.get(label, label)](*arguments)

    return _function(equations, _python_scalings(captions), names, evaluate)


def read_sympy_script(script, names):
    scope = {"__name__": "exported"}
    exec(script, scope)
    columns = dict(re.findall(r"^(\w+) = Symbol\(.*?\)  # (.*)", script, re.MULTILINE))
    symbols = [scope[name] for name in columns]
    compiled = sympy.lambdify(symbols, scope.get("similarity", scope.get("features")), "numpy")

    def function(rows, candidates=None, **words):
        def read(symbol, name):
            owner = rows if symbol.startswith("row") else candidates
            return words[symbol] if symbol in words else owner[..., names.index(name)]

        with np.errstate(all="ignore"):
            return compiled(*(read(s, ast.literal_eval(name)) for s, name in columns.items()))

    return function


READERS = {"text": read_text, "latex": read_latex, "svg": read_svg, "sympy": read_sympy_script}
