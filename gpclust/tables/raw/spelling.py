"""What a cell of text holds: nothing, a word for a gap, a number in some spelling, or words."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

# The forms of a cell. Those from WHOLE on are numbers: WHOLE reads the same under both decimal
# marks, POINT and COMMA only under that mark, and 1.234 and 1,234 differently under each.
EMPTY, MISSING, TEXT, WHOLE, POINT, COMMA, UNSURE_POINT, UNSURE_COMMA = range(8)
PERCENT = "%"  # the one unit that is no currency
TRUE_WORDS, FALSE_WORDS = ("true", "yes"), ("false", "no")

DATE = r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}([ T].*)?|\d\d?[- ]\pL{3,9}[- ]\d{2,4}|\d\d?:\d\d.*"
DATE += r"|\pL{3,9} \d\d?, \d{4}"
GROUP_GAP = r"[ '\x{a0}\x{2009}\x{202f}\x{2019}]"
_SIGN = r"[-+\x{2212}]?"
_EXPONENT = r"([eE][-+\x{2212}]?\d+)?"
_LEAD = r"[1-9]\d{0,2}"
_LAKHS = r"[1-9]\d?(,\d\d)+,\d{3}"
_PLAIN = r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?"
_GAP_WORD = (
    r"(?i)na|n/a|n\.a\.|<na>|[-+]?nan|nat|null|none|missing|\?|\.|--?|\x{2013}|\x{2014}"
    r"|#(n/a|nv|div/0!|value!|ref!|name\?|num!|null!)"
)
_NUMBERS = {
    WHOLE: rf"{_SIGN}(\d+\.?{_EXPONENT}|{_LEAD}({GROUP_GAP}\d{{3}})+|(?i:inf|infinity))",
    UNSURE_POINT: rf"{_SIGN}{_LEAD}\.\d{{3}}",
    UNSURE_COMMA: rf"{_SIGN}{_LEAD},\d{{3}}",
    POINT: rf"{_SIGN}(\d*\.\d+{_EXPONENT}|({_LEAD}((,|{GROUP_GAP})\d{{3}})+|{_LAKHS})(\.\d+)?)",
    COMMA: rf"{_SIGN}(\d*,\d+{_EXPONENT}|{_LEAD}((\.|{GROUP_GAP})\d{{3}})+(,\d+)?)",
}
_CURRENCY = (
    r"[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|BRL|MXN|ZAR"
    r"|kr\.?|zł|Kč"
)
_UNIT_BEFORE = rf"^(?P<sign>[-+(\x{{2212}}]?)\pZ*(?P<unit>{_CURRENCY})\pZ*"
_UNIT_AFTER = rf"\pZ*(?P<unit>{_CURRENCY}|%)(?P<sign>\)?)$"
_TRIAL_CELLS = 200


class Spelled(NamedTuple):
    """A column's cells, as far as each can be read by itself."""

    forms: np.ndarray
    values: np.ndarray  # NaN if no number; for 1.234 and 1,234, as if the mark were decimal
    units: dict[str, np.ndarray]  # the positions of the numbers that have each

    def under(self, mark: str | None) -> np.ndarray:
        """The values, given the decimal mark."""
        are_thousands = self.forms == (UNSURE_POINT if mark == "," else UNSURE_COMMA)
        if not are_thousands.any():
            return self.values
        return np.where(are_thousands, np.round(self.values * 1000), self.values)


def matches(cells: pa.Array, pattern: str) -> np.ndarray:
    """Which cells the pattern matches from end to end."""
    return pc.match_substring_regex(cells, f"^(?:{pattern})$").to_numpy(zero_copy_only=False)


def truth_values(cells: pa.Array) -> np.ndarray:
    """1 for a word for true, 0 for a word for false, and otherwise NaN."""
    is_word = [matches(cells, "(?i)" + "|".join(words)) for words in (TRUE_WORDS, FALSE_WORDS)]
    return np.select(is_word, [1.0, 0.0], np.nan)


def trimmed(cells: pa.Array) -> pa.Array:
    """Without outer spaces, and with "" for null."""
    return pc.utf8_trim_whitespace(cells.fill_null(""))


