"""Adding one results folder's runs to another's.

Nothing is written until all is checked. The first folder is only read, and in the second only the
Parquet files are replaced, all at once.
"""

import json
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import pyarrow as pa

from gpclust.formats.results import (
    ResultTables,
    has_results,
    keys_of,
    read_results,
    replace_results,
    with_column,
)
from gpclust.formats.stored_runs import read_if_sound, writing
from gpclust.runtime.errors import InputError
from gpclust.runtime.file_sets import claim
from gpclust.runtime.wording import counted, listed
from gpclust.study.opening import read_config
from gpclust.study.results.compacting import SMALLEST_FILES, add_maps, compacted
from gpclust.study.results.conflicts import conflicts
from gpclust.study.results.finding_data import DataFinder, own_folder
from gpclust.study.results.joining import NOT_SCORED, joined_tables
from gpclust.study.storage.facts import DATA, FACTS, LABELLINGS, TABLE
from gpclust.study.wording import some_lines

_CONFLICTS_SHOWN = 10
Copies = list[tuple[Path, Path]]


def merge(source: Path, target: Path, is_compact: bool = False) -> list[str]:
    """Returns lines for the user. A `target` that is not there is made."""
    if not _is_study(source):
        raise InputError(f"{source} is not a study's folder: it has no runs.parquet or store")
    if source.resolve() == target.resolve():
        raise InputError(f"{source} and {target} are the same folder")
    is_new = not _is_study(target) and not (target / "config.json").is_file()
    if is_new and target.is_dir() and any(target.iterdir()):
        raise InputError(f"{target} is not a study's folder, and is not empty")
    joins_tables = has_results(source) and (is_new or has_results(target))
    if is_compact and (not has_results(source) or (target / "store").is_dir()):
        raise InputError("--compact adds a finished study to a folder that has no store")
    if not (joins_tables or (source / "store").is_dir()):
        raise InputError(f"{target} has not finished, and {source} has no store to add to it")

    with claim(target / "runs.parquet", target) as files:
        problems: list[str] = []
        copies = [] if is_compact else list(_store_copies(source, target, problems))
        n_stored = sum(path.parent.name == "store" for path, _ in copies)
        if not joins_tables:
            _refuse(problems, source, target)
            _copy(copies)
            return [
                f"Added {counted(n_stored, 'run')} to the store of {target}. One study has "
                "not finished, so call snakemake with a config that asks for the runs of both."
            ]
        theirs = read_results(source)
        if is_compact:
            theirs = compacted(source, theirs)
        ours = {n: t.slice(0, 0) for n, t in theirs.items()} if is_new else read_results(target)
        by_dataset = {*_set_by_dataset(source), *_set_by_dataset(target)}
        _refuse(list(conflicts(ours, theirs, by_dataset)) or problems, source, target)
        if not is_compact:
            _copy(copies + _data_copies(source, target, ours, theirs))
        joined = joined_tables(ours, theirs)
        if any(not joined[name].equals(ours[name]) for name in joined):
            replace_results(files, joined, **(SMALLEST_FILES if is_compact else {}))
        if is_compact:
            add_maps(source, target)
    n_runs, n_new = len(joined["runs"]), len(joined["runs"]) - len(ours["runs"])
    lines = [
        f"Added {counted(n_new, 'run')} to {target}, which now has {n_runs:,}",
        *_notes(joined),
    ]
    if n_new and (target / "config.json").is_file():
        lines.append("Add them to its config too: Snakemake collects only the runs that this names")
    return lines


def _is_study(folder: Path) -> bool:
    return has_results(folder) or (folder / "store").is_dir()


def _refuse(problems: list[str], source: Path, target: Path) -> None:
    if problems:
        lines = [f"nothing was merged, as {source} and {target} conflict:"]
        lines += some_lines(problems, _CONFLICTS_SHOWN)
        lines.append("Rename a method or dataset in one config, which refits nothing, or drop it.")
        raise InputError("\n".join(lines))


def _store_copies(source: Path, target: Path, problems: list[str]) -> Iterator[tuple[Path, Path]]:
    """The sound files that the target lacks. Of two time-outs, the longer says more."""
    for path in sorted([*source.glob("store/[!.]*.json.gz"), *source.glob("store/.*/[!.]*.json")]):
        copy = target / path.relative_to(source)
        record, known = read_if_sound(path), read_if_sound(copy)
        if not record or record.get("status") == "failed":
            continue
        if not known or ("status" in record and record["seconds"] > known.get("seconds", 0)):
            yield path, copy
        elif known.get("labels") != record.get("labels"):
            problems.append(f"the stored run {path.name} has different labels")


def _set_by_dataset(folder: Path) -> Iterator[str]:
    with suppress(OSError, InputError):
        for definition in (read_config(folder).get("method_definitions") or {}).values():
            for parameters in definition.get("on_datasets", {}).values():
                yield from parameters


def _data_copies(source: Path, target: Path, ours: ResultTables, theirs: ResultTables) -> Copies:
    """New datasets bring their prepared data, for maps, new scores and `load_run`."""
    known, copies, rows = set(ours["datasets"]["dataset"].to_pylist()), [], []
    for about in theirs["datasets"].to_pylist():
        copy, found = own_folder(target, about), DataFinder(source).prepared_folders(about)
        if about["dataset"] not in known and (folder := next((f for f, _ in found), None)):
            parts = (part for part in (DATA, FACTS, TABLE, LABELLINGS) if (folder / part).is_file())
            copies += [(folder / part, copy / part) for part in parts]
            about["path"] = str(target.resolve().name / copy.relative_to(target) / DATA)
        rows.append(about["path"])
    theirs["datasets"] = with_column(theirs["datasets"], "path", pa.array(rows, pa.string()))
    return copies


def _copy(copies: Copies) -> None:
    for path, copy in copies:
        with writing(copy) as scratch:
            shutil.copyfile(path, scratch)


def _notes(joined: ResultTables) -> Iterator[str]:
    runs = joined["runs"]
    errors = [json.loads(text) for text in runs["score_errors"].to_pylist()]
    if lacking := sorted({name for own in errors for name in own if own[name] == NOT_SCORED}):
        yield f"Some runs lack {listed(lacking)}: `gpclust study score` adds a score with no fit"
    codes: dict[tuple[str, str], set[str]] = {}
    for dataset, method, code in keys_of(runs, ("dataset", "method", "code_digest")):
        codes.setdefault((dataset, method), set()).update([code] if code else [])
    if mixed := dict.fromkeys(method for (_, method), own in codes.items() if len(own) > 1):
        yield f"Other code or libraries made some of the runs of {listed(mixed)}"
