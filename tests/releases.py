"""What the fixtures of every release share: their cases, and how they were recorded.

A release's own code runs this file when it records, so it uses documented names alone.
"""

import json
import pickle
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import chdir
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

import gpclust
from gpclust.cli import main

# What a user can see of a fitted model, beside its attributes. Each takes the model and new rows.
_VIEWS = {
    "history_": lambda model, new: model.history_[["best_fitness", "n_clusters"]],
    "scaling_": lambda model, new: [model.scaling_.minimum, model.scaling_.span],
    "predict": lambda model, new: model.predict(new),
    "assess": lambda model, new: model.assess(new)[["cluster", "confidence", "outlier"]],
    "transform": lambda model, new: model.transform(new)[:4],
    "similarity": lambda model, new: model.similarity(new)[:4, :4],
    "outputs": lambda model, new: model.outputs(new)[:4],
}
_ATTRIBUTES = """labels_ n_clusters_ formulas_ fitness_ objective_value_ features_used_ links_
    merges_ selected_features_ summary_size_ n_pieces_ verdict_ confidence_ outliers_ stability_
    front_ cluster_centers_ seed_ stop_reason_ feature_names_in_ n_features_in_ classes_ rules_
    agreement_ selected_ xi_ radius_ n_iter_ medoid_indices_ cluster_features_ best_index_"""


def features(path):
    return pd.read_csv(path).drop(columns="kind")


@dataclass(frozen=True)
class Case:
    """A fit to the first of `tables`, which `read` turns into what `fit` is given."""

    make: Callable
    tables: tuple[str, str] = ("training.csv", "new.csv")
    read: Callable = features
    takes_classes: bool = False
    then: Callable = lambda model: model
    is_saved: bool = False  # as model files, as well as a pickle
    is_fixed: bool = True  # whether every release gives this result for this seed
    functions: Sequence = ()  # for `load`


@dataclass(frozen=True)
class CommandFit:
    """`gpclust fit` on the first of `tables`. `predict` is given the `reading` flags too."""

    flags: Sequence[str]
    tables: tuple[str, str]
    reading: Sequence[str] = ()
    is_fixed: bool = True


@dataclass(frozen=True)
class Release:
    """The folder `stored` has what one commit wrote for these cases. No other may write it."""

    stored: Path
    cases: Mapping[str, Case]
    checkpointed: Sequence[str]
    command_fits: Mapping[str, CommandFit]
    seeds: Sequence[int] = ()  # of further results

    @cached_property
    def outcomes(self):
        return json.loads((self.stored / "outcomes.json").read_text())

    def rows(self, name, is_new=False):
        case = self.cases[name]
        return case.read(self.stored / case.tables[is_new])

    def fitted(self, name, **parameters):
        case, classes = self.cases[name], None
        if case.takes_classes:
            classes = pd.factorize(pd.read_csv(self.stored / case.tables[0])["kind"])[0]
        return case.then(case.make().set_params(**parameters).fit(self.rows(name), classes))

    def seeded(self):
        """The key in `outcomes`, the case and the seed of each further result."""
        for name, case in self.cases.items():
            if case.is_fixed and "random_state" in case.make().get_params():
                yield from ((f"{name} seed {seed}", name, seed) for seed in self.seeds)

    def outcome(self, name, model, views=None):
        """These views of the model, or all that it has. JSON keeps floats to the last bit."""
        if views is None:
            views = [view for view in (*_ATTRIBUTES.split(), *_VIEWS) if hasattr(model, view)]
        new = self.rows(name, is_new=True)
        return {
            view: _plain(_VIEWS[view](model, new) if view in _VIEWS else getattr(model, view))
            for view in views
        }

    def record_models(self):
        outcomes = {}
        for name, case in self.cases.items():
            model = self.fitted(name)
            # First, while what a model works out on demand is still to do.
            self._path("pickles", f"{name}.pickle").write_bytes(pickle.dumps(model))
            outcomes[name] = self.outcome(name, model)
            if case.is_saved:
                model.save(self._path("models", f"{name}.json"))
            if case.is_saved and hasattr(model, "formulas_"):
                model.save(self._path("models", f"{name}-formulas-only.json"), formulas_only=True)
        for key, name, seed in self.seeded():
            model = self.fitted(name, random_state=seed)
            views = ("labels_", "formulas_", "fitness_", "objective_value_")
            outcomes[key] = self.outcome(name, model, [v for v in views if hasattr(model, v)])
        for name in self.checkpointed:
            self.fitted(name, checkpoint=self._path("checkpoints", f"{name}.json"), time_limit=1e-9)
        lines = (f"{json.dumps(key)}: {json.dumps(found)}" for key, found in outcomes.items())
        (self.stored / "outcomes.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")

    def record_command_fits(self):
        for name, fit in self.command_fits.items():
            out, (training, new) = self.stored / "fits" / name, fit.tables
            with chdir(self.stored):  # The folder keeps the path that it was given.
                run("fit", training, *fit.flags, *fit.reading, "--out", out)
            (out / "report.html").unlink(missing_ok=True)
            for file, source in predictions(out):
                run("predict", *source, self.stored / new, *fit.reading, "--out", out / file)

    def record_study(self, config, files):
        """Runs it, and keeps the config, `files`, the prepared data and the results."""
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            for name in files:
                shutil.copy(self.stored / name, folder)
            (folder / "study.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
            snakefile = Path(gpclust.__file__).parents[1] / "Snakefile"
            command = [sys.executable, "-m", "snakemake", "--cores", "1", "--snakefile", snakefile]
            subprocess.run([*command, "--configfile", "study.yaml"], cwd=folder, check=True)
            (folder / "results" / config["study"] / "report.html").unlink()
            with tarfile.open(self.stored / "study.tar.gz", "w:gz") as archive:
                for name in ("study.yaml", *files, "data", "results"):
                    archive.add(folder / name, name)

    def unpack_study(self, folder):
        """Gives the folder of its results."""
        with tarfile.open(self.stored / "study.tar.gz") as archive:
            archive.extractall(folder, filter="data")
        return folder / "results/old"

    def _path(self, part, name):
        (self.stored / part).mkdir(exist_ok=True)
        return self.stored / part / name


def run(*arguments):
    assert main([*map(str, arguments), "--quiet"]) == 0


def predictions(folder):
    """Each file of recorded predictions in a fit's folder, and what `predict` was given for it."""
    yield "predicted.csv", [folder]
    if (folder / "confidence.csv").exists():
        yield "predicted-confidence.csv", ["--confidence", folder]
    if (folder / "rules.json").exists():
        yield "predicted-by-rules.csv", [folder / "rules.json"]


def _plain(value):
    if isinstance(value, pd.DataFrame) and value.columns[0] != "best_fitness":
        return {name: _plain(list(column)) for name, column in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return np.asarray(value).tolist()
