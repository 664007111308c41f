import copy
import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from gpclust import GPGC, AdaptiveGPGC, InputError, load
from gpclust.auto.steering.steered import DoubtWarning
from gpclust.auto.steering.vote import Vote
from tests.release2.cases import STORED

CENTRES = np.array([[0, 0, 0], [12, 0, 0], [0, 12, 0], [12, 12, 12], [-12, -12, 12]])


def table(sizes=(100, 80, 60, 40), seed=0):
    """Groups far apart, and each row's group."""
    random, groups = np.random.default_rng(seed), np.arange(len(sizes)).repeat(sizes)
    return pd.DataFrame(random.normal(CENTRES[groups]), columns=[*"abc"]), groups


FRAME, GROUPS = table()
FIRSTS = [0, 100, 180, 240]


def fit(X=FRAME, examples=None, like=None, **parameters):
    model = AdaptiveGPGC(random_state=0, generations=2, **parameters)
    return model.fit(X, examples=examples, like=like)


def named(model, labels=None):
    return pd.Series(model.labels_ if labels is None else labels).map(model.names_).to_numpy()


@pytest.fixture(scope="module")
def fitted():
    model = fit()
    assert model.labels_.tolist() == GROUPS.tolist()
    return model


@pytest.fixture
def model(fitted):
    return copy.copy(fitted)


@pytest.mark.parametrize(
    ("counts", "expected"), [((2, 3), {2, 3}), ((3, 9), {4}), ([6, 7], {6, 7})]
)
def test_the_number_of_clusters_is_in_its_range(counts, expected):
    assert fit(n_clusters=counts).n_clusters_ in expected


def test_no_cluster_has_less_than_the_least_share():
    sizes = np.bincount(fit(min_cluster_size=0.2).labels_)
    assert len(sizes) > 1 and sizes.min() >= 0.2 * len(FRAME)


def test_a_weight_scales_a_column_and_forces_it_in_or_out():
    frame = FRAME.assign(noise=np.random.default_rng(1).random(280), id=np.arange(280))
    plain = fit(frame, scale="minmax")
    assert plain.selected_features_.tolist() == [0, 1, 2] and "id" in plain.set_aside_
    warnings.simplefilter("error")
    model = fit(frame, scale="minmax", weights={"noise": 0.5, "id": 2, "c": 0})
    assert model.set_aside_ == {"c": "ignored"}
    assert np.ptp(model.rows_[:, model.selected_features_], axis=0)[-2:] == pytest.approx([0.5, 2])
    assert fit(FRAME.to_numpy(), weights={2: 0}).selected_features_.tolist() == [0, 1]


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"n_clusters": (5, 3)}, "the least and the most"),
        ({"n_clusters": (4, 6), "min_cluster_size": 0.3}, "280 rows, too few"),
        ({"min_cluster_size": 0.6}, "280 rows, too few"),
        ({"n_clusters": (4, 6), "min_cluster_size": 0.24}, "clusters that large"),
        ({"weights": {"d": 1}}, "no column 'd'"),
        ({"weights": {"a": -1}}, "weight of 'a'"),
        ({"weights": {"a": float("nan")}}, "weight of 'a'"),
        ({"weights": {"same": 1}}, "cannot be used"),
        ({"n_clusters": 2, "examples": {0: "x", 1: "y", 2: "z"}}, "3 names"),
        ({"examples": {280: "x"}}, "no row's position"),
        ({"examples": ["x", "y"]}, "each of the 280 rows"),
        ({"examples": FRAME.a}, "also a column"),
        ({"like": GPGC()}, "not a GPGC"),
    ],
)
def test_what_cannot_be_met_is_refused_with_the_cause(parameters, cause):
    with pytest.raises(InputError, match=cause):
        fit(FRAME.assign(same=1.0), **parameters)


def test_names_join_clusters_and_one_that_nobody_named_stays(model):
    model.teach({0: "near", 100: "near", 180: "far"})
    assert model.names_ == {0: "near", 2: "far", 3: "cluster 3"}
    assert named(model).tolist() == [["near", "near", "far", "cluster 3"][g] for g in GROUPS]
    assert model.predict(FRAME + 0.01).tolist() == model.labels_.tolist()
    assert model.family_ == "steered" and len(model.stability_) == model.n_clusters_ == 3
    assert model.assess(FRAME + 0.01).confidence.min() > 0.5 and model.confidence_.min() > 0.5


