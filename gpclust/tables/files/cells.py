"""What a cell holds, and the value of those that hold numbers."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

# The kinds of cell. Those from WHOLE on are numbers: WHOLE reads the same under both decimal
# marks, POINT and COMMA only under that mark, and 1.234 and 1,234 differently under each.
EMPTY, MISSING, TEXT, WHOLE, POINT, COMMA, UNSURE_POINT, UNSURE_COMMA = range(8)

DATE = r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}([ T].*)?|\d\d?[- ]\pL{3,9}[- ]\d{2,4}|\d\d?:\d\d.*"
_SIGN = r"[-+\x{2212}]?"
_EXPONENT = r"([eE][-+\x{2212}]?\d+)?"
_GAP = r"[ '\x{a0}\x{2009}\x{202f}\x{2019}]"
_LEAD = r"[1-9]\d{0,2}"
_PLAIN = r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?"
_SPELLINGS = {
    MISSING: r"(?i)na|n/a|n\.a\.|<na>|[-+]?nan|null|none|missing|\?|\.|--?|\x{2013}|\x{2014}"
    r"|#(n/a|nv|div/0!|value!|ref!|name\?|num!|null!)",
    WHOLE: rf"{_SIGN}(\d+{_EXPONENT}|{_LEAD}({_GAP}\d{{3}})+|(?i:inf|infinity))",
    UNSURE_POINT: rf"{_SIGN}{_LEAD}\.\d{{3}}",
    UNSURE_COMMA: rf"{_SIGN}{_LEAD},\d{{3}}",
    POINT: rf"{_SIGN}(\d*\.\d+{_EXPONENT}|{_LEAD}((,|{_GAP})\d{{3}})+(\.\d+)?)",
    COMMA: rf"{_SIGN}(\d*,\d+{_EXPONENT}|{_LEAD}((\.|{_GAP})\d{{3}})+(,\d+)?)",
}


def matches(cells: pa.Array, pattern: str) -> np.ndarray:
    """Which cells the pattern matches from end to end."""
    return pc.match_substring_regex(cells, f"^(?:{pattern})$").to_numpy(zero_copy_only=False)


def kinds_of(cells: pa.Array, missing_values: Sequence[str | float] = ()) -> np.ndarray:
    """The kind of each cell."""
    # Nearly all cells are plain numbers, so only the others meet the longer patterns.
    is_plain = matches(cells, _PLAIN)
    has_point = pc.match_substring(cells, ".").to_numpy(zero_copy_only=False)
    kinds = np.where(has_point, np.uint8(POINT), np.uint8(WHOLE))
    kinds[matches(cells, _SPELLINGS[UNSURE_POINT])] = UNSURE_POINT
    others = cells.filter(~is_plain)
    tests = [matches(others, pattern) for pattern in ("", *_SPELLINGS.values())]
    kinds[~is_plain] = np.select(tests, [EMPTY, *_SPELLINGS], TEXT)
    if missing_values:
        words = pa.array([str(value) for value in missing_values], cells.type)
        kinds[pc.is_in(cells, words).to_numpy(zero_copy_only=False)] = MISSING
    return kinds


def to_floats(cells: pa.Array, kinds: np.ndarray, mark: str = ".") -> np.ndarray:
    """The value of each cell under a decimal mark; NaN where there is no number."""
    numbers = cells.filter(kinds >= WHOLE)
    if mark == "," or pc.any(pc.match_substring_regex(numbers, r"[^-+.\deE]")).as_py():
        thousands = "," if mark == "." else r"\."
        numbers = pc.replace_substring_regex(numbers, f"{thousands}|{_GAP}", "")
        numbers = pc.replace_substring(pc.replace_substring(numbers, mark, "."), "\u2212", "-")
    values = np.full(len(cells), np.nan)
    values[kinds >= WHOLE] = numbers.cast(pa.float64()).to_numpy()
    return values


def numbers_among(missing_values: Sequence[str | float]) -> np.ndarray:
    """A code such as -999 stands for a missing value also when it is written -999.0."""
    words = map(str, missing_values)
    return np.array([float(word) for word in words if re.fullmatch(_PLAIN, word)])
