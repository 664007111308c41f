"""An estimator pickles as its model file's data, and loses nothing that a file could not hold."""

import copy
import io
import pickle
import subprocess
import sys
import threading
from datetime import date

import joblib
import numpy as np
import pandas as pd
import pytest
from distributed.protocol import pickle as dask_pickle
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from gpclust import GPGC, AdaptiveGPGC, ClusterRules, GPKMeans, InputError, baselines, load
from gpclust.formats.earlier import old_pickles
from gpclust.formats.pickles import blank, restore
from gpclust.gp import Primitive
from tests.release1.cases import rows
from tests.release2.cases import RELEASE, STORED
from tests.releases import features

QUICK = {"population_size": 16, "generations": 2, "random_state": 0}
(X, CLASSES), NEW = rows(), rows("new")[0]
ESTIMATORS = [
    GPGC(**QUICK),
    GPKMeans(3, selection="nsga2", **QUICK),
    AdaptiveGPGC(**QUICK),
    ClusterRules(random_state=0),
    baselines.KMeans(3, scale="robust", random_state=0),
]


class Locked(GPGC):
    """It keeps something out of its pickles, in the usual way, and ignores its parent's setter."""

    def fit(self, X, y=None):
        self.lock, self.note_ = threading.Lock(), {"rows": len(X)}
        return super().fit(X)

    def __getstate__(self):
        return {name: value for name, value in super().__getstate__().items() if name != "lock"}

    def __setstate__(self, state):
        vars(self).update(state, lock=threading.Lock())


class Logged(GPGC):
    def log(self, progress):
        self.seen = progress.generation


def again(model):
    return pickle.loads(pickle.dumps(model))


def unpickled_with(content, find):
    """`find` is given each name that the pickle wants from gpclust."""

    class Unpickler(pickle.Unpickler):
        def find_class(self, module, name):
            if module.startswith("gpclust"):
                return find(module, name)
            return super().find_class(module, name)

    return Unpickler(io.BytesIO(content)).load()


@pytest.fixture(scope="module")
def model():
    return GPGC(**QUICK).fit(X)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda each: type(each).__name__)
def test_a_pickle_names_no_class_and_no_module_but_one(estimator):
    known = {("gpclust.formats.pickles", call.__name__): call for call in (blank, restore)}
    fitted = clone(estimator).fit(X, CLASSES)
    for original in (estimator, fitted):
        twin = unpickled_with(pickle.dumps(original), lambda *name: known[name])
        assert type(twin) is type(original) and twin.get_params() == original.get_params()
    for name, value in fitted.__getstate__().items():
        if isinstance(value, pd.DataFrame):
            pd.testing.assert_frame_equal(getattr(twin, name), value)
        elif isinstance(value, np.ndarray | str | int | float):
            np.testing.assert_array_equal(getattr(twin, name), value, err_msg=name, strict=True)
    assert twin.preparation_.n_features == X.shape[1]
    if hasattr(fitted, "predict"):
        np.testing.assert_array_equal(twin.predict(NEW), fitted.predict(NEW))


@pytest.mark.parametrize("name", ["own-functions", "adaptive-mixed", "rules-mixed", "gpgc-robust"])
def test_an_old_pickle_opens_wherever_the_classes_have_gone(name):
    content = (STORED / f"pickles/{name}.pickle").read_bytes()
    model = unpickled_with(content, lambda _, name: old_pickles.find(name))
    assert RELEASE.outcome(name, model, ["predict"])["predict"] == RELEASE.outcomes[name]["predict"]


def test_an_old_pickle_opens_in_a_program_that_has_not_imported_gpclust():
    path = STORED / "pickles/adaptive-mixed.pickle"
    code = "import pickle, sys; print(pickle.load(open(sys.argv[1], 'rb')).labels_.tolist())"
    printed = subprocess.check_output([sys.executable, "-c", code, path], text=True)
    assert printed.strip() == str(RELEASE.outcomes["adaptive-mixed"]["labels_"])


def test_only_the_modules_of_old_pickles_are_made_up():
    with pytest.raises(ModuleNotFoundError):
        import gpclust.preparation.other  # noqa: F401
    with pytest.raises(ImportError):
        from gpclust.preparation.fitted import prepare  # noqa: F401


