"""Users' text as Markdown or LaTeX that shows it and does nothing else, and broken into lines."""

import re
import unicodedata
from collections.abc import Callable

_MARKDOWN_SPECIAL = re.compile(r"[\\`*\[\]<>|&~$#!]|(?<![^\W_])_|_(?![^\W_])")
_LATEX_SPECIAL = {
    **{character: "\\" + character for character in "#$%&_{}"},
    # Braces part what would join as a ligature, or follow \\ as its argument.
    **{character: f"{{{character}}}" for character in "[]*-"},
    # LaTeX's default encoding, OT1, would show these as something else or refuse them.
    **{c: rf"{{\fontencoding{{T1}}\selectfont {c}}}" for c in '"«»ÐðÞþĄąĐđĘęĮįŊŋŲų'},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "`": r"\textasciigrave{}",
    "'": r"\textquotesingle{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"$\pm$",
    "↓": r"$\downarrow$",
    "†": r"$^\dagger$",
    "≥": r"$\geq$",
}
_LATIN_THAT_FONTS_LACK = "ĦħĸĿŀŉŦŧ\u017f"
# A piece ends after a space, or at a joint within a name such as gp(n_trees=3). An arrow stays
# with its word.
_PIECES = re.compile(r".+?(?: (?!↓)|[-_,(=/](?! )|$)")


def markdown_text(text: str) -> str:
    return _MARKDOWN_SPECIAL.sub(r"\\\g<0>", " ".join(text.split()))


def latex_text(text: str) -> str:
    """For text mode, in any font encoding. A character that fonts lack appears as [U+4E2D]."""
    escaped = "".join(map(_latex_character, _one_line(text)))
    escaped = re.sub(",(?=,)", ",{}", escaped)  # Two commas would join as a quotation mark.
    return re.sub(r"(?<=\w)\\textquotesingle\{\}(?=s\b)", "'", escaped)  # an apostrophe


def wrapped(text: str, width: float, width_of: Callable[[str], float]) -> list[str]:
    """Lines that break where a reader would. Only a piece wider than a line breaks anywhere."""
    lines = [""]
    for piece in _PIECES.findall(_one_line(text)):
        for part in [piece] if width_of(piece.rstrip()) <= width else piece:
            if lines[-1] and width_of((lines[-1] + part).rstrip()) > width:
                lines.append("")
            lines[-1] += part
    return [line.strip() for line in lines]


def _one_line(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(text.split()))


def _latex_character(character: str) -> str:
    if character in _LATEX_SPECIAL:
        return _LATEX_SPECIAL[character]
    is_latin = character <= "\u017f" and character.isprintable()
    if is_latin and character not in _LATIN_THAT_FONTS_LACK:
        return character
    return f"{{[}}U+{ord(character):04X}{{]}}"
