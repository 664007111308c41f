"""Formulas drawn as trees in SVG. They grow sideways, a line to a leaf, since names are long."""

import unicodedata
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from gpclust.explain.description import Description
from gpclust.explain.infix import number_text
from gpclust.explain.text import SCALING_NOTE, TextNotation, scaling_lines
from gpclust.gp.formula import Call, Formula
from gpclust.gp.symbols import FILLS, key_lines, symbol_of

# In pixels, for a monospaced font of 13.
_CHARACTER, _LINE, _BOX, _LEVEL, _MARGIN = 7.9, 26, 20, 70, 10


def to_svg(description: Description, with_scaling: bool = True) -> str:
    canvas = _Canvas(description)
    if not description.parts():
        canvas.caption(description.headline())
    if description.has_total():
        canvas.caption(f"similarity = {' + '.join(description.parts())}")
    for name, formula in description.parts().items():
        canvas.caption(f"{name} =")
        canvas.tree(formula, 2 * _MARGIN)
    canvas.skip()
    for line in key_lines(description.parts().values()):
        canvas.caption(line)
    if with_scaling and (lines := scaling_lines(description)):
        canvas.skip()
        for line in (f"{SCALING_NOTE}:", *lines):
            canvas.caption(line)
    return canvas.finish()


class _Canvas:
    def __init__(self, description: Description) -> None:
        self._description, self._notation = description, TextNotation(description)
        self._svg = Element("svg", xmlns="http://www.w3.org/2000/svg", role="img")
        SubElement(self._svg, "title").text = "The formulas as trees"
        SubElement(self._svg, "rect", width="100%", height="100%", fill="white")
        self._edges = SubElement(self._svg, "g", fill="none", stroke="#777")
        self._right, self._bottom = 0.0, 0.0

    def skip(self) -> float:
        """Start a new line, and give its height on the page."""
        self._bottom += _LINE
        return self._bottom - _LINE / 2

    def caption(self, text: str) -> None:
        self._text(self._svg, text, _MARGIN, self.skip())

    def tree(self, node: Formula, x: int) -> float:
        """Draw a subtree on the next free lines, and give the height of its root."""
        if not isinstance(node, Call):
            feature = self._description.feature(node) if isinstance(node, str) else None
            label = self._notation.terminal(node) if isinstance(node, str) else number_text(node)
            self._box(label, x, y := self.skip(), feature.owner if feature else "other")
            return y
        end = x + max(_LEVEL, round(_width(symbol_of(node))) + 3 * _MARGIN)
        heights = [self.tree(argument, end) for argument in node.arguments]
        y = (heights[0] + heights[-1]) / 2
        start = self._box(symbol_of(node), x, y, "function")
        for height in heights:
            path = f"M {start:.1f} {y:.2f} H {end - _MARGIN} V {height:.2f} H {end}"
            SubElement(self._edges, "path", d=path)
        return y

    def finish(self) -> str:
        width, height = f"{self._right + 2 * _MARGIN:.0f}", f"{self._bottom + _MARGIN:.0f}"
        self._svg.attrib |= {"width": width, "height": height, "viewBox": f"0 0 {width} {height}"}
        self._svg.attrib |= {"font-family": "DejaVu Sans Mono, monospace", "font-size": "13"}
        indent(self._svg)
        return tostring(self._svg, encoding="unicode") + "\n"

    def _box(self, label: str, x: float, y: float, kind: str) -> float:
        """Draw a node, and give its right edge."""
        width, group = _width(label) + _MARGIN, SubElement(self._svg, "g", {"class": "node"})
        shape = {"x": f"{x}", "y": f"{y - _BOX / 2:.2f}", "width": f"{width:.1f}", "rx": "5"}
        SubElement(group, "rect", shape, height=str(_BOX), fill=FILLS[kind], stroke="#777")
        self._text(group, label, x + _MARGIN / 2, y)
        return x + width

    def _text(self, parent: Element, text: str, x: float, y: float) -> None:
        SubElement(parent, "text", x=f"{x}", y=f"{y + 4.5:.2f}", fill="black").text = text
        self._right = max(self._right, x + _width(text))


def _width(text: str) -> float:
    return _CHARACTER * sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text)
