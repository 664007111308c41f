"""Deciding a table's schema. It happens once, at the fit, for files and frames alike."""

from dataclasses import replace

import numpy as np

from gpclust.runtime.errors import InputError
from gpclust.tables.advice import how_to_use, no_columns_error
from gpclust.tables.kinds import KINDS
from gpclust.tables.kinds.base import Hints, Kind, Wish
from gpclust.tables.kinds.unused import NOT_ASKED_FOR, Unused
from gpclust.tables.kinds.vectors import Vector
from gpclust.tables.marks import marks_for_fit
from gpclust.tables.options import ReadOptions
from gpclust.tables.raw.cells import Cells, Origin, RawTable
from gpclust.tables.raw.finding import IGNORED, Finder
from gpclust.tables.raw.spelling import MISSING
from gpclust.tables.schema import Column, Schema
from gpclust.tables.wording import quoted

_MOST_GAP_WORDS = 20


def decide_schema(table: RawTable, options: ReadOptions) -> Schema:
    finder = Finder(table)
    left_out = finder.left_out(options)
    by_position = not table.is_named and not all(
        isinstance(name, int) or name.lstrip("-").isdecimal() or finder.by_name(name)
        for name in options.feature_columns
    )
    chosen = [] if by_position else finder.each(options.feature_columns)
    weighted = ((finder.by_name(name), weight) for name, weight in options.weights.items())
    weights = {places[0]: weight for places, weight in weighted if len(places) == 1}
    left_out = {j: IGNORED for j, weight in weights.items() if not weight} | left_out
    wishes = {j: Wish.USED for j, weight in weights.items() if weight}
    wishes |= dict.fromkeys(chosen, Wish.NUMBERS)
    wishes |= dict.fromkeys(finder.each(options.keep_columns), Wish.AS_WRITTEN)
    orders = _orders(finder, options)
    features = wishes.keys() | (orders.keys() - finder.each(options.describe))
    if clashes := features & left_out.keys():
        j = min(clashes)
        raise InputError(
            f"column {quoted(table.names[j])} cannot be both a feature and {left_out[j]}"
        )

    candidates = [j for j in table.present if j not in left_out]
    numeric = [j for j in candidates if table.columns[j].is_mostly_numbers]
    marks = marks_for_fit(table, numeric, options.decimal)
    hints = {
        j: Hints(
            options,
            max(wishes.get(j, Wish.NOTHING), _wish_of_container(table, j, options)),
            is_first=j == table.present[0],
            has_name=table.is_named,
            decimal=marks.get(j),
            levels=orders.get(j, ()),
            finds_codes=options.categories
            and wishes.get(j) != Wish.AS_WRITTEN
            and table.origin is not Origin.CHOSEN_FRAME,
        )
        for j in candidates
    }
    kinds = {j: _kind_of(table, j, hints[j]) for j in candidates}
    if not table.is_file and all(isinstance(kind, Unused) for kind in kinds.values()):
        # Then a frame's numbers are what the user means, whatever they look like.
        kinds |= {j: _kind_of(table, j, hints[j]._replace(wish=Wish.USED)) for j in numeric}
    kinds |= {j: Unused(why) for j, why in left_out.items()}
    _leave_out_the_rest(kinds, chosen, options)

    columns = [
        Column(
            table.names[j],
            table.columns[j].heading,
            j,
            kinds[j],
            _gap_words(table.columns[j], kinds[j]),
            is_asked_for=j in wishes or j in orders,
        )
        for j in dict.fromkeys([*chosen, *table.present])
    ]
    schema = Schema(
        tuple(columns),
        options.missing,
        options.missing_words,
        _file_format(table, options),
        table.is_named or table.is_file,
    )
    if not schema.used:
        raise no_columns_error(schema, table, options)
    return _named_by_position(schema, options) if by_position else schema