def spell(cells: pa.Array) -> Spelled:
    """Read each cell of text. Only those that are no plain numbers meet the longer patterns."""
    if (spelled := _spell_plain(cells)) is not None:
        return spelled
    cells = trimmed(cells)
    is_plain = matches(cells, _PLAIN)
    forms, values = np.empty(len(cells), np.uint8), np.empty(len(cells))
    if (plain := _spell_plain(cells.filter(is_plain))) is not None:
        forms[is_plain], values[is_plain] = plain.forms, plain.values
    others = cells.filter(~is_plain).dictionary_encode()
    distinct, which = _spell_distinct(others.dictionary), others.indices.to_numpy()
    positions = np.flatnonzero(~is_plain)
    forms[positions], values[positions] = distinct.forms[which], distinct.values[which]
    units = {unit: positions[np.isin(which, places)] for unit, places in distinct.units.items()}
    return Spelled(forms, values, units)


def numbers_among(words: Sequence[str | float]) -> np.ndarray:
    """A code such as -999 stands for a missing value also when it is written -999.0."""
    return np.array([float(word) for word in map(str, words) if re.fullmatch(_PLAIN, word)])


def _spell_plain(cells: pa.Array) -> Spelled | None:
    """Cells that are all numbers as programs write them, or else None."""
    try:
        cells[:_TRIAL_CELLS].cast(pa.float64())  # A cast is slow to fail.
        values = cells.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None
    cells = cells.fill_null("") if cells.null_count else cells
    point, length = pc.find_substring(cells, ".").to_numpy(), pc.binary_length(cells).to_numpy()
    forms = np.where(point < 0, np.uint8(WHOLE), np.uint8(POINT))
    three_places = np.flatnonzero((point > 0) & (length - point == 4))
    forms[three_places[matches(cells.take(three_places), _NUMBERS[UNSURE_POINT])]] = UNSURE_POINT
    forms[np.isnan(values)] = MISSING
    forms[length == 0] = EMPTY
    return Spelled(forms, values, {})


def _spell_distinct(cells: pa.Array) -> Spelled:
    if matches(cells, r"(?s).*[\x{ff01}-\x{ff19}].*").any():  # full-width digits
        cells = pc.utf8_normalize(cells, "NFKC")
    bare, units = _without_units(cells)
    tests = [matches(cells, ""), matches(cells, _GAP_WORD)]
    tests += [matches(bare, pattern) for pattern in _NUMBERS.values()]
    forms = np.select(tests, [EMPTY, MISSING, *_NUMBERS], TEXT).astype(np.uint8)
    is_number, is_percent = forms >= WHOLE, units == PERCENT
    forms[is_percent & (forms == UNSURE_POINT)] = POINT
    forms[is_percent & (forms == UNSURE_COMMA)] = COMMA

    has_comma = np.isin(forms, (COMMA, UNSURE_COMMA))
    with_point = pc.replace_substring(pc.replace_substring(bare, ".", ""), ",", ".")
    digits = pc.replace_substring_regex(
        pc.if_else(has_comma, with_point, bare), f",|{GROUP_GAP}", ""
    )
    digits = pc.replace_substring(digits, "\u2212", "-")
    # Dividing by 100 could miss the nearest float, which is what a spreadsheet stores.
    hundredths = pc.replace_substring_regex(digits, r"^([-+\d.]+)$", r"\1e-2")
    digits = pc.if_else(is_percent, hundredths, digits)
    values = np.full(len(cells), np.nan)
    values[is_number] = digits.filter(is_number).cast(pa.float64()).to_numpy()
    found = sorted(set(units[is_number]) - {""})
    return Spelled(forms, values, {u: np.flatnonzero(is_number & (units == u)) for u in found})


def _without_units(cells: pa.Array) -> tuple[pa.Array, np.ndarray]:
    """Each cell with any sign in front and no unit, and its unit or ""."""
    before, after = (pc.extract_regex(cells, form) for form in (_UNIT_BEFORE, _UNIT_AFTER))
    unit = pc.coalesce(pc.struct_field(before, "unit"), pc.struct_field(after, "unit"))
    bare = pc.replace_substring_regex(cells, _UNIT_BEFORE, r"\1")
    bare = pc.replace_substring_regex(bare, _UNIT_AFTER, r"\2")
    units = unit.fill_null("").to_numpy(zero_copy_only=False)
    is_dash = matches(bare, "-") & (units != "")  # Accounts write zero as "$ -", and -5 as (5).
    bare = pc.replace_substring_regex(bare, r"^\((.*)\)$|^(.*\d)-$", r"-\1\2")
    return pc.if_else(is_dash, pa.scalar("0", bare.type), bare), units
