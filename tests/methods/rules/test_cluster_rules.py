import json
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from gpclust import ClusterRules, InputError, load
from gpclust.gp.expression import walk
from gpclust.methods.rules import validation
from gpclust.methods.rules.model import Above, Among, Condition, Rule, all_tests


def birds(n_rows, seed=0):
    """A ratio picks out one kind, and two of five islands another."""
    rng = np.random.default_rng(seed)
    size = rng.uniform(1, 4, n_rows)
    is_long = rng.random(n_rows) < 0.4
    frame = pd.DataFrame(
        {
            "length": (10 * size * (rng.uniform(2.2, 2.5, n_rows) + 0.5 * is_long)).round(1),
            "depth": (10 * size).round(1),
            "noise": rng.normal(size=n_rows),
            "island": rng.choice(list("abcde"), n_rows),
            "ring": [f"r{seed}-{row}" for row in range(n_rows)],
        }
    )
    return frame, np.where(is_long, "long", np.where(frame["island"] < "c", "west", "east"))


def fit(X, y, tests="sums", **parameters):
    return ClusterRules(tests=tests, random_state=0, **parameters).fit(X, y)


def used_tests(rules):
    return list(dict.fromkeys(all_tests(rules.model_.rules)))


def listed(rules, test):
    return {rules.schema_.sources[test.column].kind.categories[code] for code in test.codes}


BOTH = pytest.mark.parametrize("tests", ["plain", "sums"])


@pytest.fixture(scope="module")
def fitted():
    return fit(*birds(300))


@pytest.mark.slow
@parametrize_with_checks(
    [ClusterRules(tests=t, max_leaves=3, random_state=0) for t in ("plain", "sums")]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_a_frames_columns_are_found_by_name(fitted):
    frame = birds(50)[0]
    assert [*fitted.feature_names_in_] == [*frame]
    assert (fitted.predict(frame.iloc[:, ::-1]) == fitted.predict(frame)).all()
    with pytest.raises(ValueError, match="depth"):
        fitted.predict(frame.rename(columns={"depth": "width"}))


def test_a_ratio_and_a_set_of_categories_are_found(fitted):
    frame, labels = birds(500, seed=1)
    assert fitted.score(frame, labels) > 0.98
    assert (fitted.n_leaves_, fitted.n_mentions_, fitted.describes_) == (3, 3, True)
    above, among = used_tests(fitted)
    assert sorted(above.columns) == [0, 1]
    assert listed(fitted, among) in ({"a", "b"}, {"c", "d", "e"})
    constants = [above.threshold, *(n for n in walk(above.formula) if isinstance(n, float))]
    assert all(float(f"{constant:.2g}") == constant for constant in constants)


def test_a_plain_threshold_wins_where_it_does_as_well_and_lies_off_the_grid():
    X = np.random.default_rng(0).integers(1, 20, (200, 4))
    X = X[X[:, 2] != 10]
    (test,) = used_tests(fit(X, X[:, 2] > 10))
    assert test in (Above("F2", 9.5), Above("F2", 10.5))


def test_coverage_and_precision_count_the_labelled_rows():
    x = np.arange(100.0)
    labels = pd.Series(x >= 60, dtype="Int64").mask(x < 10)
    labels[[20, 30]] = 1
    rules = fit(x[:, None], labels, max_leaves=2)
    assert rules.rules_.to_numpy().tolist() == [[1, 40, 40 / 42, 1], [0, 50, 1, 48 / 50]]
    assert rules.predict([[0.0]]).dtype.kind == "i"


def test_gaps_take_the_median_and_new_categories_are_in_no_set(fitted):
    frame = birds(50, seed=2)[0]
    median = birds(300)[0]["depth"].median()
    expected = fitted.predict(frame.assign(depth=median))
    for gap in (np.nan, np.inf):
        assert (fitted.predict(frame.assign(depth=gap)) == expected).all()
    unlisted = next(name for name in "abcde" if name not in listed(fitted, used_tests(fitted)[1]))
    for island in (None, "z"):
        expected = fitted.predict(frame.assign(island=unlisted))
        assert (fitted.predict(frame.assign(island=island)) == expected).all()


def test_a_class_that_is_a_gap_in_categories_is_the_no_side():
    frame = pd.DataFrame({"c": ["a", "b", "b", "b", None] * 10})
    rules = fit(frame, frame["c"].isna())
    assert used_tests(rules) == [Among(0, (0, 1))]
    assert rules.agreement_ == 1


@BOTH
def test_random_labels_are_not_described(tests):
    rng = np.random.default_rng(0)
    X, labels = rng.normal(size=(120, 5)), rng.integers(2, size=120)
    rules = fit(X, labels, tests, max_leaves=5)
    assert not rules.describes_
    assert rules.agreement_ < 0.62 < rules.score(X, labels)


def test_agreeing_only_with_the_commonest_label_describes_nothing():
    X = np.random.default_rng(0).normal(size=(200, 1))
    rules = fit(X, np.arange(200) < 15)
    assert rules.agreement_ > 0.85
    assert not rules.describes_


@BOTH
@pytest.mark.parametrize("n_rows", [90, 40_000])
def test_agreement_is_of_rows_that_the_judged_rules_never_saw(monkeypatch, n_rows, tests):
    method, hits, seen, judged = validation.METHODS[tests], validation._hits, {}, []

    def spying_grow(table, *rest):
        trees = method.search(table, *rest)
        seen[id(trees)] = set(table.cells[0])
        return trees

    def spying_hits(trees, sizes, table, classes):
        judged.append(seen[id(trees)] & set(table.cells[0]))
        return hits(trees, sizes, table, classes)

    monkeypatch.setitem(validation.METHODS, tests, method._replace(search=spying_grow))
    monkeypatch.setattr(validation, "_hits", spying_hits)
    x = np.arange(n_rows)
    fit(x[:, None], x > n_rows / 3, tests)
    assert judged[:3] == [set()] * 3  # The last count is of the rules' own rows.
    assert max(map(len, seen.values())) == min(n_rows, 8000)


def test_another_size_can_be_selected(fitted):
    rules = pickle.loads(pickle.dumps(fitted))
    assert rules.front_["n_leaves"].tolist()[:3] == [1, 2, 3]
    assert rules.select(1).n_leaves_ == len(set(rules.predict(birds(50)[0]))) == 2
    assert rules.agreement_ == rules.front_["agreement"][1] < fitted.agreement_
    with pytest.raises(InputError, match="no row 99"):
        rules.select(99)


@BOTH
def test_one_class_noise_and_a_tiny_cluster_each_get_rules(tests):
    x = np.r_[np.arange(300.0), 1000, 1001, 1002][:, None]
    assert fit(x, ["all"] * len(x), tests).rules_.to_numpy().tolist() == [["all", 303, 1, 1]]
    labels = np.r_[[-1] * 20, [0] * 280, [1] * 3]
    assert (fit(x, labels, tests).predict(x) == labels).all()


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        (np.arange(50), "look like ids"),
        (np.linspace(0, 1, 50), "continuous"),
        ([None] * 50, "two labelled rows"),
        ([0, 1], "50 rows but 2 labels"),
    ],
)
def test_unusable_labels_get_a_cause(labels, cause):
    with pytest.raises(InputError, match=cause):
        fit(np.arange(50.0)[:, None], labels)