def schema_to_describe(table: RawTable, places: list[int], options: ReadOptions) -> Schema:
    """Of columns that are no features, and so may hold gaps, categories and dates."""
    options, orders = replace(options, categories=True), _orders(Finder(table), options)
    numeric = [j for j in table.present if table.columns[j].is_mostly_numbers]
    marks, columns = marks_for_fit(table, numeric, options.decimal), []
    for j in places:
        hints = Hints(
            options, Wish.USED, decimal=marks.get(j), levels=orders.get(j, ()), finds_codes=True
        )
        if isinstance(kind := _kind_of(table, j, hints), Unused):
            raise InputError(f"column {quoted(table.names[j])} cannot be described: {kind.reason}")
        columns.append(Column(table.names[j], table.columns[j].heading, j, kind))
    return Schema(tuple(columns), "impute", options.missing_words)


def _orders(finder: Finder, options: ReadOptions) -> dict[int, tuple[str, ...]]:
    return {finder.one(name): _levels(name, given) for name, given in options.ordered.items()}


def _levels(name: str, given: object) -> tuple[str, ...]:
    if not isinstance(given, list | tuple | np.ndarray) or not len(given):
        raise InputError(f"the order of {quoted(str(name))} must be a list of its values")
    return tuple(map(str, given))


def _wish_of_container(table: RawTable, j: int, options: ReadOptions) -> Wish:
    """Whoever hands over an array, or a frame to a method that takes only numbers, has chosen."""
    if not table.is_file and not options.categories:
        return Wish.NUMBERS
    is_bare = not table.is_file and not table.is_named and table.columns[j].stores_numbers
    return Wish.USED if is_bare or table.origin is Origin.CHOSEN_FRAME else Wish.NOTHING


def _kind_of(table: RawTable, j: int, hints: Hints) -> Kind:
    cells = table.columns[j]
    for option in KINDS:
        if (kind := option.of(cells, hints)) is not None:
            return kind
    if hints.wish < Wish.NUMBERS:
        return Unused.for_lack_of_a_kind(cells, hints.options)
    if not cells.is_word.any():
        raise InputError(f"column {quoted(table.names[j])} has no finite value in any row")
    position = int(cells.is_word.argmax())
    raise InputError(
        f"{table.name_cell(position, j)} holds {quoted(cells.cell(position))}, not a number; "
        f"{how_to_use(cells, table.names[j], hints.options)}"
    )


def _leave_out_the_rest(kinds: dict[int, Kind], chosen: list[int], options: ReadOptions) -> None:
    vectors = [j for j, kind in kinds.items() if isinstance(kind, Vector)]
    wanted, reason = chosen, NOT_ASKED_FOR
    if vectors and options.prefers_vectors and not chosen:
        wanted, reason = vectors, "beside vectors whose direction alone counts"
    for j, kind in kinds.items():
        if wanted and j not in wanted and not isinstance(kind, Unused):
            kinds[j] = Unused(reason)


def _gap_words(cells: Cells, kind: Kind) -> tuple[str, ...]:
    if isinstance(kind, Unused) or cells.stores_numbers or MISSING not in cells.forms:
        return ()
    words = cells.distinct(cells.forms == MISSING)[:_MOST_GAP_WORDS]
    is_gap = (
        np.isnan(kind.read(Cells("", words), ReadOptions())).reshape(len(words), -1).all(axis=1)
    )
    return tuple(words.filter(is_gap).to_pylist())


def _file_format(table: RawTable, options: ReadOptions) -> dict[str, object]:
    if not table.is_file:
        return {}
    return {
        "delimiter": table.delimiter,
        "header": table.is_named,
        "sheet": options.sheet,
        "encoding": options.encoding,
        "first_row": table.first_sheet_row,
    }


def _named_by_position(schema: Schema, options: ReadOptions) -> Schema:
    """`feature_columns` name the features of a file that has no header."""
    if len(schema.used) != len(options.feature_columns):
        raise InputError(
            f"it has no column names to match, and {len(schema.used)} columns of numbers where "
            f"{len(options.feature_columns)} are wanted; add a header or give "
            f"{options.say('ignore_columns')}"
        )
    return schema.renamed([str(name) for name in options.feature_columns])
