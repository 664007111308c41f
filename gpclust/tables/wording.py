"""A user's names, cells and rows as parts of a message."""

import unicodedata
from collections.abc import Sequence

import numpy as np


def plain(text: str) -> str:
    """Text on one line, without control characters, in one spelling of its accents."""
    visible = "".join(" " if unicodedata.category(c) == "Cc" else c for c in text)
    return " ".join(unicodedata.normalize("NFC", visible).split())


def quoted(text: str) -> str:
    """A user's text, short enough for a message. Long names often differ only at the end."""
    return repr(text if len(text) <= 44 else f"{text[:22]}...{text[-19:]}")


def shortened(text: str, most: int) -> str:
    """On one line, and without words from its middle: long names often differ only at the end."""
    if len(text := plain(text)) <= most:
        return text
    start, end = text[: most // 3], text[most // 3 + 3 - most :]
    return f"{start.rsplit(' ', 1)[0]} … {end.split(' ', 1)[-1]}"


def some_of(items: Sequence[str], most: int = 12) -> str:
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + rest


def name_some(names: Sequence[str], most: int = 12) -> str:
    return some_of([quoted(name) for name in names], most)


def name_rows(numbers: np.ndarray | list[int], most: int = 10) -> str:
    noun = "rows" if len(numbers) > 1 else "row"
    return f"{noun} {some_of([str(number) for number in numbers], most)}"
