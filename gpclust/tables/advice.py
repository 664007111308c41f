"""What to tell the user about a schema: what was guessed, and how to decide otherwise."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from gpclust.runtime.wording import counted
from gpclust.tables.errors import NoColumnsError
from gpclust.tables.kinds.categories import UNSEEN, Category
from gpclust.tables.kinds.dates import are_dates
from gpclust.tables.kinds.numbers import Constant, Number, truth_words
from gpclust.tables.kinds.surveys import likely_order
from gpclust.tables.kinds.unused import NOT_ASKED_FOR, is_named_like_ids
from gpclust.tables.options import ReadOptions
from gpclust.tables.raw.cells import UNSAVED, Cells, Declared, Origin, RawTable
from gpclust.tables.raw.finding import DESCRIBED, ID, IGNORED, LABELS
from gpclust.tables.schema import Column, Schema
from gpclust.tables.wording import name_some, quoted, some_of

_LEAST_ROWS_TO_SUSPECT = 20
_SERIAL_DATES = (36_526, 49_310)  # the years 2000 to 2034, as spreadsheets count days
_MOST_NAMED, _MOST_SCALES = 8, 5


def set_aside_numbers(schema: Schema, table: RawTable) -> list[Column]:
    """The columns that hold numbers, but seemed to measure nothing."""
    return [c for c in _guessed_unused(schema) if table.columns[c.place].is_number.any()]


def notices_of_fit(schema: Schema, options: ReadOptions) -> Iterator[str]:
    """Guesses that change the clusters. Python gives these as warnings."""
    keep = options.say("keep_columns")
    coded = defaultdict(list)
    for column in schema.used:
        for code in column.kind.gap_codes:
            coded[f"{code:.0f}"].append(column.name)
    for word, names in coded.items():
        yield (
            f"{word} lies far from all other values, so it counts as a gap in {name_some(names)}. "
            f"If it is a value, give {keep}."
        )
    scales = defaultdict(list)
    for column in _of_kind(schema, Category):
        assert isinstance(column.kind, Category)
        if order := likely_order([str(value) for value in column.kind.categories]):
            scales[tuple(order)].append(column.name)
    for levels, names in list(scales.items())[:_MOST_SCALES]:
        yield (
            f"Answers on a scale count as unordered categories in {name_some(names, 3)}. To keep "
            f"their order, give {options.say_ordered(names[0], levels)}"
            f"{', and likewise for the others' if names[1:] else ''}."
        )


def notices_of_new_rows(schema: Schema, numbers: np.ndarray) -> Iterator[str]:
    gaps, is_measured = np.isnan(numbers), schema.is_measured
    # A file made for sharing has left out the categories that make no difference.
    kinds = (column.kind for column in schema.sources)
    lists_all = np.array(
        [isinstance(k, Category) and None not in k.categories for k in kinds], bool
    )
    for cells, words in (
        (gaps & is_measured, "There are gaps in"),
        (gaps & ~is_measured, "Gaps count as none of the categories in"),
        ((numbers == UNSEEN) & lists_all, "Values that were rare or unseen in the fit are in"),
    ):
        if cells.any():
            yield f"{words} {count_by_column(schema, cells)}."


def count_by_column(schema: Schema, cells: np.ndarray) -> str:
    counts = ((column, int(part.any(axis=1).sum())) for column, part in schema.split(cells))
    return some_of([f"{quoted(c.name)} ({counted(n, 'row')})" for c, n in counts if n], _MOST_NAMED)


def notes_of_file(
    schema: Schema, table: RawTable, numbers: np.ndarray, options: ReadOptions
) -> Iterator[str]:
    """Lesser remarks, for the summary of a file that is to be fitted."""
    remarked = defaultdict(list)
    for column in schema.used:
        cells = table.columns[column.place]
        for remark in cells.remarks:
            if remark != UNSAVED and isinstance(column.kind, Number) and cells.is_number.any():
                remarked[remark].append(column.name)
    for remark, names in remarked.items():
        yield f"Used although {remark}: {name_some(names)}."
    if constant := [column.name for column in _of_kind(schema, Constant)]:
        yield f"Made constant, as only rounding varies: {name_some(constant)}."
    yield from _notes_on_categories(schema, table, options)
    if set_aside_numbers(schema, table):
        yield f"To use numbers that were left out, give {options.say('keep_columns')}."
    if not options.feature_columns:
        yield from _doubtful_features(schema, table, numbers, options)


def no_columns_error(schema: Schema, table: RawTable, options: ReadOptions) -> NoColumnsError:
    reasons = [f"{quoted(column.name)}: {column.reason}" for column in schema]
    guessed = [(column.name, table.columns[column.place]) for column in _guessed_unused(schema)]
    fixes = {
        schema[name].reason: how_to_use(cells, name, options)
        for name, cells in reversed(guessed[:100])
        if not cells.is_gap.all()
    }
    advice = list(dict.fromkeys(reversed(fixes.values())))
    if table.delimiter and len(table.columns) == 1 and table.columns[0].is_word.any():
        advice.insert(0, f"if it has several columns, give their {options.say('delimiter')}")
    shown = "; ".join(reasons[:3]) + (f"; {len(reasons) - 3:,} more" if len(reasons) > 3 else "")
    takes = "numbers or categories" if options.categories else "numbers"
    cause = f"no column is left to cluster on, which takes {takes} ({shown})"
    return NoColumnsError("; ".join([cause, *advice]))


def how_to_use(cells: Cells, name: str, options: ReadOptions) -> str:
    """What would make a feature of a column that is none."""
    keep = options.say("keep_columns", name)
    if truth_words(cells):
        return f"to use true and false as 1 and 0, give {keep}, and likewise for each such column"
    if cells.declared is Declared.RECORDS:
        return "give each item a column of its own, as pandas.json_normalize does for records"
    if are_dates(cells):
        return f"to use dates as a number of days, give {keep}"
    if not cells.is_word.any():
        return f"to use its numbers all the same, give {keep}"
    if cells.is_number.any():
        word = options.say("missing_values", cells.cell(int(cells.is_word.argmax()))[:40])
        return f"if the text stands for no value, give {word}"
    return "write each category as a column of 0 and 1, as pandas.get_dummies(..., dtype=int) does"


def _of_kind(schema: Schema, kind: type) -> list[Column]:
    return [column for column in schema if isinstance(column.kind, kind)]


def _guessed_unused(schema: Schema) -> list[Column]:
    chosen = (IGNORED, DESCRIBED, ID, LABELS, NOT_ASKED_FOR)
    return [column for column in schema if not column.is_used and column.reason not in chosen]


def _notes_on_categories(schema: Schema, table: RawTable, options: ReadOptions) -> Iterator[str]:
    worded = defaultdict(list)
    for column in _of_kind(schema, Category):
        cells = table.columns[column.place]
        for word in set(column.gap_words) - {"?", *schema.missing_values}:
            worded[word].append(column.name)
        # These are kept apart, since codes such as Aa and AA differ in nothing else.
        words = cells.distinct(cells.is_word).to_pandas()
        alike = words[words.str.casefold().duplicated(keep=False)]
        if len(alike := alike[~alike.str.lower().isin(["true", "false"])]):
            pair = " and ".join(map(quoted, sorted(alike, key=str.casefold)[:2]))
            yield f"In {quoted(column.name)}, {pair} are two categories."
    for word, names in sorted(worded.items()):
        yield (
            f"{quoted(word)} counts as a gap in {name_some(names)}. "
            f"If it is a category, give {options.say('keep_columns', names[0])}."
        )


def _doubtful_features(
    schema: Schema, table: RawTable, numbers: np.ndarray, options: ReadOptions
) -> Iterator[str]:
    """Where numbers may be ids, dates or labels, say how to leave them out."""
    plain = {
        column.name: values[:, 0]
        for column, values in schema.split(numbers)
        if type(column.kind) is Number and not column.is_asked_for
    }
    whole = {name: values for name, values in plain.items() if _are_whole(values)}
    if named := list(filter(is_named_like_ids, whole)):
        yield (
            f"Named like ids, but with the values of flags or counts: {name_some(named)}. "
            f"To leave one out, give {options.say('ignore_columns', named[0])}."
        )
    low, high = _SERIAL_DATES
    days = (name for name, v in whole.items() if low <= np.nanmin(v) and np.nanmax(v) < high)
    if table.origin is Origin.TEXT_FILE and (name := next(days, None)):
        fix = options.say("ignore_columns", name)
        yield f"Feature {quoted(name)} may be a spreadsheet's dates; if so, give {fix}."
    if len(numbers) < _LEAST_ROWS_TO_SUSPECT or len(plain) < 2:
        return
    first, *_, last = plain
    if first in whole and len(np.unique(whole[first])) == len(numbers):
        fix = options.say("id_columns", first)
        yield f"Feature {quoted(first)} never repeats; if it is an id, give {fix}."
    has_labels = options.labels_path or any(column.reason == LABELS for column in schema)
    if last in whole and not has_labels and not table.is_named and len(whole) < len(plain):
        fix = options.say("label_column", last)
        yield f"The last feature has whole numbers; if they are labels, give {fix}."


def _are_whole(values: np.ndarray) -> bool:
    return not (values[:100] % 1 > 0).any() and not (values % 1 > 0).any()
