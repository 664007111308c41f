"""The rules as a Python function that imports nothing."""

import math
import re

from gpclust.gp.expression import Call
from gpclust.gp.primitive import Written
from gpclust.methods.rules.exports import reading
from gpclust.methods.rules.exports.arithmetic import OPERATORS, write
from gpclust.methods.rules.model import Above, Condition, RuleModel
from gpclust.methods.rules.thresholds import first_day
from gpclust.tables.kinds.dates import Date
from gpclust.tables.kinds.numbers import Number

_HEAD = '''def predict(row):
    """The label of a row, which maps headings to cells. An unreadable cell is a ValueError."""
'''
# Each is written only if it is called, by the rules or by one above it here.
_HELPERS = """
    def number(name, fill, gaps=(), truth=False, spelling=None):
        cell = text(name).lower()
        if truth and cell in ("true", "yes", "false", "no"):
            return float(cell in ("true", "yes"))
        is_dash = "-" in cell and cell.strip("-") not in ("", "nan", "inf", "infinity")  # as "$ -"
        if cell in gaps or not (is_dash or any(map(str.isdigit, cell))):
            return fill
        value = parse(spelling(text(name)) if spelling and isinstance(row[name], str) else cell)
        return fill if value in gaps or abs(value) == float("inf") else value

    def spelled(replacements, thousands, decimal):
        def plain(cell):
            for old, new in replacements:
                cell = cell.replace(old, new).strip()
            whole, point, fraction = cell.partition(decimal)
            for mark in thousands:
                first, *groups = whole.lstrip("+-").split(mark)
                is_even = all(len(group) == 3 for group in groups) and 0 < len(first) < 4
                if groups and (first[:1] == "0" or not is_even):
                    raise ValueError(f"{cell!r} has a stray {mark!r}")
                whole = whole.replace(mark, "")
            return f"{whole}.{fraction}" if point else whole
        return plain

    def item(name, place, fill):
        items = row[name]
        if isinstance(items, str):
            items = items.strip()[1:-1].replace(",", " ").split() * items.strip().startswith("[")
        is_there = hasattr(items, "__len__") and len(items) and items[place] is not None
        return float(items[place]) if is_there and abs(float(items[place])) < float("inf") else fill

    def day(name, fill, order="Ymd", mark="-"):
        cell = text(name)
        if not cell[:1].isdigit():
            return fill
        if cell[4:5] == "-":
            cell, time = cell[:10], cell[10:].removesuffix("+00:00")
            order, mark = "Ymd", "-"
            if time and (time[3:4] != ":" or time[1:].strip("0123456789:.Z")):
                raise ValueError(f"{text(name)!r} is not a time in UTC")
        parts = dict(zip(order, map(int, cell.split(mark)), strict=True))
        year, month, date = parts["Y"], parts["m"], parts["d"]
        is_leap = year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)
        length = 28 + is_leap if month == 2 else 30 if month in (4, 6, 9, 11) else 31
        if not (year > 999 and 0 < month < 13 and 0 < date <= length):
            raise ValueError(f"{cell!r} is not a date")
        return f"{year}-{month:02}-{date:02}"

    def among(name, texts=(), words=(), numbers=(), others=()):
        cell = text(name)
        if cell in texts or " ".join(cell.lower().split()) in words:
            return True
        if not numbers or cell in others or not any(map(str.isdigit, cell)):
            return False
        is_band = cell[-1] == "+" or cell[0] in "<>#" or "-" in cell[1:-1].strip("0123456789")[:1]
        runs = (cell[k : k + 3] for k in range(len(cell) - 2))
        has_word = any(run.isalpha() and run.islower() for run in runs)
        return not is_band and not has_word and parse(cell) in numbers

    def parse(cell):
        if "_" in cell or not cell.isascii():
            raise ValueError(f"{cell!r} is not a number")
        return float(cell)

    def text(name):
        cell = row[name].item() if hasattr(row[name], "item") else row[name]
        is_gap = type(cell).__name__ in ("NoneType", "NAType") or cell != cell
        return "" if is_gap else str(cell).strip()

    def divide(a, b):
        return a / b if b else 1.0
"""


def to_python(model: RuleModel) -> str:
    """The source of `predict(row)`."""
    *rules, last = model.rules
    body = ""
    for rule in rules:
        conditions = "\n        and ".join(_condition(model, each) for each in rule.conditions)
        test = f"(\n        {conditions}\n    )" if len(rule.conditions) > 1 else conditions
        body += f"    if {test}:\n        return {model.classes[rule.label]!r}\n"
    body += f"    return {model.classes[last.label]!r}\n"
    helpers = ""
    for helper in _HELPERS.strip("\n").split("\n\n"):
        if re.findall(r"\w+\(", helper)[0] in body + helpers:
            helpers += f"\n{helper}\n"
    return f"{_HEAD}{helpers}\n{body}"


def _condition(model: RuleModel, condition: Condition) -> str:
    test, answer = condition
    column = model.schema.sources[place := test.columns[0]]
    if found := reading.as_match(model, condition):
        match, is_wanted = found
        numbers, others = reading.loose_numbers(column.kind, match)
        given = match._asdict() | {"numbers": numbers, "others": others}
        arguments = "".join(f", {key}={values!r}" for key, values in given.items() if values)
        heading = reading.heading_of(model.schema, column)
        return f"{'' if is_wanted else 'not '}among({heading!r}{arguments})"
    if not isinstance(test, Above):
        return f"{_cell(model, place, None)} is {'' if answer else 'not '}None"
    if isinstance(column.kind, Date):
        fill, first = first_day(math.floor(model.fills[place])), first_day(test.threshold)
        return f"{_cell(model, place, str(fill))} {'>=' if answer else '<'} '{first}'"
    value = write(
        test.formula,
        lambda place: _cell(model, place, float(model.fills[place])),
        lambda constant: repr(float(constant)),
        OPERATORS | {"div": lambda a, b: Written(f"divide({a.text}, {b.text})")},
    )
    unless_overflow = 'float("inf") > ' if isinstance(test.formula, Call) else ""
    return f"{unless_overflow}{value.text} {'>' if answer else '<='} {float(test.threshold)!r}"


def _cell(model: RuleModel, place: int, fill: float | str | None) -> str:
    schema, column = model.schema, model.schema.sources[place]
    kind, arguments = column.kind, [repr(reading.heading_of(schema, column)), repr(fill)]
    if isinstance(kind, Date):
        return (
            f"day({', '.join([*arguments, *map(repr, reading.date_layout(column, kind) or ())])})"
        )
    if not isinstance(kind, Number):
        return f"item({arguments[0]}, {place - schema.sources.index(column)}, {arguments[1]})"
    amounts = reading.amounts(schema, kind)
    words = [w for w in reading.gap_words(schema, column) if re.search(r"\d|.-", w)]
    if gaps := [*amounts.codes, *words]:
        arguments.append(f"gaps={gaps}")
    if amounts.has_truth:
        arguments.append("truth=True")
    if not amounts.is_plain:
        marks = f"{amounts.thousands!r}, {amounts.decimal!r}"
        arguments.append(f"spelling=spelled({amounts.replacements}, {marks})")
    return f"number({', '.join(arguments)})"
