"""Where `gpclust rules` gets its rules: from a saved file, a fit's folder or a labelled table."""

import argparse
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gpclust.cli.fit_table import FitTable, unscaled_rows
from gpclust.cli.outputs import LABELS, MODEL, RULES, TABLE, numbered_as_in_file
from gpclust.cli.reading import file_format_of, options_of, read_from_flags
from gpclust.formats.loading import load
from gpclust.methods.rules.estimator import ClusterRules
from gpclust.methods.rules.exports.branches import columns_in
from gpclust.runtime.errors import InputError
from gpclust.tables.files.cells import TEXT
from gpclust.tables.files.columns import assign_roles, name_some
from gpclust.tables.files.contents import Contents
from gpclust.tables.files.formats import read_file
from gpclust.tables.files.layout import find_table
from gpclust.tables.files.options import ReadOptions, flag_for
from gpclust.tables.files.reader import sheet_layout
from gpclust.tables.files.table import Table

Say = Callable[[str], None]
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,14}")
_FROM_DATA = "gpclust rules DATA --label-column cluster"


def rules_from(args: argparse.Namespace, say: Say) -> ClusterRules:
    source = args.source
    if not source.exists():
        raise InputError(f"{source}: there is no such file or folder")
    is_fit = (source / MODEL).exists() or (source / RULES).exists()
    if not is_fit and not _is_json(source):
        return _of_data(args, say)
    if not args.columns_of and (flags := sorted(options_of(args).keys() - {"from_flags"})):
        raise InputError(f"{flag_for(flags[0])} is for a data file, and {source} is none")
    if is_fit:
        return _of_fit(source, args, say)
    if isinstance(model := load(source), ClusterRules):
        if args.seed not in (None, model.seed_):
            raise InputError(f"{source} has no rows, so --seed cannot change its rules")
        return _resized(model, args.max_leaves, say)
    if source.name != MODEL:
        raise InputError(f"{source} holds no rules; give the folder of a fit, or {_FROM_DATA}")
    return _of_fit(source.parent, args, say)


def _is_json(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return path.suffix.lower() == ".json" or file.read(2) in (b"{\n", b"{\r")


def _resized(rules: ClusterRules, max_leaves: int | None, say: Say) -> ClusterRules:
    if max_leaves is None:
        return rules
    sizes = rules.front_["n_leaves"]
    if max_leaves > sizes.max():
        say(f"The saved rules go up to {sizes.max()} leaves. To search for more, give the data.")
    if sizes.min() > max_leaves:
        raise InputError(f"the saved rules have {sizes.min()} leaves or more; give {_FROM_DATA}")
    return rules.select(sizes[sizes <= max_leaves].idxmax())


def _of_fit(folder: Path, args: argparse.Namespace, say: Say) -> ClusterRules:
    """The folder's own rules, unless the flags ask for others and it has the rows to grow them."""
    saved = load(folder / RULES) if (folder / RULES).exists() else None
    if saved is not None and not isinstance(saved, ClusterRules):
        raise InputError(f"{folder / RULES} holds no rules; delete it, and they are found again")
    is_same_seed = saved is not None and args.seed in (None, saved.seed_)
    if saved and is_same_seed and (args.max_leaves or 0) <= saved.front_["n_leaves"].max():
        return _resized(saved, args.max_leaves, say)
    model = load(folder / MODEL)
    if (frame := _rows_of(folder, model)) is None:
        if saved and is_same_seed:
            return _resized(saved, args.max_leaves, say)
        raise InputError(
            f"{folder} does not keep the rows that rules are found from; add the cluster column "
            f"of its {LABELS} to your data, and give {_FROM_DATA}"
        )
    seed = getattr(model, "seed_", 0) if args.seed is None else args.seed
    rules = _fitted(frame, model.labels_, seed, args, say)
    read_as = model.preparation_
    rules.preparation_ = rules.preparation_.with_reading(read_as.gaps.codes, read_as.file_format)
    return rules


def _rows_of(folder: Path, model: Any) -> pd.DataFrame | None:
    if (folder / TABLE).exists() and hasattr(model, "labels_"):
        return FitTable.load(folder / TABLE).frame
    return unscaled_rows(model)


def _of_data(args: argparse.Namespace, say: Say) -> ClusterRules:
    table = read_from_flags(args.source, args, categories=True, missing=args.missing or "impute")
    if table.labels is None:
        raise InputError(
            f"give --label-column, to say which column of {args.source} has the groups; "
            f"it has {name_some([*table.left_out, *table.categories, *table.feature_names])}"
        )
    contents, options = _contents(args.source, args)
    roles = assign_roles(contents, options)
    is_blank, summary = np.zeros(len(table.labels), bool), table.summary()
    if roles.label is not None:
        is_blank = contents.columns[roles.label].cell_kinds[table.kept] < TEXT
        summary = summary.replace("which count as noise", "which are left out")
    say(summary)
    with numbered_as_in_file(table):
        labels = _labels(table, args.noise_label or "-1", is_blank)
        rules = _fitted(table.frame, labels, args.seed or 0, args, say)
    file_format = file_format_of(table, args)
    rules.preparation_ = rules.preparation_.with_reading(args.missing_values or (), file_format)
    return rules


def _labels(table: Table, noise: str, is_blank: np.ndarray) -> np.ndarray:
    """As the file has them, with None for a row that has none. Noise is a label like any other."""
    classes: list[Any] = [*table.classes, noise]
    if all(map(_INTEGER.fullmatch, classes)):
        classes = list(map(int, classes))
    codes = np.asarray(table.labels)
    return np.where(is_blank & (codes < 0), np.array(None), np.array(classes, object)[codes])


def _fitted(
    frame: pd.DataFrame, labels: np.ndarray, seed: int, args: argparse.Namespace, say: Say
) -> ClusterRules:
    say("Searching for rules.")
    rules = ClusterRules(max_leaves=args.max_leaves, random_state=seed, n_jobs=args.jobs)
    return rules.fit(frame, labels)


def sheet_places(rules: ClusterRules, args: argparse.Namespace) -> tuple[list[int], int, bool]:
    """Each column's place in the sheet, its first row of data, and whether a file showed those."""
    layout, names = rules.preparation_.file_format, rules.tree_.names
    if args.columns_of:
        contents, options = _contents(args.columns_of, args)
        layout = sheet_layout(contents, assign_roles(contents, options).names)
    if "columns" not in layout:
        return list(range(len(names))), 2, False
    places = {name: place for place, name in enumerate(layout["columns"])}
    if absent := [names[j] for j in columns_in(rules.tree_) if names[j] not in places]:
        raise InputError(f"{args.columns_of} lacks what the rules read: {name_some(absent)}")
    return [places.get(name, 0) for name in names], int(layout["first_row"]), True


def _contents(path: Path, args: argparse.Namespace) -> tuple[Contents, ReadOptions]:
    """All of a file's columns, of which a `Table` keeps neither the places nor the empty cells."""
    options = ReadOptions(**options_of(args))
    try:
        found = read_file(path, options)
        return found if isinstance(found, Contents) else find_table(found, options), options
    except InputError as error:
        raise InputError(f"{path}: {error}") from error.__cause__