def test_names_part_what_the_fit_had_joined():
    model = fit(n_clusters=2).set_params(n_clusters=None)
    model.teach({row + step: f"g{GROUPS[row]}" for row in FIRSTS for step in (0, 1)})
    assert named(model).tolist() == [f"g{group}" for group in GROUPS]


def test_a_fit_takes_a_mostly_empty_column_and_numbers_its_clusters_from_0():
    column = pd.Series(np.nan, FRAME.index + 1000)
    column.iloc[FIRSTS[:3]] = [7, 7, 8]
    assert fit(examples=column).names_ == {0: "7", 1: "8", 2: "cluster 2"}


def test_y_is_ignored(fitted):
    model = AdaptiveGPGC(random_state=0, generations=2).fit(FRAME, np.arange(280) % 2)
    assert model.labels_.tolist() == fitted.labels_.tolist() and not model.examples_


def test_a_wrong_answer_moves_its_own_row_and_is_pointed_out(model):
    right = {row + step: f"g{GROUPS[row]}" for row in FIRSTS for step in range(5)}
    with pytest.warns(DoubtWarning, match=r"3 \(g2, likelier g0\)"):
        model.teach(right | {3: "g2"})
    assert np.flatnonzero(model.labels_ != GROUPS).tolist() == [3]
    assert model.doubts_.to_dict("index") == {3: {"name": "g2", "likelier": "g0"}}
    assert model.teach({3: "g0"}).labels_.tolist() == GROUPS.tolist() and model.doubts_.empty


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("seed", range(4))
def test_whatever_is_done_named_rows_have_their_names_and_the_model_saves(seed, tmp_path):
    random, frame = np.random.default_rng(seed), pd.concat([FRAME[::4]] * 2, ignore_index=True)
    model = fit(frame, max_samples=[None, 40][seed % 2])
    for _ in range(5):
        answers = {int(row): f"n{random.integers(4)}" for row in random.integers(140, size=6)}
        assert model.teach(answers).examples_.items() >= answers.items()
        assert named(model)[list(model.examples_)].tolist() == [*model.examples_.values()]
        model.split(int(np.bincount(model.labels_).argmax()))
        model.merge(random.choice(list(model.names_), 2, replace=False))
        model.rename({min(model.names_): f"r{random.random()}"})
        assert named(model)[list(model.examples_)].tolist() == [*model.examples_.values()]
        assert list(model.names_) == np.unique(model.labels_).tolist()
        assert len({*model.names_.values()}) == model.n_clusters_
    model.save(tmp_path / "m.json")
    for again in (load(tmp_path / "m.json"), pickle.loads(pickle.dumps(model))):
        assert (again.names_, again.examples_) == (model.names_, model.examples_)
        assert again.predict(frame + 0.1).tolist() == model.predict(frame + 0.1).tolist()


def test_leaving_one_out_of_a_vote_is_the_vote_without_it():
    random = np.random.default_rng(0)
    partitions, codes = random.integers(3, size=(6, 30)), np.arange(9) % 3
    agreements, places = random.random(6), np.arange(9)
    without = Vote(partitions, agreements, places[1:], codes[1:]).shares(np.zeros((30, 1)))
    assert Vote(partitions, agreements, places, codes).by_the_others()[0] == pytest.approx(
        without[0]
    )


def test_questions_reach_every_group_and_never_come_twice(model):
    first = model.questions(4)
    assert sorted(GROUPS[first]) == [0, 1, 2, 3]
    rest = model.teach({row: GROUPS[row] for row in first}).questions(500)
    assert sorted([*first, *rest]) == list(range(280))


def test_edits_keep_the_other_numbers_and_never_give_one_out_again(model):
    model.rename({1: "loyal", "cluster 3": "new"}).merge([0, "loyal"])
    assert model.names_ == {0: "loyal", 2: "cluster 2", 3: "new"}
    assert model.split("loyal").names_ == {0: "loyal", 2: "cluster 2", 3: "new", 4: "cluster 4"}
    assert model.labels_.tolist() == np.array([0, 4, 2, 3])[GROUPS].tolist()
    assert model.select(0).given_names() == {}


