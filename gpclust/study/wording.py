"""Long lists in a study's messages."""

from collections.abc import Sequence


def some_lines(lines: Sequence[str], most: int) -> list[str]:
    """The first of them, indented, and a count of the others."""
    more = [f"and {len(lines) - most:,} more"] if len(lines) > most else []
    return [f"  {line}" for line in (*lines[:most], *more)]
