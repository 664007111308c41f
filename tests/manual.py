"""The examples of a manual: its fenced blocks of code."""

import re
import shlex
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[1]


class Example(NamedTuple):
    language: str
    code: str

    @property
    def file_name(self):
        """The file that its first line says it is, if any."""
        named = re.match(r"[#%] (\w+\.\w+)\n", self.code)
        return named[1] if named else None

    def commands(self):
        """The words of each line of a script, or of each prompt of a console."""
        lines = self.code.replace("\\\n", "").splitlines()
        if self.language == "console":
            lines = [line[2:] for line in lines if line.startswith("$ ")]
        lines = (re.sub(r'^eval "\$\((.*)\)"', r"\1", line) for line in lines)
        lines = (re.sub(r"^[A-Z_]+=\S+ ", "", line) for line in lines)
        return [words for line in lines if (words := shlex.split(line, comments=True))]


def examples_in(root=ROOT):
    """Those of each page that has any. A block of plain text is output, and is left out."""
    pages = {}
    for path in [root / "README.md", root / "config/README.md", *sorted(root.glob("docs/*.md"))]:
        found = re.findall(r"^```(\w+)\n(.*?)^```", path.read_text("utf-8"), re.M | re.S)
        if examples := [Example(*block) for block in found if block[0] != "text"]:
            pages[path.relative_to(root).as_posix()] = examples
    return pages


def blocks(page, language):
    found = [example.code for example in examples_in()[page] if example.language == language]
    assert found
    return found


def commands(page, program):
    lines = Example("sh", "".join(blocks(page, "sh"))).commands()
    found = [arguments for name, *arguments in lines if name == program]
    assert found
    return found
