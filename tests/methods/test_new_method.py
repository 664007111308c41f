"""A new method is one package and one line."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import gpclust
from tests.release1.cases import STORED

DECLARATION = """
from gpclust.models.method import Cost, Method, Traits

TRAITS = Traits(Cost(0.1), evolves=True)
METHODS = {"split": Method("gpclust.methods.split.estimator.Split", traits=TRAITS)}
"""
ESTIMATOR = """
import numpy as np

from gpclust.gp.formula import evaluate
from gpclust.gp.primitives import Grammar
from gpclust.methods.objectives.estimator import ObjectiveClusterer
from gpclust.methods.objectives.front import Judged
from gpclust.methods.split.declaration import TRAITS
from gpclust.formats import fields
from gpclust.models.protocol import Replay, Structure
from gpclust.models.terminals import row_terminals
from gpclust.tables.preparation import new_rows


def sides(formula, rows):
    values = evaluate(formula, lambda name: rows[:, int(name[1:])])
    return np.broadcast_to(values > 0.5, len(rows)).astype(int)


class Halves(Replay):
    digest = ""

    def __init__(self, rows, terminals=(), formula=None):
        self.rows, self.terminals, self.formula = rows, terminals, formula

    def score(self, programs, threads):
        formulas = programs.all_formulas(self.terminals)
        return np.array([[self.fitness(sides(f, self.rows)), 2] for [f] in formulas])

    def fitness(self, labels):
        return float(labels.var())

    def labels(self):
        return sides(self.formula, self.rows)

    def keeps(self, formulas):
        return np.array_equal(sides(formulas[0], self.rows), self.labels())


class Split(ObjectiveClusterer):
    traits, crossover, objective = TRAITS, "same-index", None
    saved_fields = {**fields.EVOLVED, "labels_": fields.Indices(("rows",), into="clusters")}

    def predict(self, X):
        return sides(self._parsed()[0], new_rows(self, X))

    def structure(self):
        columns = np.arange(self.preparation_.n_features)
        return Structure(self._parsed(), False, ["Rows part at 0.5."], columns)

    def replay(self, rows):
        return Halves(rows, formula=self._parsed()[0])

    def _grammar(self, X, columns):
        return Grammar(row_terminals(columns), 1, 3)

    def _problem_bytes(self, n_rows, n_features):
        return 0

    def _problem(self, X, columns, tables, seed):
        return Halves(X, row_terminals(columns))

    def _judge(self, X, problem, grammar):
        def judge(formulas):
            labels = sides(*formulas, X)
            return Judged(formulas, labels, np.array([problem.fitness(labels), 2]))

        return judge
"""


@pytest.mark.slow
def test_it_is_fitted_saved_explained_and_applied_by_the_commands(tmp_path):
    package = shutil.copytree(Path(gpclust.__file__).parent, tmp_path / "gpclust")
    (package / "methods/split").mkdir()
    for name, code in {"__init__": "", "declaration": DECLARATION, "estimator": ESTIMATOR}.items():
        (package / f"methods/split/{name}.py").write_text(code)
    names, line = package / "__init__.py", '    "Split": "methods.split.estimator",\n'
    names.write_text(names.read_text().replace("_HOMES = {\n", "_HOMES = {\n" + line))

    def run(*arguments):
        command = [sys.executable, "-m", "gpclust.cli", *arguments]
        environment = os.environ | {"PYTHONPATH": str(tmp_path)}
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)

    data, quick = STORED / "training.csv", ["--generations", "3", "--population-size", "20"]
    run("fit", data, "--method", "split", "--out", "out", *quick)
    assert "Rows part at 0.5." in run("explain", "out")
    assert "Rows part at 0.5." in (tmp_path / "out/report.html").read_text("utf-8")
    assert run("predict", "out", data) == (tmp_path / "out/labels.csv").read_text()
    assert pd.read_csv(tmp_path / "out/labels.csv")["cluster"].nunique() == 2
