"""The rules as one formula for Excel and LibreOffice, with English names and commas."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from string import ascii_uppercase

from gpclust.gp.expression import Call
from gpclust.gp.primitive import ATOM, PRODUCT, Written
from gpclust.methods.rules.exports import reading
from gpclust.methods.rules.exports.arithmetic import Spellings, number_text, write
from gpclust.methods.rules.model import Above, Condition, RuleModel
from gpclust.methods.rules.thresholds import first_day
from gpclust.runtime.errors import InputError
from gpclust.tables.kinds.categories import Category, Value
from gpclust.tables.kinds.dates import Date
from gpclust.tables.kinds.numbers import Number
from gpclust.tables.kinds.ordered import Ordered
from gpclust.tables.raw.spelling import FALSE_WORDS, TRUE_WORDS
from gpclust.tables.schema import Column, Schema
from gpclust.tables.wording import quoted

# Excel's limits.
_LONGEST_FORMULA, _DEEPEST, _LONGEST_TEXT, _MOST_COLUMNS = 8192, 64, 255, 16_384
_OTHER_EXPORTS = "export SQL or Python instead"
_WIDE_BLANKS = "".join(filter(str.isspace, map(chr, range(0x2000, 0x3001))))


def _difference(a: Written, b: Written) -> Written:
    """A sheet's own +, - and > take numbers that agree to 15 digits for equal.

    FV(0,1,x,y), the future value at no interest, is -(x + y) without that rounding.
    """
    return Written(f"FV(0,1,-{a.within(ATOM)},{b.text})")


_SPELLINGS: Spellings = {
    "add": lambda a, b: Written(f"-FV(0,1,{a.text},{b.text})", PRODUCT),
    "sub": _difference,
    "mul": lambda a, b: Written(f"{a.within(PRODUCT)}*{b.within(ATOM)}", PRODUCT),
    "div": lambda a, b: Written(f"IF({b.text}=0,1,{a.within(PRODUCT)}/{b.text})"),
}


def to_spreadsheet(model: RuleModel, places: Sequence[int] | None = None, row: int = 2) -> str:
    """The formula for `row`. `places` has the place in the sheet of each of a row's numbers."""
    cells = {}
    for number, column in reading.columns_read(model, "a formula").items():
        if (place := column.place if places is None else places[number]) >= _MOST_COLUMNS:
            raise InputError(
                f"The rules read column {place + 1:,}, {quoted(column.name)}, and a "
                f"spreadsheet has {_MOST_COLUMNS:,}; {_OTHER_EXPORTS}."
            )
        cells[number] = _Cell(f"${column_letters(place)}{row}", model.schema, column)
    *rules, last = model.rules
    formula = _constant(model.classes[last.label])
    for rule in reversed(rules):
        test = _joined("AND", (_condition(model, cells, each) for each in rule.conditions))
        formula = f"IF({test},{_constant(model.classes[rule.label])},{formula})"
    if cells:
        formula = f"IF({_joined('OR', (cell.doubt() for cell in cells.values()))},NA(),{formula})"
    _check_limits(f"={formula}")
    return f"={formula}"


def column_letters(place: int) -> str:
    """A for 0, and AA for 26."""
    before, last = divmod(place, len(ascii_uppercase))
    return (column_letters(before - 1) if before else "") + ascii_uppercase[last]


