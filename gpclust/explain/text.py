"""An explanation as plain text. Its formulas are Python expressions."""

import keyword
import textwrap
from collections.abc import Iterable, Iterator

from tabulate import tabulate

from gpclust.explain.description import Description
from gpclust.explain.infix import Notation, call_template, number_text
from gpclust.gp.formula import Call
from gpclust.gp.primitive import Spelling
from gpclust.gp.primitives import primitive_of
from gpclust.gp.simplify import protection_of

SCALING_NOTE = "The formulas read each column as scaled over the training rows"
RANKING_NOTE = (
    "How much the partition changes when the model is fitted again without each column "
    "(1 - ARI: 0 is no change, 1 an unrelated partition)"
)
_WIDTH = 100


class TextNotation(Notation):
    def terminal(self, name: str) -> str:
        feature = self._description.feature(name)
        if feature is None:
            return name
        if _is_bare(feature.name):
            return f"{feature.owner}.{feature.name}"
        return f"{feature.owner}[{feature.name!r}]"

    def spelling(self, call: Call) -> Spelling:
        own = None if protection_of(call) else primitive_of(call.function).text
        return own or call_template(call.function, call)


def to_text(description: Description) -> str:
    return "\n\n".join("\n".join(lines) for lines in _paragraphs(description) if lines) + "\n"


def equation_lines(description: Description) -> list[str]:
    write, parts = TextNotation(description).write, description.parts()
    total = [f"similarity = {' + '.join(parts)}"] if description.has_total() else []
    return [*total, *(f"{name} = {write(formula)}" for name, formula in parts.items())]


def scaling_lines(description: Description) -> list[str]:
    write = TextNotation(description).write
    return [
        f"{_label(description.names[j])} = {write(f)}" for j, f in description.scalings().items()
    ]


def _paragraphs(description: Description) -> Iterator[list[str]]:
    findings = description.findings
    yield _wrapped([description.headline(), *description.procedure()])
    yield _indented(equation_lines(description))
    words = [f"{word}: {meaning}." for word, meaning in description.words.items()]
    notes = [protection.text_note for protection in description.protections()]
    yield _wrapped([*words, *notes, *description.own_functions(), description.simplification()])
    if lines := scaling_lines(description):
        yield [f"{SCALING_NOTE}:", *_indented(lines)]
    if findings.centres is not None:
        rows = ([k, *map(number_text, centre)] for k, centre in enumerate(findings.centres))
        yield ["The centres:", *_table(["cluster", *description.parts()], rows)]
    if ranked := description.ranking_rows():
        effects = ([name, f"{change:.3f}", n_clusters] for name, change, n_clusters in ranked)
        yield [*_wrapped([f"{RANKING_NOTE}:"]), *_table(["feature", "change", "clusters"], effects)]
    yield _wrapped([*description.ranking_notes(), *description.remarks()])


def _is_bare(name: str) -> bool:
    return name.isascii() and name.isidentifier() and not keyword.iskeyword(name)


def _label(name: str) -> str:
    return name if _is_bare(name) else repr(name)


def _wrapped(sentences: Iterable[str]) -> list[str]:
    return [line for sentence in sentences for line in textwrap.wrap(sentence, _WIDTH)]


def _indented(lines: Iterable[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def _table(header: list[str], rows: Iterable[list]) -> list[str]:
    alignment = ["left"] + ["right"] * (len(header) - 1)
    text = tabulate(rows, header, "plain", disable_numparse=True, colalign=alignment)
    return _indented(text.split("\n"))
