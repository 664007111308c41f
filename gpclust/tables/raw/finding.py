"""Finding a table's columns by the names, or the places, that a user or a model has for them."""

import difflib
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property

from gpclust.runtime.errors import InputError
from gpclust.tables.options import NameOrPlace, ReadOptions
from gpclust.tables.raw.cells import RawTable
from gpclust.tables.wording import name_some, plain, quoted

# Why the user left a column out.
IGNORED, DESCRIBED, ID, LABELS = "ignored", "only described", "id", "labels"


def loose_name(name: str) -> str:
    """Without what saving and retyping change: letter case, spaces, underscores and escapes."""
    name = plain(name).casefold()
    if unnamed := re.fullmatch(r"unnamed: (\d{1,9})", name):  # as pandas fills in a blank
        name = f"column_{int(unnamed[1]) + 1}"
    return re.sub(r"[ _\\]", "", name)


def name_among(name: str, names: Collection[str]) -> str:
    """The one of `names` that this is, exactly or else loosely. A KeyError unless there is one."""
    if name in names:
        return name
    alike = [other for other in names if loose_name(other) == loose_name(name)]
    if len(alike) != 1:
        raise KeyError(name)
    return alike[0]


class Finder:
    def __init__(self, table: RawTable) -> None:
        self.table = table
        self._exact = {table.names[j]: j for j in table.present}

    @cached_property
    def _loose(self) -> dict[str, list[int]]:
        places = defaultdict(list)
        for name, j in self._exact.items():
            places[loose_name(name)].append(j)
            repeat = re.fullmatch(r"(.+)\.(\d{1,9})", name)
            if repeat and repeat[1] in self._exact:  # The second "a" is "a.1" to pandas.
                places[loose_name(f"{repeat[1]}_{int(repeat[2]) + 1}")].append(j)
        return places

    def exactly(self, name: str) -> int | None:
        return self._exact.get(name, self._exact.get(plain(name)))

    def by_name(self, name: str) -> list[int]:
        """The column of this very name, or else all that have it loosely."""
        place = self.exactly(name)
        return self._loose.get(loose_name(name), []) if place is None else [place]

    def one(self, column: NameOrPlace) -> int:
        """By name, or else by position. In a file, an int is always a position."""
        name, present = str(column), self.table.present
        is_name = isinstance(column, str) or not self.table.is_file
        if len(found := self.by_name(name) if is_name else []) == 1:
            return found[0]
        if found:
            names = name_some([self.table.names[j] for j in found])
            raise InputError(f"it has no column {quoted(name)}, which may mean any of {names}")
        position = int(name) if re.fullmatch(r"-?[0-9]{1,9}", name.strip()) else 0
        # Where columns are named by numbers, one that is absent must not pass for a position.
        is_absent = is_name and position > 0 and any(map(str.isdecimal, self._exact))
        if self.table.is_file and not is_absent and 0 < abs(position) <= len(present):
            return present[position - 1 if position > 0 else position]
        raise self.absent(name)

    def each(self, columns: Iterable[NameOrPlace]) -> list[int]:
        return list(dict.fromkeys(map(self.one, columns)))

    def absent(self, name: str) -> InputError:
        close = difflib.get_close_matches(name, self._exact, 1)
        hint = (
            f"did you mean {quoted(close[0])}?" if close else f"it has {name_some([*self._exact])}"
        )
        return InputError(f"it has no column {quoted(name)}; {hint}")

    def label(self, options: ReadOptions) -> int | None:
        if options.label_column is not None:
            return self.one(options.label_column)
        return self.table.present[-1] if self.table.has_labels_last else None

    def left_out(self, options: ReadOptions) -> dict[int, str]:
        """The columns that the user has given another part than that of a feature."""
        left_out = dict.fromkeys(self.each(options.ignore_columns), IGNORED)
        left_out |= dict.fromkeys(self.each(options.describe), DESCRIBED)
        left_out |= dict.fromkeys(self.each(options.id_columns), ID)
        if (label := self.label(options)) is not None:
            left_out[label] = LABELS
        return left_out
