"""What a verification finds, and its checks of the tables and of the config."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa

from gpclust import __version__
from gpclust.analysis.catalog import STUDY_TABLE_MAKERS, TABLE_MAKERS
from gpclust.analysis.outputs import table_files
from gpclust.analysis.results import Results
from gpclust.analysis.sections import Table
from gpclust.analysis.writing import table_texts
from gpclust.formats.results import Row, is_same, read_table_file
from gpclust.runtime.wording import counted, listed
from gpclust.study.config.study import ONLY_EXPERIMENT, seeds_of


@dataclass
class Findings:
    checked: list[str] = field(default_factory=list)
    differences: list[str] = field(default_factory=list)
    unchecked: dict[str, None] = field(default_factory=dict)  # in order, and each once

    def cannot_check(self, subject: str, why: object) -> None:
        self.unchecked[f"{subject}: {why}"] = None


def differing(stored: Row, fresh: Row, names: Iterable[str]) -> Iterator[str]:
    for name in names:
        if not is_same(stored.get(name), fresh.get(name)):
            was, now = (f"{row.get(name)!s:.60}" for row in (stored, fresh))
            yield f"{name} is stored as {was}, and comes out as {now}"


def first_difference(stored: list[Row], fresh: list[Row], names: Iterable[str]) -> str | None:
    if len(stored) != len(fresh):
        return f"it has {counted(len(stored), 'row')}, and comes out with {len(fresh):,}"
    for number, rows in enumerate(zip(stored, fresh, strict=True), 1):
        for difference in differing(*rows, names):
            return f"in row {number}, {difference}"
    return None


def check_tables(results: Results, findings: Findings) -> None:
    """Each table that the folder has, against what its runs give."""
    n_tables, is_ours = 0, set(results.runs["version"].dropna()) == {__version__}
    hint = "" if is_ours else " (another version of gpclust may have made it)"
    for experiment, name, table in _tables_made_again(results):
        n_tables += 1
        stored = results.folder / (path := table_files(experiment, name)["parquet"])
        if stored.is_file():
            old, new = read_table_file(stored), pa.Table.from_pandas(table.frame)
            shared = [column for column in old.column_names if column in new.column_names]
            if difference := first_difference(old.to_pylist(), new.to_pylist(), shared):
                findings.differences.append(f"{path}: {difference}{hint}")
        for path, text in table_texts(experiment, name, table).items():
            stored = results.folder / path
            if (
                not stored.is_file()
                or stored.read_bytes().splitlines() == text.encode().splitlines()
            ):
                continue
            if is_ours:
                findings.differences.append(f"{path} is not what the runs give")
            else:
                why = "their text differs, but another version of gpclust may have worded it"
                findings.cannot_check("the Markdown and LaTeX tables", why)
    findings.checked.append(f"{counted(n_tables, 'table')}, made again from the runs")


def _tables_made_again(results: Results) -> Iterator[tuple[str | None, str, Table]]:
    def is_there(experiment: str | None, name: str) -> bool:
        return any(Path(results.folder, p).exists() for p in table_files(experiment, name).values())

    for experiment in results.experiments.values():
        for name, make in TABLE_MAKERS.items():
            if is_there(experiment.name, name):
                yield experiment.name, name, make(experiment)
    for name, make_of_study in STUDY_TABLE_MAKERS.items():
        if is_there(None, name):
            yield None, name, make_of_study(results)


def runs_left_out(results: Results, config: Mapping[str, Any]) -> Iterator[str]:
    """Those that the config asks of an experiment, which lacks them. It is only read as text."""
    for name, own in config.get("experiments", {ONLY_EXPERIMENT: {}}).items():
        if name not in results.experiments:
            continue
        settings, runs = {**config, **own}, results.experiments[name].runs
        for dataset in settings.get("datasets", ()):
            for method in settings.get("methods", ()):
                is_named = (runs["method"] + "(").str.startswith(f"{method}(")  # or a grid's point
                cell = runs[is_named & (runs["base_dataset"] == dataset)]
                groups = cell[~cell["deterministic"]].groupby(["dataset", "method"])["seed"]
                lacking = {seed for _, seeds in groups for seed in {*seeds_of(settings)} - {*seeds}}
                if cell.empty or lacking:
                    which = f"seed {listed(map(str, sorted(lacking)))}" if lacking else "the runs"
                    yield f"experiment {name} lacks {which} of {method} on {dataset}"
