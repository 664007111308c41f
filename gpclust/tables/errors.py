"""Faults of a table that a caller may act on."""

from gpclust.runtime.errors import InputError


class NoColumnsError(InputError):
    """Every column of a table is left out."""


class UnreadableCell(InputError):
    """A cell whose value is in doubt. The message goes on from "row 3, column 'x' holds '1,5'"."""

    def __init__(self, position: int, cause: str) -> None:
        super().__init__(cause)
        self.position = position
