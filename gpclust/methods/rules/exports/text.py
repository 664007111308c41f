"""The rules as sentences, which are enough to label any row by hand."""

import math
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from gpclust.gp.expression import Call, walk
from gpclust.methods.rules.exports.arithmetic import number_text, write
from gpclust.methods.rules.exports.reading import gap_codes
from gpclust.methods.rules.model import Above, Among, Condition, Missing, Rule, RuleModel, all_tests
from gpclust.methods.rules.thresholds import first_day
from gpclust.runtime.wording import counted, listed
from gpclust.tables.describing.showing import percent, with_currency
from gpclust.tables.kinds.base import Kind
from gpclust.tables.kinds.categories import Category, Value
from gpclust.tables.kinds.dates import Date
from gpclust.tables.kinds.numbers import Flag, Money, Percentage
from gpclust.tables.kinds.ordered import Ordered

_KEYWORDS = {"and", "or", "is", "not", "if", "missing", "true", "false", "none", "nan", "inf"}
_MOST_LISTED = 12


class Sentence(NamedTuple):
    """A rule in words. `text` is its `conditions` together, or says that it takes what is left."""

    label: Value
    text: str
    conditions: list[str]
    n_rows: int
    coverage: float
    precision: float


def sentences(model: RuleModel) -> list[Sentence]:
    rest = "any other row" if len(model.rules) > 1 else "every row"
    found = []
    for rule in model.rules:
        conditions = _conditions(model, rule)
        text, figures = " and ".join(conditions), (rule.n_rows, rule.coverage, rule.precision)
        found.append(Sentence(model.classes[rule.label], text or rest, conditions, *figures))
    return found


def to_text(model: RuleModel, summary: str) -> str:
    """`summary` says how good the rules are."""
    lines = [summary, ""]
    for rule in sentences(model):
        label = f"Cluster {rule.label}" if type(rule.label) is int else _word(rule.label)
        lines.append(f"{label}: {'if ' if rule.conditions else ''}{rule.text}")
        lines.append(
            f"    {counted(rule.n_rows, 'row')}, coverage {percent(rule.coverage)}, "
            f"precision {percent(rule.precision)}"
        )
    return "\n".join([*lines, "", *notes(model), ""])


def summary_of(model: RuleModel, agreement: float, describes: bool) -> str:
    """`agreement` is on held-out rows, and `describes` says whether that is good enough."""
    if len(model.classes) == 1:
        return "Every row has the same label, so there is nothing to tell apart."
    rules = "1 rule gives" if len(model.rules) == 1 else f"{len(model.rules):,} rules give"
    share = f"{agreement:.1%}" if agreement <= 0.999 or agreement == 1 else "over 99.9%"
    figure = f"the right label to {share} of rows held out from the search"
    if describes:
        return f"{rules} {figure}."
    return f"No rules this short describe these groups: {rules} {figure}. Do not rely on them."


def notes(model: RuleModel) -> Iterator[str]:
    """How to read the rules, and what they do with rows out of the ordinary."""
    yield (
        "A row takes the first rule that it fits. Coverage is the share of the label's rows that "
        "the rule takes, and precision the share of the rule's rows that have its label."
    )
    tests, names, sources = all_tests(model.rules), model.schema.names, model.schema.sources
    above = [test for test in tests if isinstance(test, Above)]
    if columns := sorted({column for test in above for column in test.columns}):
        fills = (
            f"{_value(model.fills[j], sources[j].kind)} for {_word(names[j])}" for j in columns
        )
        yield f"Where a value to compare is missing or infinite, use {listed(fills)}."
    for column in model.columns:
        if codes := gap_codes(model.schema, sources[column].kind):
            yield f"In {_word(names[column])}, {_either(map(number_text, codes))} means missing."
    parts = (part for test in above for part in walk(test.formula))
    if any(isinstance(part, Call) and part.function == "div" for part in parts):
        yield "A division by 0 gives 1."
    if any(isinstance(test, Among) for test in tests):
        yield "A missing or new category is none of those named."
    used = {rule.label for rule in model.rules}
    if unused := [_word(label) for k, label in enumerate(model.classes) if k not in used]:
        rest = [f"{len(unused) - _MOST_LISTED:,} more"] if len(unused) > _MOST_LISTED else []
        labels = "label" if len(unused) == 1 else "labels"
        yield f"No rule gives the {labels} {listed([*unused[:_MOST_LISTED], *rest])}."


def _conditions(model: RuleModel, rule: Rule) -> list[str]:
    """Those on one column come together, and a lower and an upper bound become one."""
    columns = [condition.test.columns for condition in rule.conditions]
    ordered = sorted(rule.conditions, key=lambda c: (columns.index(c.test.columns), not c.answer))
    clauses: list[tuple[str, str, str]] = []
    for subject, verb, value in (_clause(model, condition) for condition in ordered):
        if verb == "<=" and clauses and clauses[-1][:2] == (subject, ">"):
            subject = f"{clauses.pop()[2]} < {subject}"
        clauses.append((subject, verb, value))
    return [" ".join(clause) for clause in clauses]


def _clause(model: RuleModel, condition: Condition) -> tuple[str, str, str]:
    """Its subject, verb and value."""
    (test, answer), names = condition, model.schema.names
    name, kind = _word(names[test.columns[0]]), model.schema.sources[test.columns[0]].kind
    if isinstance(test, Missing):
        return name, "is" if answer else "is not", "missing"
    if isinstance(test, Among):
        assert isinstance(kind, Category)
        values = _either(_word(kind.categories[code]) for code in test.codes)
        return name, "is" if answer else "is not", values
    if isinstance(test.formula, Call):
        subject = write(test.formula, lambda column: _word(names[column])).text
        return subject, ">", number_text(test.threshold)
    if isinstance(kind, Date) and not kind.is_duration:
        return name, "is on or after" if answer else "is before", str(first_day(test.threshold))
    if isinstance(kind, Ordered):
        level = math.floor(test.threshold) + answer
        is_end = level == (len(kind.levels) - 1 if answer else 0)
        return (
            name,
            "is" if is_end else "is at least" if answer else "is at most",
            _value(level, kind),
        )
    if isinstance(kind, Flag) and 0 <= test.threshold < 1:
        return name, "is", _word(kind.true if answer else kind.false)
    return name, ">" if answer else "<=", _value(test.threshold, kind)


def _value(number: float, kind: Kind) -> str:
    """In the column's own words or units. A year has no comma."""
    if isinstance(kind, Date):
        return (
            f"{number_text(number)} days"
            if kind.is_duration
            else str(first_day(math.floor(number)))
        )
    if isinstance(kind, Ordered):
        return _word(kind.levels[min(max(math.ceil(number), 0), len(kind.levels) - 1)])
    exact = Decimal(number_text(number))
    if isinstance(kind, Percentage):
        return f"{exact.scaleb(2):,f}%"
    if isinstance(kind, Money):
        return with_currency(f"{exact:,f}", kind)
    return f"{exact:,f}" if 1e4 <= abs(number) < 1e15 else number_text(number)


def _word(value: Value | None) -> str:
    """A name, category or label, in quotes unless it cannot be mistaken without them."""
    if not isinstance(value, str):
        return str(value)
    is_plain = re.fullmatch(r"[^\W\d][\w.]*(?<!\.)", value) and value.lower() not in _KEYWORDS
    return value if is_plain else repr(value)


def _either(items: Iterator[str]) -> str:
    *others, last = items
    return f"{', '.join(others)} or {last}" if others else last
