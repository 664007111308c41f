import base64
import json
import pickle
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError

from gpclust import GPGC, load
from gpclust.formats.arrays import pack, pack_rows, unpack, unpack_rows
from gpclust.formats.documents import checksum
from gpclust.runtime.errors import InputError
from gpclust.tables.scaling import Scaling

QUICK = {"population_size": 20, "generations": 3}


@pytest.fixture(scope="module")
def frame():
    values = np.random.default_rng(0).normal(50, 10, (90, 3))
    return pd.DataFrame(values, columns=["größe", 'a "b"', "c"]).round({"größe": 1, "c": 3})


@pytest.fixture(scope="module")
def model(frame):
    return GPGC(**QUICK, random_state=0).fit(frame)


@pytest.fixture
def path(model, tmp_path):
    model.save(tmp_path / "model.json")
    return tmp_path / "model.json"


def rewrite(path, change):
    """With a checksum that fits, so that the checks behind it are reached."""
    document = json.loads(path.read_bytes())
    del document["checksum"]
    change(document)
    path.write_text(json.dumps(document | {"checksum": checksum(document)}))


def test_a_loaded_model_is_the_saved_one(model, frame, path):
    loaded = load(path)
    stored = vars(model).keys() - {"_index", "_candidates"}  # which are worked out from rows_
    assert vars(loaded).keys() == stored
    np.testing.assert_equal(vars(loaded.scaling_), vars(model.scaling_))
    for name in stored - {"preparation_"}:
        np.testing.assert_array_equal(getattr(loaded, name), getattr(model, name), err_msg=name)
    assert loaded.preparation_.kinds == model.preparation_.kinds
    np.testing.assert_array_equal(loaded.predict(frame + 1), model.predict(frame + 1))
    loaded.save(path.with_name("again.json"))
    assert path.with_name("again.json").read_bytes() == path.read_bytes()
    assert loaded.fit(frame).formulas_ == model.formulas_


def test_formulas_alone_hold_no_rows_and_still_give_the_similarity(model, frame, path):
    assert json.loads(path.read_bytes())["holds_training_rows"]
    model.save(path, formulas_only=True)
    document = json.loads(path.read_bytes())
    assert not document["holds_training_rows"]
    assert not {"rows", "labels", "links"} & document["fitted"].keys()
    np.testing.assert_array_equal(load(path).similarity(frame), model.similarity(frame))
    with pytest.raises(InputError, match="formulas only"):
        load(path).predict(frame)
    load(path).save(path)
    assert load(path).formulas_ == model.formulas_


def test_the_rows_take_less_room_than_their_csv(tmp_path):
    values = np.random.default_rng(0).normal(50, 10, (2000, 8))
    for frame, share in ((pd.DataFrame(values.round(2)), 0.7), (pd.DataFrame(values), 0.6)):
        GPGC(population_size=2, generations=1, random_state=0).fit(frame).save(tmp_path / "m")
        assert (tmp_path / "m").stat().st_size < share * len(frame.to_csv(index=False))


@pytest.mark.parametrize("seed", range(20))
def test_arrays_come_back_to_the_last_bit(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rng.integers(2, 200), 6)) * 10.0 ** rng.integers(-20, 20, 6)
    X[:, :3] = rng.normal(0, 100, (len(X), 3)).round(rng.integers(0, 14))
    X[-1, 0] += 1e-3 * np.pi
    for scaling in (Scaling.of(X), Scaling.identity(6)):
        rows = scaling.apply(X)
        text = json.dumps(pack_rows(rows, scaling))
        np.testing.assert_array_equal(unpack_rows(json.loads(text), scaling), rows)
    whole = rng.integers(-1, 2**40, rng.integers(0, 100))
    np.testing.assert_array_equal(unpack(pack(whole), int), whole)


def test_where_a_fit_ran_is_neither_saved_nor_loaded(frame, tmp_path):
    settings = {"checkpoint": tmp_path / "search.json", "n_jobs": 2, "time_limit": 1000}
    model = GPGC(**QUICK, random_state=np.random.RandomState(1), **settings).fit(frame)
    model.set_params(client="scheduler.json").save(path := tmp_path / "model.json")
    assert "scheduler.json" not in path.read_text("utf-8")
    rewrite(path, lambda d: d["parameters"].update(client="scheduler.json", checkpoint="x"))
    loaded = load(path)
    assert (loaded.client, loaded.checkpoint, loaded.n_jobs) == (None, None, None)
    assert loaded.fit(frame).formulas_ == model.formulas_


def test_other_line_ends_indentation_and_a_bom_do_no_harm(model, path):
    text = json.dumps(json.loads(path.read_bytes()), indent=4, sort_keys=True)
    path.write_text(text, "utf-8-sig", newline="\r\n")
    assert load(path).formulas_ == model.formulas_
    pd.testing.assert_frame_equal(load(path).history_, model.history_, check_like=True)


