"""Opening a fit's folder, and writing it again once its model has changed."""

import argparse
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from gpclust.auto.estimator import AdaptiveGPGC
from gpclust.cli.fit import DEFAULT_METHOD, check_jobs
from gpclust.cli.fit_folder import Fit
from gpclust.cli.outputs import (
    FIT_FILES,
    LABELS,
    MODEL,
    REPORT,
    TABLE,
    claim_outputs,
    folder_of,
    tell,
)
from gpclust.explain.explanation import features_in
from gpclust.formats.fit_table import FitTable
from gpclust.formats.loading import load
from gpclust.runtime.errors import InputError


@contextmanager
def changing(args: argparse.Namespace) -> Iterator[Fit]:
    """Change the model of the fit that this yields. All its files are then replaced in one step."""
    check_jobs(args.jobs)
    folder = folder_of(args.folder)
    with claim_outputs([folder / name for name in FIT_FILES], [], overwrite=True) as files:
        fit = open_fit(folder, (lambda _: None) if args.quiet else tell)
        if not args.overwrite:
            fit.refuse_edited()
        fit.model.n_jobs = args.jobs
        yield fit
        with files.replacing(FIT_FILES) as draft:
            fit.write_clusters(draft)
            fit.say_outcome()
            # Without a report, `explain` and `rules` work out what they need when asked.
            if (folder / REPORT).exists() and not args.no_report:
                fit.write_report(draft, fit.write_explanation(draft), fit.model.seed_, args.jobs)
        fit.say_written()


def open_fit(folder: Path, say: Callable[[str], None]) -> Fit:
    model = whole_model(folder / MODEL)
    facts = {"method": DEFAULT_METHOD, "seed": str(model.seed_)}
    return Fit(model, _table(folder, model), folder, facts, say)


def whole_model(path: Path) -> AdaptiveGPGC:
    if not isinstance(model := load(path), AdaptiveGPGC):
        raise InputError(
            f"{path} was not fitted by {DEFAULT_METHOD}, the one method that keeps other "
            "partitions; fit again"
        )
    if not hasattr(model, "rows_"):
        raise InputError(f"{path} was fitted with --formulas-only, so it has no rows; fit again")
    return model


def _table(folder: Path, model: AdaptiveGPGC) -> FitTable:
    labels, path = folder / LABELS, folder / TABLE
    if not path.exists():
        if labels.exists() and (recovered := FitTable.recovered(model, labels)):
            return recovered
        raise InputError(f"{folder} lacks the {TABLE} that gpclust fit writes; fit again")
    table = FitTable.load(path, model.schema_)
    try:
        features_in(model, table)
    except InputError:
        raise InputError(f"{path} does not have the rows of {folder / MODEL}; fit again") from None
    return table
