"""A text file's rows and columns, guessed from its start, as compression hides them."""

import zlib
from functools import cache
from pathlib import Path

_HEAD_BYTES, _MOST_TEXT_BYTES = 1 << 16, 1 << 22
_TEXT_ENDINGS = (".csv", ".tsv", ".txt", ".dat", ".data")


@cache
def text_shape(path: Path, n_bytes: int) -> tuple[int, int] | None:
    """None for another kind of file, or one whose start holds no whole row."""
    name = path.name.lower()
    if not (name.removesuffix(".gz").endswith(_TEXT_ENDINGS) and path.is_file()):
        return None
    try:
        with path.open("rb") as file:
            text = file.read(_HEAD_BYTES)
        n_read = len(text)
        if name.endswith(".gz"):
            unpacker = zlib.decompressobj(zlib.MAX_WBITS | 16)
            text = unpacker.decompress(text, _MOST_TEXT_BYTES)
            n_read -= len(unpacker.unconsumed_tail) + len(unpacker.unused_data)
    except (OSError, zlib.error):  # The reader will say what is wrong.
        return None
    lines = [line for line in text.split(b"\n")[:-1] if line.strip()]
    if len(lines) < 2:
        return None
    n_marks = max(map(lines[-1].count, (b",", b";", b"\t", b"|")))
    return len(lines) * n_bytes // n_read, n_marks + 1 if n_marks else len(lines[-1].split())