@BOTH
def test_threads_do_not_change_the_answer(tests):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(150, 4))
    labels = X[:, 0] * X[:, 1] + X[:, 2] + rng.normal(0, 0.3, 150) > 0
    one, many = (fit(X, labels, tests, max_leaves=3, n_jobs=n_jobs) for n_jobs in (1, 4))
    assert one.model_.rules == many.model_.rules
    pd.testing.assert_frame_equal(one.front_, many.front_)


def test_a_saved_model_is_the_same_and_holds_no_rows(fitted, tmp_path):
    fitted.save(path := tmp_path / "rules.json")
    twin, frame = load(path), birds(100, seed=3)[0]
    assert vars(twin).keys() == vars(fitted).keys()
    assert twin.model_[:2] == fitted.model_[:2]
    assert (twin.predict(frame) == fitted.predict(frame)).all()
    pd.testing.assert_frame_equal(twin.front_, fitted.front_)
    assert path.stat().st_size < 4000
    assert "r0-" not in path.read_text()


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"formula": "F3"}, "unknown 'F3'"),
        ({"formula": "div(F0, sub(F1, F2))"}, "divisor"),
        ({"formula": "max(F0, F1)"}, "has max"),
        ({"above": "nan"}, "not finite"),
        ({"answer": False}, "answer is no"),
        ({"label": 3}, "out of range"),
        ({"conditions": []}, "only the last rule"),
    ],
)
def test_a_damaged_rule_is_refused(fitted, tmp_path, change, fault):
    fitted.save(path := tmp_path / "rules.json")
    document = json.loads(path.read_text())
    rule = document["fitted"]["lists"][1][0]
    (rule if change.keys() <= rule.keys() else rule["conditions"][0]).update(change)
    path.write_text(json.dumps(document))
    with pytest.raises(InputError, match=fault):
        load(path)


def test_a_rule_for_one_stray_row_is_not_chosen():
    first, second = (Rule((Condition(Above(name, 0.5)),), 1) for name in ("F0", "F1"))
    lists = [(Rule((), 0),), (first, Rule((), 0)), (second, first, Rule((), 0))]
    hits = np.array([50, 90, 99])
    assert validation._choose(lists, [50, 99, 100], hits, 100, 0.005) == 1
    assert validation._choose(lists, [50, 92, 100], hits, 100, 0.005) == 2


def test_a_gap_is_filled_with_a_short_median():
    assert fit([[31.9], [32.3]], [0, 1]).model_.fills.tolist() == [32.1]


@pytest.mark.slow
@BOTH
def test_a_budget_is_kept_to_by_evolution_and_by_random_search(tests, tmp_path):
    frame, labels = birds(150)
    free = ClusterRules(tests=tests, random_state=0).fit(frame, labels)
    ample = ClusterRules(tests=tests, random_state=0, max_evaluations=10**6).fit(frame, labels)
    assert ample.to_text() == free.to_text() and ample.n_evaluations_ == free.n_evaluations_ > 40
    for search in ("gp", "random"):
        rules = ClusterRules(tests=tests, max_evaluations=40, search=search, random_state=0)
        rules.fit(frame, labels).save(tmp_path / "rules.json")
        twin = load(tmp_path / "rules.json")
        assert twin.n_evaluations_ == 40 == twin.history_.evaluations.max()
        assert twin.search == search and twin.score(frame, labels) > 0.6
    drawn = ClusterRules(tests=tests, search="random", random_state=0).fit(frame, labels)
    assert drawn.n_evaluations_ != free.n_evaluations_
