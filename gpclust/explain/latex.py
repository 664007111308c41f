"""An explanation as a LaTeX document, whose formulas break across lines."""

import re
from collections.abc import Iterable, Iterator

from gpclust.analysis.markup import latex_text
from gpclust.explain.description import Description
from gpclust.explain.infix import Notation, call_template, number_text
from gpclust.explain.text import RANKING_NOTE, SCALING_NOTE
from gpclust.gp.formula import Call
from gpclust.gp.primitive import Spelling
from gpclust.gp.primitives import primitive_of

_CENTRES_ACROSS = 4
_PREAMBLE = r"""\documentclass{article}
\usepackage[T1]{fontenc}
\usepackage{lmodern,amsmath,longtable}
\usepackage[margin=2cm]{geometry}
\setlength{\parskip}{1ex}
\setcounter{LTchunksize}{1000}
\newcommand{\formula}[1]{\par\hangindent=4em\hspace*{1em}$#1$\par}
\begin{document}
\raggedright"""


class _LatexNotation(Notation):
    def terminal(self, name: str) -> str:
        feature = self._description.feature(name)
        return f"{_column(feature.name)}_{feature.owner[0]}" if feature else _words(name)

    def number(self, value: float) -> str:
        return re.sub(r"(-?)(.*)e\+?(-?)0*(.*)", r"\1(\2 \\times 10^{\3\4})", number_text(value))

    def spelling(self, call: Call) -> Spelling:
        own = primitive_of(call.function).latex
        return own or call_template(_words(call.function), call, r",\allowbreak ")


def to_latex(description: Description) -> str:
    return "\n\n".join([_PREAMBLE, *_blocks(description), r"\end{document}"]) + "\n"


def _blocks(description: Description) -> Iterator[str]:
    notation, findings = _LatexNotation(description), description.findings
    yield _sentences([description.headline(), *description.procedure()])
    names = [re.sub(r"^f(\d+)$", r"f_{\1}", name) for name in description.parts()]
    names = [_words(name) if name == "similarity" else name for name in names]
    if description.has_total():
        yield _equation(_words("similarity"), " + ".join(names))
    for name, formula in zip(names, findings.formulas, strict=True):
        yield _equation(name, notation.write(formula))
    if description.columns:
        candidate = ", and $c$ its candidate" * description.is_summed
        yield f"The subscript $r$ marks a row{candidate}."
    words = [f"{word}: {meaning}." for word, meaning in description.words.items()]
    notes = [protection.latex_note for protection in description.protections()]
    yield _sentences([*words, *notes, *description.own_functions(), description.simplification()])
    if scalings := description.scalings():
        yield _sentences([f"{SCALING_NOTE}:"])
        for column, formula in scalings.items():
            yield _equation(_column(description.names[column]), notation.write(formula))
    if findings.centres is not None:
        yield "The centres:"
        for first in range(0, len(names), _CENTRES_ACROSS):
            some = slice(first, first + _CENTRES_ACROSS)
            rows = (
                [str(k), *(f"${notation.number(value)}$" for value in centre[some])]
                for k, centre in enumerate(findings.centres)
            )
            yield _table(["cluster", *(f"${name}$" for name in names[some])], rows)
    if ranked := description.ranking_rows():
        yield _sentences([f"{RANKING_NOTE}:"])
        effects = ([latex_text(name), f"{change:.3f}", str(k)] for name, change, k in ranked)
        yield _table(["feature", "change", "clusters"], effects)
    yield _sentences([*description.ranking_notes(), *description.remarks()])


def _words(text: str) -> str:
    return rf"\text{{{latex_text(text)}}}"


def _column(name: str) -> str:
    """In another typeface, so that a slash or a dash in a name is not taken for an operator."""
    return rf"\texttt{{{latex_text(name)}}}"


def _sentences(sentences: Iterable[str]) -> str:
    return "\n".join(map(latex_text, sentences))


def _equation(left: str, right: str) -> str:
    return rf"\formula{{{left} = {right}}}"


def _table(header: list[str], rows: Iterable[list[str]]) -> str:
    head, *body = (" & ".join(cells) + r" \\" for cells in (header, *rows))
    begin = rf"\begin{{longtable}}[l]{{l{'r' * (len(header) - 1)}}}"
    return "\n".join([begin, rf"{head} \hline", *body, r"\end{longtable}"])
