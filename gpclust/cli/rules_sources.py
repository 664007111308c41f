"""Where `gpclust rules` gets its rules: from a saved file, a fit's folder or a labelled table."""

import argparse
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from gpclust.cli.outputs import LABELS, MODEL, RULES, TABLE, numbered_as_in_file
from gpclust.cli.reading import options_of
from gpclust.explain.report.rules import named_labels
from gpclust.formats.fit_table import FitTable, unscaled_rows
from gpclust.formats.loading import load
from gpclust.methods.rules.estimator import ClusterRules
from gpclust.models.protocol import given_names
from gpclust.runtime.errors import InputError
from gpclust.tables.matching import ABSENT
from gpclust.tables.options import flag_for
from gpclust.tables.reading import naming, open_for, read_table
from gpclust.tables.schema import Rows
from gpclust.tables.table import Table
from gpclust.tables.wording import name_some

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
        if not _is_as_asked(model, args):
            raise InputError(f"{source} has no rows, so --seed and --tests cannot change its rules")
        return _resized(model, args.max_leaves, say)
    if source.name != MODEL:
        raise InputError(f"{source} holds no rules; give the folder of a fit, or {_FROM_DATA}")
    return _of_fit(source.parent, args, say)


def _is_json(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return path.suffix.lower() == ".json" or file.read(2) in (b"{\n", b"{\r")


def _is_as_asked(rules: ClusterRules, args: argparse.Namespace) -> bool:
    return args.seed in (None, rules.seed_) and args.tests in (None, rules.tests)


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
    is_as_asked = saved is not None and _is_as_asked(saved, args)
    if saved and is_as_asked and (args.max_leaves or 0) <= saved.front_["n_leaves"].max():
        return _resized(saved, args.max_leaves, say)
    model = load(folder / MODEL)
    if (rows := _rows_of(folder, model)) is None:
        if saved and is_as_asked:
            return _resized(saved, args.max_leaves, say)
        raise InputError(
            f"{folder} does not keep the rows that rules are found from; add the cluster column "
            f"of its {LABELS} to your data, and give {_FROM_DATA}"
        )
    seed = getattr(model, "seed_", 0) if args.seed is None else args.seed
    labels = named_labels(model.labels_, given_names(model))
    return _fitted(rows, labels, seed, saved.tests if saved else "plain", args, say)


def _rows_of(folder: Path, model: Any) -> Rows | None:
    if (folder / TABLE).exists() and hasattr(model, "labels_"):
        return FitTable.load(folder / TABLE, model.schema_)
    return unscaled_rows(model)


def _of_data(args: argparse.Namespace, say: Say) -> ClusterRules:
    table = read_table(args.source, **(ClusterRules().reading_options() | options_of(args)))
    if table.labels is None:
        raise InputError(
            f"give --label-column, to say which column of {args.source} has the groups; "
            f"it has {name_some([column.name for column in table.schema])}"
        )
    say(table.summary())
    with numbered_as_in_file(table):
        labels = _labels(table, args.noise_label or "-1")
        return _fitted(table, labels, args.seed or 0, "plain", args, say)


def _labels(table: Table, noise: str) -> np.ndarray:
    """As the file has them, with None for a row that has none. Noise is a label like any other."""
    classes: list[Any] = [*table.classes, noise]
    if all(map(_INTEGER.fullmatch, classes)):
        classes = list(map(int, classes))
    labels = np.array(classes, object)[np.asarray(table.labels)]
    return np.where(np.asarray(table.has_label), labels, np.array(None))


def _fitted(
    rows: Rows, labels: np.ndarray, seed: int, tests: str, args: argparse.Namespace, say: Say
) -> ClusterRules:
    say("Searching for rules.")
    rules = ClusterRules(
        tests=args.tests or tests, max_leaves=args.max_leaves, random_state=seed, n_jobs=args.jobs
    )
    return rules.fit(rows, labels)


def sheet_places(rules: ClusterRules, args: argparse.Namespace) -> tuple[list[int], int, bool]:
    """Each column's place in the sheet, its first row of data, and whether a file showed those."""
    schema, row = rules.schema_, rules.schema_.file_format.get("first_row")
    if args.columns_of:
        read = {schema.sources[j].name for j in rules.model_.columns}
        needed = replace(schema, columns=tuple(c for c in schema if c.name in read))
        with naming(args.columns_of):
            needed, table, _ = open_for(needed, args.columns_of, options_of(args))
        if absent := [column.name for column in needed if column.place == ABSENT]:
            raise InputError(f"{args.columns_of} lacks what the rules read: {name_some(absent)}")
        places = {column.name: column.place for column in needed}
        return [places.get(c.name, 0) for c in schema.sources], table.first_sheet_row, True
    return [column.place for column in schema.sources], row or 2, row is not None
