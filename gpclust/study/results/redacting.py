"""Taking this machine's paths and names out of results that are to be shared."""

import json
import re
from collections.abc import Callable, Iterable
from pathlib import Path, PureWindowsPath
from typing import Any, Self

import pyarrow as pa
import pyarrow.compute as pc

from gpclust.formats.results import ResultTables, with_column
from gpclust.study.opening import read_config, root_of
from gpclust.study.results.finding_data import own_folder
from gpclust.study.storage.facts import DATA

_START = r"(?<![\w.)\]/~])"
_WHOLE_PATH = re.compile(r"(~\w*|\.\.|[A-Za-z]:)?[/\\].*\w.*")
# Within a sentence, a path ends at a space, and one slash alone makes none.
_PATH = re.compile(rf"""{_START}((~\w*|\.\.|[A-Za-z]:)[/\\]|/+[^\s'"/]+/)[^\s'",)]*""")
_MESSAGES = ("details", "score_errors")


class Redactor:
    """A path within one of `roots` becomes relative to it. Any other keeps only its last part."""

    def __init__(self, roots: Iterable[Path], machines: Iterable[str]) -> None:
        folders = {str(root) for root in roots if root.is_absolute() and root.name}
        self._roots = sorted(folders, key=len, reverse=True)
        self._machines = {name: f"machine {i}" for i, name in enumerate(machines, 1) if name}

    @classmethod
    def of(cls, folder: Path, tables: ResultTables) -> Self:
        data_folder = Path(read_config(folder).get("data_folder", "")).expanduser()
        machines = tables["runs"]["machine"].drop_null().unique().to_pylist()
        return cls([root_of(folder), data_folder], machines)

    def results(self, tables: ResultTables) -> ResultTables:
        tables = {name: self._table(table) for name, table in tables.items()}
        folders = (own_folder(Path(), about) for about in tables["datasets"].to_pylist())
        paths = pa.array((folder / DATA).as_posix() for folder in folders)
        return tables | {"datasets": with_column(tables["datasets"], "path", paths)}

    def _table(self, table: pa.Table) -> pa.Table:
        for field in table.schema:
            if field.type != pa.string():
                continue
            change = self._message if field.name in ("machine", *_MESSAGES) else self.text
            distinct = table[field.name].unique()
            cells = pa.array([_cell(text, change) for text in distinct.to_pylist()], pa.string())
            values = cells.take(pc.index_in(table[field.name], distinct))
            table = with_column(table, field.name, values)
        return table

    def data(self, value: Any) -> Any:
        return _with_texts(value, self.text)

    def text(self, text: str) -> str:
        for root in self._roots:
            text = re.sub(rf"{_START}{re.escape(root)}/", "", text)
        if Path.home().name:  # Its last part is the user's name.
            text = re.sub(rf"{_START}{re.escape(str(Path.home()))}\b", "/home/user", text)
        if _WHOLE_PATH.fullmatch(text):
            text = PureWindowsPath(text).name
        return _PATH.sub(lambda found: PureWindowsPath(found[0]).name, text)

    def _message(self, text: str) -> str:
        if self._machines:
            names = "|".join(map(re.escape, sorted(self._machines, key=len, reverse=True)))
            text = re.sub(rf"\b({names})\b", lambda found: self._machines[found[0]], text)
        return self.text(text)


def _cell(text: str | None, change: Callable[[str], str]) -> str | None:
    if text and text.startswith("{"):
        return json.dumps(_with_texts(json.loads(text), change))
    return text and change(text)


def _with_texts(value: Any, change: Callable[[str], str]) -> Any:
    """JSON data, with each value that is text changed."""
    if isinstance(value, dict):
        return {key: _with_texts(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_texts(item, change) for item in value]
    return change(value) if isinstance(value, str) else value
