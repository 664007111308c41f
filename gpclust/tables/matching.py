"""Which column of new rows is which of a schema's."""

from dataclasses import replace

from gpclust.runtime.errors import InputError
from gpclust.tables.kinds.base import Hints
from gpclust.tables.kinds.numbers import Number
from gpclust.tables.kinds.unused import Unused
from gpclust.tables.marks import marks_for_new_rows
from gpclust.tables.options import ReadOptions
from gpclust.tables.raw.cells import Origin, RawTable
from gpclust.tables.raw.finding import Finder
from gpclust.tables.schema import Column, Schema
from gpclust.tables.wording import name_some, quoted

ABSENT = -1


def matched(schema: Schema, table: RawTable, options: ReadOptions) -> Schema:
    """The schema with each column's place in this table, or ABSENT, and this file's decimal marks.

    Columns go by name, and by position only if one side has no names.
    """
    finder = Finder(table)
    left_out = finder.left_out(options)
    places = _by_name(schema, finder)
    lacking = [column for column in schema.used if column.name not in places]
    if lacking and not (schema.is_named and table.is_named):
        places = _by_position(
            schema, table, [j for j in table.present if j not in left_out], options
        )
    elif needed := [column for column in lacking if column.kind.is_measured]:
        raise finder.absent(needed[0].name)
    elif len(lacking) == len(schema.used) > 0:
        raise InputError(
            f"it has none of the model's columns: {name_some([c.name for c in lacking])}"
        )
    for column in schema.used:
        why = left_out.get(places.get(column.name, ABSENT))
        if why and column.kind.is_measured:
            raise InputError(f"column {quoted(column.name)} cannot be both a feature and {why}")
    columns = [replace(column, place=places.get(column.name, ABSENT)) for column in schema]
    return replace(schema, columns=tuple(_with_marks(columns, schema, table, options)))


def measures_nothing(table: RawTable, j: int) -> bool:
    """Of a column that the schema does not know: whether it looks like an id or a remark."""
    cells = table.columns[j]
    hints = Hints(ReadOptions(), is_first=j == table.present[0], has_name=table.is_named)
    return not cells.is_mostly_numbers or Unused.of(cells, hints) is not None


def _by_name(schema: Schema, finder: Finder) -> dict[str, int]:
    if finder.table.origin is Origin.ARRAY:
        return {}
    if not finder.table.is_file:  # The columns 0, 1, 2 of a frame are names when out of order.
        own = {c.name if schema.is_named else str(c.place): c.name for c in schema}
        theirs = finder.table.names if finder.table.is_named else map(str, finder.table.present)
        numbered = {name: j for j, name in enumerate(theirs)}
        if own.keys() == numbered.keys():
            return {own[name]: j for name, j in numbered.items()}
    places = {c.name: j for c in schema if (j := finder.exactly(c.name)) is not None}
    taken = set(places.values())
    for column in sorted(schema, key=lambda column: not column.is_used):
        if column.name in places:
            continue
        found = [j for j in finder.by_name(column.name) if j not in taken]
        if len(found) > 1 and column.is_used:
            names = name_some([finder.table.names[j] for j in found])
            raise InputError(f"it has no column {quoted(column.name)}, which may be any of {names}")
        if len(found) == 1:
            places[column.name] = found[0]
            taken.add(found[0])
    return places


def _by_position(
    schema: Schema, table: RawTable, places: list[int], options: ReadOptions
) -> dict[str, int]:
    """The table has all the fit's columns, or the used ones, perhaps beside a file's ids."""
    columns = schema.used
    if len(places) == len(schema) != len(schema.used):
        columns = tuple(sorted(schema, key=lambda column: column.place))
    elif len(places) > len(columns) and table.is_file:
        places = [j for j in places if not measures_nothing(table, j)]
    if len(places) != len(columns):
        lacks = "the model has" if table.is_named else "it has"
        fix = f"; give {options.say('ignore_columns')} for each that is no feature"
        raise InputError(
            f"{lacks} no column names to match, and the model takes {len(columns)} features where "
            f"it has {len(places)}{fix if table.is_file and len(places) > len(columns) else ''}"
        )
    return {column.name: j for column, j in zip(columns, places, strict=True)}


def _with_marks(
    columns: list[Column], schema: Schema, table: RawTable, options: ReadOptions
) -> list[Column]:
    # Commas and semicolons each go with their own decimal mark, so a change voids the fit's.
    delimiters = {table.delimiter, schema.file_format.get("delimiter")}
    has_changed = len(delimiters - {None}) == 2 and table.delimiter in (",", ";")
    fitted = {
        column.place: None if has_changed else column.kind.decimal
        for column in columns
        if isinstance(column.kind, Number)
    }
    marks = marks_for_new_rows(table, fitted, options.decimal)
    return [
        replace(c, kind=replace(c.kind, decimal=marks[c.place]))
        if isinstance(c.kind, Number)
        else c
        for c in columns
    ]