def test_an_unfitted_model_is_not_saved(tmp_path):
    with pytest.raises(NotFittedError):
        GPGC().save(tmp_path / "model.json")
    assert not list(tmp_path.iterdir())


def fitted(**changes):
    return lambda document: document["fitted"].update(changes)


def with_columns(kind, count):
    columns = [{"name": f"x{j}", "place": j, **kind} for j in range(count)]
    return lambda document: document["fitted"]["preparation"]["schema"].update(columns=columns)


def prepared(**changes):
    return lambda document: document["fitted"]["preparation"].update(changes)


BOMB = base64.b64encode(zlib.compress(bytes(10**6))).decode()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d: d.update(format_version=4), r"\(format 4\).*upgrade"),
        (lambda d: d.update(format="other"), "not a gpclust model"),
        (lambda d: d.update(estimator="os:system"), "does not know"),
        (lambda d: d["parameters"].update(n_trees=-1), "n_trees"),
        (lambda d: d.update(feature_names=["a"]), "a name for each"),
        (lambda d: d["fitted"].pop("rows"), "'rows' is missing"),
        (fitted(formulas=["__import__('pathlib').Path('ran').touch()"]), "not a formula"),
        (fitted(formulas=["I1F3"]), "unknown 'I1F3'"),
        (fitted(formulas=["concat(I1F0, I1F1)"]), "concat"),
        (fitted(formulas=["add(1, " * 12 + "1" + ")" * 12]), "12 levels deep"),
        (fitted(formulas=["add(1, " * 10**5 + "1" + ")" * 10**5]), "not a formula"),
        (fitted(links=[90] * 90), "out of range"),
        (fitted(labels=[0] * 89), "number of rows"),
        (fitted(n_candidates=91), "out of range"),
        (prepared(scaling={"minimum": [0, 0, 0], "span": [1, 0, 1]}), "span"),
        (with_columns({"kind": "number"}, 1), "other columns"),
        (with_columns({"kind": "eval"}, 3), "'eval' is missing"),
        (with_columns({"kind": "number", "precision": "object"}, 3), "unknown decimal mark or"),
        (with_columns({"kind": "vector", "length": 10**12}, 3), "length is out of range"),
        (prepared(medians=[1]), "wrong number of numbers"),
        (lambda d: d.update(estimator="InputError"), "does not know"),
        (lambda d: d.update(subclass={"name": "antigravity.fly", "is_needed": True}), "Import it"),
        (fitted(labels={"shape": [90], "zlib": BOMB}), "does not fill its shape"),
        (fitted(labels={"shape": [10**13], "zlib": BOMB}), "GB of memory"),
    ],
)
def test_a_faulty_file_gets_one_line_and_runs_nothing(change, message, path, monkeypatch):
    monkeypatch.chdir(path.parent)
    rewrite(path, change)
    with pytest.raises(InputError, match=message) as caught:
        load(path)
    assert "\n" not in str(caught.value) and not Path("ran").exists()


@pytest.mark.parametrize(
    "content", [b"", b"[]", b"a,b\n1,2\n", b"[" * 10**5, pickle.dumps(GPGC())], ids=len
)
def test_a_foreign_file_is_refused(content, path):
    path.write_bytes(content)
    with pytest.raises(InputError, match="not a gpclust model file"):
        load(path)


def test_any_cut_or_changed_character_is_noticed(model, path):
    content, rng = path.read_bytes(), np.random.default_rng(0)
    for place in rng.integers(40, len(content) - 3, 150):
        path.write_bytes(content[:place])
        with pytest.raises(InputError, match="cut short"):
            load(path)
        path.write_bytes(content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :])
        try:
            loaded = load(path)
        except InputError:
            continue
        loaded.save(path)  # A change in a number's last digit may round to the same number.
        assert path.read_bytes() == content


def test_any_value_of_the_wrong_kind_is_refused_or_harmless(frame, path):
    content = path.read_bytes()
    document = json.loads(content)
    places = [(lambda d: d, key) for key in document]
    places += [(lambda d: d["fitted"], key) for key in document["fitted"]]
    places += [(lambda d: d["fitted"]["preparation"], k) for k in document["fitted"]["preparation"]]
    for part, key in places:
        for value in (None, -1, 1.5, "x", [], [[1]], {}, {"a": 1}):
            path.write_bytes(content)
            rewrite(path, lambda d: part(d).update({key: value}))  # noqa: B023
            try:
                loaded = load(path)
                loaded.predict(frame if hasattr(loaded, "feature_names_in_") else frame.to_numpy())
            except InputError:
                continue
            assert loaded.n_clusters_ == document["fitted"]["n_clusters"]