def test_edits_outlast_teaching(model):
    model.merge([0, 1]).rename({2: "two"}).teach({0: "both", 240: "last"})
    assert named(model).tolist() == [["both", "both", "two", "last"][g] for g in GROUPS]
    before = model.labels_
    assert np.flatnonzero(model.teach({181: "last"}).labels_ != before).tolist() == [181]


def test_a_merge_of_k_means_clusters_moves_no_other_border():
    random = np.random.default_rng(0)
    model, new = fit(random.normal(size=(300, 6)), n_clusters=4), random.normal(size=(500, 6))
    before = model.predict(new)
    assert model.family_ == "k-means"
    assert model.merge([1, 3]).predict(new).tolist() == np.where(before == 3, 1, before).tolist()


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda model: model.rename({0: "x", 1: "x"}), "Two clusters"),
        (lambda model: model.rename({9: "x"}), "no cluster '9'"),
        (lambda model: model.merge([1, 1]), "two clusters or more"),
        (lambda model: model.set_params(min_cluster_size=0.1).split(3), "28 rows in each"),
        (lambda model: model.questions(0), "1 to 1,000"),
    ],
)
def test_a_refused_edit_changes_nothing(edit, cause, model, fitted):
    with pytest.raises(InputError, match=cause):
        edit(model)
    assert model.names_ == fitted.names_ and model.labels_.tolist() == GROUPS.tolist()


def test_a_file_for_sharing_has_the_names_and_no_named_row(model, tmp_path):
    model.teach({0: "a"}).merge([1, 2]).save(tmp_path / "m.json", formulas_only=True)
    again = load(tmp_path / "m.json")
    assert again.names_ == model.names_ and not hasattr(again, "examples_")
    with pytest.raises(InputError, match="formulas only"):
        fit(like=again)


def test_next_month_has_the_same_numbers_names_and_schema(model):
    model.rename({2: "loyal"}).merge([0, 1])
    frame, groups = table(seed=1)
    order = np.random.default_rng(0).permutation(280)
    later = fit(frame.iloc[order, ::-1].assign(extra=1.5), like=model)
    assert later.labels_.tolist() == np.array([0, 0, 2, 3])[groups[order]].tolist()
    assert (later.names_, later.schema_) == (model.names_, model.schema_)


def test_a_new_segment_gets_a_new_number_and_one_that_has_gone_leaves_its_own(model):
    frame, groups = table((100, 80, 100, 0, 15), seed=1)
    with pytest.warns(UserWarning) as notices:
        model.rename({3: "old"}).fit(frame, like=model)
    assert model.labels_.tolist() == groups.tolist()
    assert [str(notice.message) for notice in notices] == [
        "'old' has gone, and its number, 3, stays unused.",
        "A new segment has appeared: cluster 4.",
    ]


@pytest.mark.parametrize("change", [lambda a: a + 7, lambda a: a * 1.5])
def test_a_change_in_a_whole_column_moves_no_row(change, fitted):
    frame, groups = table(seed=1)
    assert fit(frame.assign(a=change(frame.a)), like=fitted).labels_.tolist() == groups.tolist()


def test_a_segments_wider_fringe_is_no_new_segment(fitted):
    frame, groups = table((1500, 80, 60, 40), seed=1)
    frame.loc[groups == 0, "c"] *= 2.5
    assert fit(frame, like=fitted).names_ == fitted.names_


def test_segments_with_no_gaps_between_them_last_too():
    rows = np.random.default_rng(0).normal(size=(1000, 6))
    old = fit(rows[:900], n_clusters=4, weights={0: 2})
    later = fit(rows[100:], like=old)
    assert (old.labels_[100:] == later.labels_[:800]).mean() > 0.9 and later.weights == {0: 2}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("release", ["release1", "release2"])
def test_a_model_of_any_release_can_be_followed_and_taught(release):
    paths = sorted((STORED.parents[1] / release).rglob("models/*adaptive*.json"))
    old = next(m for m in map(load, paths) if hasattr(m, "rows_") and m.schema_.is_measured.all())
    rows = old.rows_ * old.scaling_.span + old.scaling_.minimum
    assert adjusted_rand_score(old.labels_, fit(rows, like=old).labels_) > 0.95
    assert named(old.teach({int(old.questions(1)[0]): "x"})).tolist().count("x") > 1
