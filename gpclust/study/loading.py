"""Getting back the fitted model of a study's run."""

import os
import warnings
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import Pipeline
from threadpoolctl import threadpool_limits

from gpclust.baselines.encoder import TableEncoder
from gpclust.formats.results import RESULT_TABLES, Row, has_results, keys_of, read_result
from gpclust.runtime.errors import InputError
from gpclust.study.config.schema import unknown
from gpclust.study.config.study import Run
from gpclust.study.opening import find_own_modules, open_study
from gpclust.study.results.finding_data import DataFinder
from gpclust.study.results.partial import tables_so_far
from gpclust.study.results.recorded_methods import method_of
from gpclust.study.running.fitting import FittedRun, fit
from gpclust.study.running.inputs import Inputs


class RunPipeline(Pipeline):
    """A run's estimator behind what the study did to the rows, with the estimator's attributes."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or "steps" not in vars(self) or hasattr(Pipeline, name):
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        return getattr(self.steps[-1][1], name)


def load_run(results: str | os.PathLike[str], dataset: str, method: str, seed: int = 0) -> Any:
    """The fitted model of one run of a study, checked against the labels that the study stored.

    The model takes rows as the dataset has them. If the study encoded or scaled them for it, or
    put steps `before` it, it comes as the last step of a scikit-learn Pipeline that does the same.
    A run's class, steps and plug-ins are imported, so load only from folders that you trust.

    Parameters
    ----------
    results : path
        Such as ``"results/mine"``. The study need not have finished.
    dataset, method, seed
        As in runs.parquet. A deterministic method's one run has seed 0.
    """
    folder = Path(results).expanduser()
    if not isinstance(seed, Integral):
        raise InputError(f"seed should be a whole number, not {seed!r}")
    run = Run(dataset, method, int(seed))
    rows = _rows_of(folder, run)
    (record, *_), (about, *_) = rows["runs"], rows["datasets"]
    if record["status"] != "finished":
        raise InputError(f"{run} has no model: its status is {record['status']}")
    if not rows["labels"]:
        raise InputError(f"{folder} does not have the labels of {run}, to check a new fit by")
    find_own_modules(folder)
    inputs, labels = DataFinder(folder).inputs(about), rows["labels"][0]["labels"]
    with threadpool_limits(1):  # as on a worker, since sums over several threads vary
        fitted = fit(method_of(record, len(rows["generations"])), run.seed, inputs)
    if fitted.labels != labels:
        raise InputError(
            f"a new fit of {run} does not give the stored labels (their ARI is "
            f"{adjusted_rand_score(labels, fitted.labels):.3f}). Either the method is random "
            f"beyond its seed, or its code has changed since gpclust {record['version']} ran it "
            f"with {record['libraries']}"
        )
    if record["formulas"] and record["formulas"] != list(fitted.setup.estimator.formulas_):
        warnings.warn(f"A new fit of {run} gives its labels, but by other formulas.", stacklevel=2)
    return _as_model(fitted, inputs)


def _rows_of(folder: Path, run: Run) -> dict[str, list[Row]]:
    """The run's rows in each table: from the Parquet files, or else from the store."""
    names = [name for name in RESULT_TABLES if name != "experiments"]
    known = keys_of(read_result(folder, "runs", Run._fields)) if has_results(folder) else []
    if run in known:
        of_run = [(column, "==", value) for column, value in run._asdict().items()]
        filters = {name: of_run[:1] if name == "datasets" else of_run for name in names}
        return {
            name: read_result(folder, name, filters=filters[name]).to_pylist() for name in names
        }
    if not known or (folder / "config.json").is_file():
        study, layout = open_study(folder)
        known += study.experiments_of
        if run in study.experiments_of:
            study.scores = []
            tables = tables_so_far(study, layout, {run.dataset: [run]})
            return {name: tables[name].to_pylist() for name in names}
    for place in range(len(run)):
        choices = dict.fromkeys(key[place] for key in known if key[:place] == run[:place])
        if run[place] not in choices:
            break
    problem = unknown(Run._fields[place], run[place], map(str, choices))
    raise InputError(f"{folder} has no such run: {problem}")


def _as_model(fitted: FittedRun, inputs: Inputs) -> Any:
    estimator, steps, scale, _ = fitted.setup
    if not hasattr(estimator, "labels_"):  # as a mixture has none
        estimator.labels_ = np.array(fitted.labels)
    if scale or (scale is not None and inputs.table is not None):
        steps = [TableEncoder(scale).fit(inputs.as_it_is()), *steps]
    named = [(f"step{number}", step) for number, step in enumerate(steps, 1)]
    return RunPipeline([*named, ("method", estimator)]) if steps else estimator
