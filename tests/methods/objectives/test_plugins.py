"""Users' code in every estimator: what it is given, what comes of it, and what survives."""

import importlib
import json
import pickle
import shutil
import traceback

import numba
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import silhouette_score

from gpclust import GPGC, AdaptiveGPGC, GPKMeans, InputError, load
from gpclust.cli.main import main
from gpclust.explain import explain, write_report
from gpclust.gp import Primitive, Tree
from gpclust.gp.expression import count_nodes
from gpclust.gp.formula import parse_formula
from gpclust.gp.primitives import ARITHMETIC
from gpclust.metrics import cluster_quality
from tests.methods import own_code
from tests.methods.own_code import EVERYTHING, QUICK, Largest, blobs, hump, tightness

X, NEW = np.split(blobs(120), [90])
PLAIN = {
    "gpgc": GPGC(n_trees=2, **QUICK),
    "gpkmeans": GPKMeans(3, n_trees=2, max_depth=4, **QUICK),
    "vector": GPKMeans(3, "vector", max_depth=4, **QUICK),
    "own": Largest(**QUICK),
}
CASES = {
    **{name: clone(m).set_params(**EVERYTHING, selection="nsga2") for name, m in PLAIN.items()},
    "chosen": clone(PLAIN["gpgc"]).set_params(**EVERYTHING, selection=own_code.truncation),
    "adaptive": AdaptiveGPGC(
        functions=[hump, "add", "sub"],
        selection=own_code.truncation,
        crossover=own_code.swap_subtrees,
        mutation=own_code.regrow,
        **QUICK,
    ),
}
CASES["gpkmeans"].set_params(n_clusters="auto", max_clusters=5)  # So that its objectives conflict.


@pytest.fixture(scope="module")
def fits():
    return {name: clone(model).fit(X) for name, model in CASES.items()}


@pytest.fixture(params=["gpgc", "gpkmeans", "own"])
def plain(request):
    return clone(PLAIN[request.param])


def outcome(model):
    history = model.history_.drop(columns="seconds").to_numpy().tolist()
    return model.formulas_, model.labels_.tolist(), model.objective_value_, history


def n_nodes(model):
    return count_nodes(*map(parse_formula, model.formulas_))


@pytest.mark.parametrize("name", CASES)
def test_threads_and_a_checkpoint_change_nothing(name, fits, tmp_path):
    model = clone(CASES[name]).set_params(n_jobs=3, checkpoint=tmp_path / "search.json")
    model.set_params(callback=lambda progress: progress.generation == 1).fit(X)
    assert model.stop_reason_ == "callback" and len(model.history_) == 2
    seen = []
    model.set_params(callback=seen.append).fit(X)
    assert [progress.generation for progress in seen] == [2, 3]
    assert outcome(model) == outcome(fits[name])


@pytest.mark.slow
def test_workers_change_nothing_and_need_none_of_the_users_files(fits, tmp_path, monkeypatch):
    from gpclust.execution.connection import cluster_client

    with cluster_client(2) as client:
        for name, model in CASES.items():
            assert outcome(clone(model).set_params(client=client).fit(X)) == outcome(fits[name])
        shutil.copy(own_code.__file__, tmp_path / "unseen.py")
        monkeypatch.syspath_prepend(tmp_path)
        unseen = importlib.import_module("unseen")
        budget = QUICK | {"generations": None, "max_evaluations": 70, "aggregate": "max"}
        for model in (
            GPGC(**budget),
            GPKMeans(3, n_trees="auto", max_trees=3, init=["F0"], max_depth=3, **QUICK),
            GPGC(objective=lambda X, labels, outputs: outputs.std(), search="random", **budget),
            own_code.Strongest(selection="lexicase", **budget),
        ):
            assert outcome(clone(model).set_params(client=client).fit(X)) == outcome(model.fit(X))
        model = unseen.Largest(**unseen.EVERYTHING, selection="nsga2", client=client, **QUICK)
        assert outcome(model.fit(X)) == outcome(fits["own"])
        with pytest.raises(ZeroDivisionError) as raised:
            GPGC(objective=lambda X, labels: 1 / 0, client=client, **QUICK).fit(X)
        assert "labels: 1 / 0" in "".join(traceback.format_exception(raised.value))
        with pytest.raises(KeyError) as raised:
            GPGC(functions=["add", refuse], client=client, **QUICK).fit(X)
        assert 'raise KeyError("mine")' in "".join(traceback.format_exception(raised.value))


