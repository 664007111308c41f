import pickle

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from benchmarks.large_data import clouds
from gpclust import AdaptiveGPGC, load
from gpclust.auto.families.valleys.family import merged_labels
from gpclust.auto.sample import uniform_rows
from gpclust.explain import explain
from gpclust.geometry import neighbors
from gpclust.geometry.components import link_components
from gpclust.runtime.row_hashes import distinct_rows, row_hashes

QUICK = {"population_size": 16, "generations": 2, "random_state": 0}


def blobs(sizes, width=4, seed=0):
    random = np.random.default_rng(seed)
    classes = random.permutation(np.arange(len(sizes)).repeat(sizes))
    centres = 12 * np.eye(len(sizes), width) - 3 * np.arange(len(sizes))[:, None]
    return centres[classes] + random.normal(size=(len(classes), width)), classes


X, CLASSES = blobs([900, 600, 500])


@pytest.fixture(scope="module")
def model():
    return AdaptiveGPGC(max_samples=300, **QUICK).fit(X)


@pytest.mark.parametrize("seed", range(10))
def test_hashes_group_the_rows_that_sorting_does(seed):
    random = np.random.default_rng(seed)
    rows = random.choice([-1.0, -0.0, 0.0, 1.0, 2.0, 1e-300], (3000, random.integers(1, 7)))
    firsts, groups = distinct_rows(rows)
    assert sorted(firsts) == sorted(np.unique(rows + 0.0, return_index=True, axis=0)[1])
    np.testing.assert_array_equal(rows[firsts[groups]], rows)
    np.testing.assert_array_equal(row_hashes(np.asfortranarray(rows)), row_hashes(rows))


def test_a_hash_is_splitmix64_of_the_cells_since_stored_models_rely_on_it():
    def mix(bits):
        bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
        return bits ^ bits >> 31

    cells = enumerate([0x3FF0000000000000, 0xC004000000000000], 1)
    expected = sum(mix((mix(bits) + j * 0x9E3779B97F4A7C15) % 2**64) for j, bits in cells)
    assert row_hashes(np.array([[1.0, -2.5]])).tolist() == [expected % 2**64]


def test_a_summary_is_uniform_over_copies_too_and_ignores_the_order():
    rows = np.r_[X, np.zeros((2000, 4))]
    chosen = rows[uniform_rows(rows, 1000)]
    assert len(chosen) == 1000 and 440 < (chosen == 0).all(axis=1).sum() < 560
    rows = np.random.default_rng(1).permutation(rows)
    assert sorted(row_hashes(rows[uniform_rows(rows, 1000)])) == sorted(row_hashes(chosen))


def test_many_rows_of_few_values_need_no_summary():
    assert len(uniform_rows(X[:100].repeat(50, axis=0), 100)) == 5000
    assert AdaptiveGPGC(max_samples=100, **QUICK).fit(X[:100].repeat(5, axis=0)).summary_size_ == 0


def test_every_row_gets_its_cluster(model):
    assert model.summary_size_ == 300 and adjusted_rand_score(CLASSES, model.labels_) == 1
    np.testing.assert_array_equal(
        merged_labels(link_components(model.links_), model.merges_), model.labels_
    )
    assert "uniform sample of 300 rows" in " ".join(explain(model).to_text().split())


def test_every_row_of_the_front_is_the_same_after_shuffling_saving_and_pickling(model, tmp_path):
    order = np.random.default_rng(2).permutation(len(X))
    shuffled = AdaptiveGPGC(max_samples=300, n_jobs=2, **QUICK).fit(X[order])
    model.save(tmp_path / "model.json")
    twins = load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model))
    assert len({*model.front_.family}) > 1
    for row in model.front_.index:
        labels = model.labels_for(row)
        assert len({*zip(labels[order], shuffled.labels_for(row), strict=True)}) == labels.max() + 1
        for twin in twins:
            np.testing.assert_array_equal(twin.select(row).labels_, labels)
            np.testing.assert_array_equal(twin.predict(X), labels)


def test_min_cluster_size_counts_rows_outside_the_summary_too():
    labels = AdaptiveGPGC(max_samples=300, min_cluster_size=550, **QUICK).fit_predict(X)
    assert np.bincount(labels).min() >= 550 and labels.max() == 1


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_a_cluster_too_small_for_the_other_families_to_see_is_kept(seed):
    rows, classes = blobs([4000, 3000, 3000, 25], width=8, seed=seed)
    assert adjusted_rand_score(classes, AdaptiveGPGC(**QUICK).fit_predict(rows)) == 1


@pytest.mark.parametrize("max_samples", [300, None])
def test_only_the_first_prediction_arranges_the_training_rows(max_samples, monkeypatch, tmp_path):
    AdaptiveGPGC(max_samples=max_samples, **QUICK).fit(X).save(tmp_path / "model.json")
    loaded, sizes, arrange = load(tmp_path / "model.json"), [], neighbors.spatial_order
    first, size = loaded.assess(X[:2] + 0.1), len(pickle.dumps(load(tmp_path / "model.json")))
    monkeypatch.setattr(neighbors, "spatial_order", lambda x: sizes.append(len(x)) or arrange(x))
    assert loaded.assess(X[:2] + 0.1).equals(first) and {*sizes} == {2}
    assert len(pickle.dumps(loaded)) == size


def test_a_second_fit_forgets_the_first_ones_rows():
    model = AdaptiveGPGC(**QUICK).fit(X[:200])
    model.assess(X[:1])
    fresh = AdaptiveGPGC(**QUICK).fit(-X[:150])
    assert model.fit(-X[:150]).assess(X[:50]).equals(fresh.assess(X[:50]))


@pytest.mark.slow
def test_a_rare_cloud_is_found_among_many_rows_of_many_columns():
    rows, classes = clouds(100_000, seed=1)
    labels = AdaptiveGPGC(random_state=0).fit_predict(rows)
    assert len({*labels[classes == 10]} - {*labels[classes < 10]}) == 1
    assert adjusted_rand_score(classes, labels) > 0.99