class _Cell:
    """Its formulas hold unless `doubt` does. A sheet reads most numbers and dates by itself."""

    def __init__(self, reference: str, schema: Schema, column: Column) -> None:
        self._at, self._schema, self._column = reference, schema, column
        self._text = f'TRIM(CLEAN(SUBSTITUTE({reference},"\xa0"," ")))'
        self._gaps = reading.gap_words(schema, column)

    def value(self, fill: str) -> str:
        """A number, or a date as a sheet counts days."""
        value, kind = f"IF(ISNUMBER({self._at}),{self._at},{self._parsed()})", self._column.kind
        if words := [word for word in self._gaps if re.fullmatch(r"\W*\d[\W\d]*", word)]:
            value = f"IF({self._is_word(words)},NA(),{value})"
        if isinstance(kind, Number) and (codes := reading.amounts(self._schema, kind).codes):
            value = f"IF(OR({value}={_array(codes)}),NA(),{value})"
        return f"IFERROR({value},{fill})"

    def matches(self, match: reading.Match) -> str:
        """EXACT heeds letter case, and knows no wildcards."""
        tests = [f"EXACT({self._text},{_constant(_tidied(text))})" for text in match.texts]
        if match.words:
            tests.append(self._is_word(map(_tidied, match.words)))
        if numbers := reading.loose_numbers(self._column.kind, match)[0]:
            number = f'1*({_localised(self._text)}&"e0")'
            tests.append(f"IFERROR(OR({number}={_array(numbers)}),FALSE)")
        return _joined("OR", dict.fromkeys(tests))

    def doubt(self) -> str:
        """Whether the cell is one that the schema may read otherwise."""
        kind, is_gap = self._column.kind, self._is_word(self._gaps)
        if isinstance(kind, Category):
            return _joined("OR", self._doubts_of_categories(kind))
        if isinstance(kind, Ordered):
            return f"NOT(OR({is_gap},{self.matches(reading.match_of(kind))}))"
        if isinstance(kind, Number):
            amounts = reading.amounts(self._schema, kind)
            truth = [*TRUE_WORDS, *FALSE_WORDS] if amounts.has_truth else []
            is_gap, is_read = self._is_word([*self._gaps, *truth]), self._is_amount(amounts)
        else:
            is_read = f"ISNUMBER({self._parsed()})"
        return f"IF(ISTEXT({self._at}),NOT(OR({is_gap},{is_read})))"

    def _is_amount(self, amounts: reading.Amounts) -> str:
        """With an exponent at its end, text is no date, time or percentage to a sheet."""
        bare, plain = self._replaced(amounts.replacements), self._plain(amounts)
        has_exponent = f'ISNUMBER(1*MID({plain},SEARCH("e",{plain})-1,1))'
        checks = [f'IFERROR(ABS(1*({_localised(plain)}&IF({has_exponent},"","e0")))<1E+300,FALSE)']
        checks.append(f"COUNT(FIND({_array(', $(')},TRIM({plain})))=0")
        point = f'FIND("{amounts.decimal}",TRIM({bare})&"{amounts.decimal}")'
        for mark in map(_constant, amounts.thousands):
            first = f"FIND({mark},TRIM({bare}))"
            count = f'LEN(TRIM({bare}))-LEN(SUBSTITUTE(TRIM({bare}),{mark},""))'
            is_placed = f'AND({point}-{first}=4*({count}),LEFT(TRIM({bare}))<>"0")'
            checks.append(f"IFERROR({is_placed},TRUE)")
        return _joined("AND", checks)

    def _doubts_of_categories(self, kind: Category) -> Iterator[str]:
        known, text = reading.match_of(kind), self._text
        if len({*map(_tidied, known.texts)}) < len({t.replace("\r\n", "\n") for t in known.texts}):
            raise InputError(
                f"A formula cannot tell apart categories of {quoted(self._column.name)} that "
                f"differ only in their spaces; {_OTHER_EXPORTS}."
            )
        is_known = [f"EXACT({self._at},{_constant(t)})" for t in known.texts if t != _tidied(t)]
        is_whole = _joined("OR", [f'{text}=""', f"ISNUMBER(FIND({text},{self._at}))", *is_known])
        yield f"NOT({is_whole})"
        for end in (f'LEFT({text}&".")', f'RIGHT("."&{text})'):
            yield f'ISNUMBER(FIND({end},"{_WIDE_BLANKS}"))'
        if reading.loose_numbers(kind, known)[0]:  # The text "$1" may be the category 1.
            has_sign = f"COUNT(FIND({_array('$€£¥%,()')},{text}))"
            yield f"AND(ISTEXT({self._at}),{has_sign},NOT({self.matches(known)}))"

    def _parsed(self) -> str:
        """What the cell's text stands for, or an error."""
        kind, text = self._column.kind, f"TRIM({self._at})"
        if isinstance(kind, Date):
            return self._parsed_date(kind, text)
        assert isinstance(kind, Number)
        amounts = reading.amounts(self._schema, kind)
        value = f"1*{_localised(self._plain(amounts))}"
        if amounts.has_truth:
            for number, words in enumerate((FALSE_WORDS, TRUE_WORDS)):
                value = f"IF(OR(LOWER({text})={_array(words)}),{number},{value})"
        return value

    def _plain(self, amounts: reading.Amounts) -> str:
        return self._replaced([*amounts.replacements, *amounts.marks])

    def _replaced(self, pairs: list[tuple[str, str]]) -> str:
        text = self._at
        for old, new in pairs:
            text = f"SUBSTITUTE({text},{_constant(old)},{_constant(new)})"
        return text

    def _parsed_date(self, kind: Date, text: str) -> str:
        iso = f'IF(MID({text},5,1)="-",{text},NA())'
        if layout := reading.date_layout(self._column, kind):
            order, mark = layout
            spread = f'SUBSTITUTE({text},"{mark}",REPT(" ",20))'
            parts = (f"TRIM(MID({spread},{1 + 20 * order.index(part)},20))" for part in "Ymd")
            own = '&"-"&'.join(parts)
            iso = f'IF(MID({text},5,1)="-",{text},{own})'
        return f'IF(AND(LEN({text})<=10,FIND("-",{iso})=5),DATEVALUE({iso}),NA())'

    def _is_word(self, words: Iterable[str]) -> str:
        return f"OR(EXACT(LOWER({self._text}),{_array(words)}))"