@pytest.mark.parametrize("name", CASES)
def test_files_and_pickles_give_the_model_back(name, fits, tmp_path):
    model = fits[name]
    np.testing.assert_array_equal(model.predict(X), model.labels_)
    model.save(path := tmp_path / "model.json")
    load(path, functions=hump).save(again := tmp_path / "again.json")
    assert again.read_text() == path.read_text()
    for twin in (load(path, functions=["add", hump]), pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(twin.predict(NEW), model.predict(NEW))
    with pytest.raises(InputError, match="needs your own primitive 'hump'"):
        load(path)
    with pytest.raises(InputError, match="'hump' differs"):
        load(path, functions=[Primitive("hump", 1, abs)])
    with pytest.raises(InputError, match=r"holds no code, so give \w+ again"):
        load(path, [hump]).fit(X)


def test_the_commands_name_the_primitive_that_a_file_needs(fits, tmp_path, capsys):
    fits["gpgc"].save(path := tmp_path / "model.json")
    for arguments in (["explain", str(path)], ["predict", str(path), str(path)]):
        assert main(arguments) != 0
        assert "needs your own primitive 'hump'" in capsys.readouterr().err


@pytest.mark.parametrize("name", PLAIN)
def test_the_front_holds_true_trade_offs_and_any_row_can_be_selected(name, fits, tmp_path):
    fits[name].save(path := tmp_path / "model.json")
    front, model = fits[name].front_, load(path, [hump])
    pd.testing.assert_frame_equal(model.front_, front)
    assert front.selected.sum() == 1 < len(front)
    merits = front[["objective_value", "objective_value_2", "n_nodes"]].to_numpy() * [1, 1, -1]
    assert ((merits[:, None] <= merits).all(axis=2).sum(axis=1) == 1).all()
    for row in front.itertuples():
        assert model.select(row.Index) is model and model.front_.selected.idxmax() == row.Index
        first, second = tightness(model.scaling_.apply(X), model.predict(X))
        assert model.objective_value_ == row.objective_value
        assert row.objective_value == pytest.approx(first * (1 + 1e-3 * row.n_nodes))
        assert second == row.objective_value_2 == -model.n_clusters_ == -row.n_clusters
        assert model.formulas_ == row.formulas and (
            name == "vector" or n_nodes(model) == row.n_nodes
        )
    with pytest.raises(InputError, match="has no row"):
        model.select(len(front))
    model.save(path, formulas_only=True)
    with pytest.raises(InputError, match="formulas only"):
        load(path, [hump]).select(0)


def test_a_minimised_objective_keeps_its_sign_and_a_refit_drops_the_front():
    seen = []
    model = GPKMeans(3, objective="intra", selection="nsga2", callback=seen.append, **QUICK).fit(X)
    assert model.front_.objective_value.is_monotonic_decreasing and model.objective_value_ > 0
    assert [progress.best_fitness for progress in seen] == model.history_.best_fitness.tolist()
    model.set_params(selection="tournament").fit(X)
    assert not hasattr(model, "front_") and not hasattr(model, "select")


@pytest.mark.parametrize("name", ["gpgc", "own"])
def test_it_is_explained_with_or_without_the_code_of_its_search(name, fits, tmp_path):
    model = pickle.loads(pickle.dumps(fits[name])).set_params(population_size=8)
    model.callback = pytest.fail
    assert len(explain(model).importance) == 3
    model.save(path := tmp_path / "model.json")
    explanation = explain(loaded := load(path, [hump]))
    assert explanation.importance is None and "are not ranked" in str(explanation)
    if name == "own":
        assert "with the largest output.\n\n" in str(explanation)
        write_report(loaded, X, tmp_path / "report.html")
        assert "largest output" in (tmp_path / "report.html").read_text("utf-8")


def test_an_objective_sees_each_partition_once_and_the_best_wins(plain):
    seen = {}

    def objective(rows, labels):
        assert labels.tobytes() not in seen and not rows.flags.writeable
        np.testing.assert_array_equal(rows, (X - X.min(axis=0)) / np.ptp(X, axis=0))
        np.testing.assert_array_equal(labels, pd.factorize(labels)[0])
        seen[labels.tobytes()] = tightness(rows, labels)[0]
        return seen[labels.tobytes()]

    plain.set_params(objective=objective, n_jobs=2).fit(X)
    assert plain.objective_value_ == seen[plain.labels_.tobytes()] == max(seen.values())
    assert plain.fitness_ == cluster_quality(plain.scaling_.apply(X), plain.labels_).fitness


def test_the_defaults_spelt_out_as_plug_ins_give_the_default_search():
    def fitness(rows, labels, tables):
        return cluster_quality(rows, labels, tables=tables).fitness

    spelt = GPGC(functions=[name.upper() for name in ARITHMETIC], objective=fitness, **QUICK)
    assert outcome(spelt.fit(X)) == outcome(GPGC(**QUICK).fit(X))


def test_a_compiled_objective_reads_the_tables():
    @numba.njit(nogil=True)
    def kept(X, labels, tables):
        count = 0
        for row in range(len(X)):
            for neighbor in tables.indices[row]:
                count += labels[neighbor] == labels[row]
        return count, labels.max()

    model = GPGC(objective=kept, **QUICK).fit(X)
    gaps = np.linalg.norm(model.rows_[:, None] - model.rows_, axis=2)
    same = model.labels_[gaps.argsort(axis=1)[:, 1:11]] == model.labels_[:, None]
    assert model.objective_value_ == same.sum()


def test_later_values_settle_ties_and_one_cluster_may_be_refused():
    settings = {**QUICK, "n_candidates": 20}
    alone = GPGC(objective=silhouette_score, **settings).fit(X)
    second = GPGC(objective=lambda *a: (1, silhouette_score(*a)), **settings).fit(X)
    assert alone.formulas_ == second.formulas_ and alone.n_clusters_ > 1


@pytest.mark.parametrize("sign", [1, -1])
def test_parsimony_shortens_formulas_whatever_the_objectives_sign(sign):
    settings = {**QUICK, "generations": 10, "objective": lambda X, labels: sign}
    free, taxed = (GPGC(parsimony=p, **settings).fit(X) for p in (0, 0.01))
    assert n_nodes(taxed) < n_nodes(free) / 2
    assert taxed.objective_value_ == pytest.approx(sign / (1 + 0.01 * n_nodes(taxed)) ** sign)


@pytest.mark.parametrize("bad", [np.nan, np.inf, (1.0, np.nan)])
def test_an_objective_that_is_not_finite_never_wins(plain, bad):
    plain.set_params(objective=lambda X, labels: bad if labels[1] == labels[4] else 0.5).fit(X)
    assert plain.objective_value_ == 0.5 and plain.labels_[1] != plain.labels_[4]
    with pytest.raises(InputError, match="No individual had a finite score"):
        plain.set_params(objective=lambda X, labels: bad).fit(X)


def test_a_primitive_that_is_not_finite_never_wins(plain):
    wild = Primitive("wild", 1, lambda a: np.inf if a > 0.9 else np.nan if a < 0.1 else a)
    plain.set_params(functions=["add", "sub", wild]).fit(X)
    values = (
        getattr(plain, "similarity", None) or getattr(plain, "outputs", None) or plain.transform
    )
    assert np.isfinite(values(X)).all() and np.isfinite(plain.objective_value_)


def test_formulas_that_are_never_finite_are_dropped_with_a_warning():
    never = Primitive("never", 1, lambda a: np.nan)
    with pytest.warns(ConvergenceWarning, match="replaced by 0"):
        model = GPGC(n_trees=30, functions=never, **QUICK).fit(X)
    assert "never" not in str(model.formulas_)


def refuse(a):
    if a > 0.5:
        raise KeyError("mine")
    return a


def fail(*_):
    raise KeyError("mine")


@pytest.mark.parametrize(
    "name", ["functions", "objective", "selection", "crossover", "mutation", "callback"]
)
def test_an_exception_shows_the_users_own_line(plain, name):
    with pytest.raises(KeyError, match="mine") as raised:
        plain.set_params(**{name: refuse if name == "functions" else fail}).fit(X)
    assert traceback.extract_tb(raised.tb)[-1].line == 'raise KeyError("mine")'


def test_a_checkpoint_outlasts_an_exception_but_not_an_edit(tmp_path):
    def scaled(factor):
        return Primitive("scaled", 1, lambda a: factor * a)

    settings = {"functions": ["add", scaled(2)], "objective": lambda X, labels: 1, **QUICK}
    model = GPGC(**settings, checkpoint=tmp_path / "search.json")
    with pytest.raises(KeyError):
        model.set_params(callback=lambda progress: progress.generation == 2 and fail()).fit(X)
    assert len(json.loads(model.checkpoint.read_text())["history"]) == 3
    model.set_params(callback=None, functions=["add", scaled(2)])
    for name, edit in (
        ("functions", ["add", Primitive("scaled", 1, abs)]),
        ("objective", tightness),
    ):
        with pytest.raises(InputError, match=f"differs in its {name}"):
            clone(model).set_params(**{name: edit}).fit(X)
    assert outcome(model.fit(X)) == outcome(GPGC(**settings).fit(X))


def test_a_new_methods_checkpoint_is_for_its_own_code(tmp_path):
    settings = {"checkpoint": tmp_path / "search.json", "callback": lambda _: True, **QUICK}
    Largest(**settings).fit(X)
    edited = type("Largest", (Largest,), {"cluster": lambda self, outputs, _: outputs.argmin(1)})
    with pytest.raises(InputError, match="differs in its methods' code"):
        edited(**settings).fit(X)


def test_own_operators_replace_the_built_in_ones_and_keep_to_the_depth():
    last = []

    def mutation(trees, rng, grammar):
        assert grammar.functions == {"add": 2} and grammar.max_depth == 2
        return [Tree("add", "I1F2", 0.25), Tree("add", 1, Tree("add", 1, 1))]

    def selection(objectives, sizes, count, rng):
        last[:] = sizes
        return np.zeros(count, int)

    def crossover(first, second, rng, grammar):
        assert first == second
        return mutation(first, rng, grammar), mutation(second, rng, grammar)

    own = {"mutation": mutation, "selection": selection, "crossover": crossover}
    model = GPGC(
        2, functions="add", max_depth=2, **own, **QUICK | {"n_elites": 0, "population_size": 30}
    )
    assert len(set(model.fit(X).history_.mean_fitness[1:])) == 1
    assert set(last) in ({4}, {6})


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"functions": []}, "is empty"),
        ({"functions": ["add", "tan"]}, "'tan', which is not one of add, "),
        ({"functions": ["concat"]}, "'concat', which is not one of"),
        ({"functions": [lambda a: a]}, "Primitive.name, arity, function."),
        ({"functions": [Primitive("sqrt", 1, abs)]}, "built-in function's name"),
        ({"functions": [Primitive("f", 2, lambda a: a)]}, "cannot be called with 2 arguments"),
        ({"functions": [Primitive("f", 1, np.add)]}, "cannot be called with 1 argument"),
        ({"functions": [hump, Primitive("hump", 1, abs)]}, "Two different primitives"),
        ({"functions": [Primitive("f", 1, lambda a: pd.isna(a))]}, "cannot compile .*'f'.*isna"),
        ({"functions": [Primitive("f", 1, lambda a: (a, a))]}, "cannot compile .*It returns"),
        ({"objective": lambda labels: 1}, r"objective must take the arguments \(X, labels\)"),
        ({"objective": lambda X, labels: None}, "must return a number"),
        ({"objective": lambda X, labels: labels}, "must return a number"),
        ({"objective": lambda X, labels: [1] * (1 + labels.max() % 2)}, "always return as many"),
        ({"callback": lambda: 1}, r"callback must take the arguments \(progress\)"),
        ({"selection": lambda o, s, count, rng: [99] * count}, "30 whole numbers from 0 to 30"),
        ({"crossover": lambda *_: None}, "two individuals"),
        ({"mutation": lambda trees, *_: trees[0]}, "list of Trees of length 7"),
        ({"mutation": lambda *_: [Tree("sin", 1)] * 7}, "'sin', which is no function of arity 1"),
        ({"mutation": lambda *_: [Tree("F0")] * 7}, "'F0', which is no terminal"),
        ({"mutation": lambda *_: [Tree(np.nan)] * 7}, "finite number"),
    ],
)
def test_a_bad_plug_in_is_refused_in_one_line(settings, message):
    with pytest.raises(InputError, match=message) as raised:
        GPGC(**settings, **QUICK).fit(X)
    assert "\n" not in str(raised.value)