def test_an_old_pickle_of_a_studys_pipeline_predicts():
    pipeline = pickle.loads((STORED / "pipeline.pickle").read_bytes())
    for twin in (pipeline, again(pipeline)):
        assert twin.predict(features(STORED / "mixed.csv")).tolist() == twin.labels_.tolist()


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_every_protocol_serves(model, protocol):
    assert pickle.loads(pickle.dumps(model, protocol)).formulas_ == model.formulas_


def test_joblib_stores_a_pipeline_and_returns_fits_from_other_processes(model, tmp_path):
    pipeline = make_pipeline(StandardScaler(), GPGC(**QUICK)).fit(X)
    joblib.dump(pipeline, tmp_path / "pipeline")
    loaded = joblib.load(tmp_path / "pipeline", mmap_mode="r")
    np.testing.assert_array_equal(loaded.predict(NEW), pipeline.predict(NEW))
    [fitted] = joblib.Parallel(2)([joblib.delayed(GPGC(**QUICK).fit)(X)])
    np.testing.assert_array_equal(fitted.predict(NEW), model.predict(NEW))


def test_where_a_fit_runs_is_kept_and_so_is_a_lambda(tmp_path):
    half = Primitive("half", 1, lambda a: a / 2)
    placement = {"n_jobs": 2, "checkpoint": tmp_path / "search.json"}
    model = GPGC(functions=["add", half], **QUICK, **placement).fit(X)
    twin = again(model)
    assert (twin.n_jobs, twin.checkpoint) == (*placement.values(),)
    assert twin.fit(X).formulas_ == model.formulas_ and "half" in str(twin.formulas_)


def test_a_subclass_keeps_its_attributes_and_its_own_way_of_pickling():
    model = Locked(**QUICK).fit(X)
    for twin in (again(model), copy.copy(model), copy.deepcopy(model)):
        assert type(twin) is Locked and twin.note_ == model.note_ and twin.lock is not model.lock
        np.testing.assert_array_equal(twin.predict(NEW), model.predict(NEW))


def test_a_class_with_no_module_can_be_sent_by_dask():
    class Shifted(GPGC):
        def predict(self, X):
            return super().predict(X) + 1

    model = Shifted(**QUICK).fit(X)
    twin = pickle.loads(dask_pickle.dumps(model))
    np.testing.assert_array_equal(twin.predict(NEW), model.predict(NEW))


def test_a_parameter_may_refer_to_the_model():
    model = Logged(**QUICK)
    model.set_params(callback=model.log).fit(X)
    for twin in (again(model), copy.deepcopy(model)):
        assert twin.callback.__self__ is twin and twin.seen == model.seen


def test_a_copy_shares_the_rows_and_a_deep_copy_does_not(model):
    assert copy.copy(model).rows_ is model.rows_
    assert not np.shares_memory(copy.deepcopy(model).rows_, model.rows_)


@pytest.mark.parametrize("labels", [np.arange(len(X)) + 500, np.array(["a"] * len(X))])
def test_a_model_that_its_user_has_changed_comes_back_as_it_was(model, labels):
    changed = copy.copy(model)
    changed.labels_ = labels
    np.testing.assert_array_equal(again(changed).predict(NEW), changed.predict(NEW))


def test_labels_keep_a_type_that_a_file_has_as_text():
    rules = ClusterRules(random_state=0).fit(X, [date(2020, 1, 1 + k) for k in CLASSES])
    assert again(rules).predict(NEW).tolist() == rules.predict(NEW).tolist()
    assert isinstance(again(rules).classes_[0], date)


def test_a_model_with_its_formulas_only_stays_so(model, tmp_path):
    model.save(tmp_path / "model.json", formulas_only=True)
    twin = again(load(tmp_path / "model.json"))
    assert not hasattr(twin, "rows_")
    np.testing.assert_array_equal(twin.similarity(NEW), model.similarity(NEW))


def test_a_pickle_from_a_newer_gpclust_says_so(model):
    _, (name,), (document, others), *_ = model.__reduce_ex__(5)
    with pytest.raises(InputError, match=r"format 99\).*upgrade"):
        restore(blank(name), (document | {"format_version": 99}, others))
    with pytest.raises(InputError, match=r"'Later'\).*upgrade"):
        blank("Later")