def _localised(text: str) -> str:
    """With the sheet's own decimal mark in place of a point."""
    return f'SUBSTITUTE({text},".",MID(1/2,2,1))'


def _condition(model: RuleModel, cells: dict[int, _Cell], condition: Condition) -> str:
    test, answer = condition
    cell = cells[place := test.columns[0]]
    if found := reading.as_match(model, condition):
        holds, answer = cell.matches(found[0]), found[1]
    elif not isinstance(test, Above):
        holds = f"ISNA({cell.value('NA()')})"
    elif isinstance(model.schema.sources[place].kind, Date):
        fill, first = first_day(math.floor(model.fills[place])), first_day(test.threshold)
        holds = f"{cell.value(f'{fill:DATE(%Y,%m,%d)}')}>={first:DATE(%Y,%m,%d)}"
    else:
        numbers = {j: cells[j].value(_constant(float(model.fills[j]))) for j in test.columns}
        value = write(test.formula, numbers.__getitem__, _constant, _SPELLINGS)
        holds = f"{_difference(value, Written(_constant(test.threshold))).text}>0"
        if isinstance(test.formula, Call):  # An overflow is an error.
            holds = f"IFERROR({holds},FALSE)"
    return holds if answer else f"NOT({holds})"


def _check_limits(formula: str) -> None:
    brackets = re.findall(r"[()]", re.sub(r'"[^"]*"', "", formula))
    depth = max(accumulate(1 if bracket == "(" else -1 for bracket in brackets), default=0)
    for size, limit, fault in (
        (_length(formula), _LONGEST_FORMULA, "has {:,} characters"),
        (depth, _DEEPEST, "is nested {:,} deep"),
    ):
        if size > limit:
            raise InputError(
                f"The formula {fault.format(size)}, and a spreadsheet allows {limit:,}; "
                f"ask for fewer leaves, or {_OTHER_EXPORTS}."
            )


def _tidied(text: str) -> str:
    """As `_Cell` tidies a cell."""
    return re.sub(" +", " ", re.sub(r"[\0-\x1f]", "", text.replace("\xa0", " "))).strip(" ")


def _joined(function: str, tests: Iterable[str]) -> str:
    first, *others = tests
    return f"{function}({','.join([first, *others])})" if others else first


def _array(values: Iterable[Value]) -> str:
    return "{" + ",".join(map(_constant, values)) + "}"


def _constant(value: Value) -> str:
    if not isinstance(value, str):
        return (number_text(value) if isinstance(value, float) else str(value)).upper()
    if _length(value) > _LONGEST_TEXT:
        raise InputError(
            f"{value[:30]!r}... has {_length(value):,} characters, and text in a spreadsheet's "
            f"formula may have {_LONGEST_TEXT}; shorten it, or {_OTHER_EXPORTS}."
        )
    # Pasted, a tab or a line break would spread the formula over several cells.
    text = re.sub(
        r"[\0-\x1f]", lambda found: f'"&CHAR({ord(found[0])})&"', value.replace('"', '""')
    )
    return f'"{text}"'


def _length(text: str) -> int:
    """As Excel counts, in UTF-16."""
    return len(text.encode("utf-16-le", "replace")) // 2