def test_a_new_method_has_its_own_parameters_terminals_and_noise(tmp_path):
    class Radial(Largest):
        def terminals(self, X, training):
            return {"radius": super().terminals(X, training)["radius"], "flat": np.ones(len(X))}

        def default_objective(self, X, labels, tables):
            return -abs((labels < 0).mean() - 0.5)

    model = clone(Radial(floor=0.5, **QUICK)).fit(X)
    model.save(path := tmp_path / "model.json")
    assert load(path).get_params() == model.get_params() and load(path).floor == 0.5
    np.testing.assert_array_equal(load(path).labels_ < 0, model.outputs(X).max(axis=1) <= 0.5)
    assert -0.1 < model.objective_value_ <= 0 and "flat" not in str(model.formulas_)
    assert "radius: the distance from the training rows' mean." in str(explain(model))
    np.testing.assert_array_equal(model.predict(X + 1e-9), model.labels_)


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"cluster": lambda self, outputs: 0}, r"must take \(self, outputs, seed\)"),
        ({"cluster": lambda self, outputs, seed: outputs}, "a whole number for each"),
        ({"cluster": lambda self, outputs, seed: None}, "No individual"),
        ({"terminals": lambda self, X, _: X}, "must return a dict"),
        ({"terminals": lambda self, X, _: {"a b": X[:, 0]}}, "identifier"),
        ({"terminals": lambda self, X, _: {"a": X}}, "a finite number for each"),
        ({"terminals": lambda self, X, _: {"F1": X[:, 0]}}, "kept for the columns"),
    ],
)
def test_a_bad_method_is_refused(members, message):
    with pytest.raises(InputError, match=message):
        type("Bad", (Largest,), members)(**QUICK).fit(X)
