import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score
from threadpoolctl import threadpool_limits

from gpclust.baselines import MOCK
from gpclust.baselines.mock.genome import breed, make_links
from gpclust.baselines.mock.objectives import Objectives
from gpclust.baselines.mock.search import Archive, initial_genomes
from gpclust.baselines.mock.selection import attainment_scores, control_sides
from gpclust.compilation.randomness import new_stream
from gpclust.datasets import make_gaussian
from gpclust.geometry.components import link_components
from gpclust.geometry.tables import build_tables
from tests.reference import scale
from tests.samples import KINDS, awkward_data


def plain_objectives(X, labels):
    centroids = np.array([X[labels == label].mean(axis=0) for label in range(labels.max() + 1)])
    nearest = np.argsort(cdist(X, X) + np.diag([np.inf] * len(X)), kind="stable")[:, :10]
    connectivity = np.sum((labels[nearest] != labels[:, None]) / np.arange(1, 11))
    return np.linalg.norm(X - centroids[labels], axis=1).sum(), connectivity, len(centroids)


def links_of(X):
    return make_links(X, build_tables(X), 10)


def decode(links, genome):
    return link_components(links.targets[np.arange(len(genome)), genome])


def groups_on_a_line():
    """Groups of 12, 30 and 20 rows."""
    starts = np.repeat([0, 10, 30], [12, 30, 20])
    return (starts + np.random.default_rng(0).random(62))[:, None]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("copies", [1, 7])
def test_objectives_match_their_definitions(kind, copies):
    X = np.tile(awkward_data(kind, copies), copies) + 1000
    links, rng = links_of(X), np.random.default_rng(0)
    cut = rng.random((8, len(X))) < np.linspace(0, 1, 8)[:, None]
    genomes = (rng.integers(1, 3, cut.shape) * cut).astype(np.uint8)
    genomes = np.vstack([genomes, genomes])  # The second time, deviations come from memory.
    for genome, scores, labels in zip(
        genomes, *Objectives(X, links.targets).evaluate(genomes), strict=True
    ):
        assert (labels == decode(links, genome)).all()
        assert scores == pytest.approx(plain_objectives(X, labels), rel=1e-5, abs=1e-3)


def test_links_between_groups_are_interesting_by_their_smaller_rank():
    links = links_of(groups_on_a_line())
    groups = np.repeat([0, 1, 2], [12, 30, 20])
    joined = [sorted(groups[[row, links.targets[row, 0]]]) for row in links.interesting]
    assert joined == [[1, 2], [0, 1]]
    assert links.cut_chances[links.interesting[0], 0] == pytest.approx(1 / 62 + (20 / 62) ** 2)
    assert links.cut_chances[5, 3] == pytest.approx(1 / 62 + (3 / 62) ** 2)


def test_the_start_cuts_interesting_links_then_follows_k_means():
    X = groups_on_a_line()
    links = links_of(X)
    genomes = initial_genomes(X, links, 5, np.random.default_rng(0))
    sizes = [np.bincount(decode(links, genome)).tolist() for genome in genomes]
    assert sizes[:3] == [[62], [42, 20], [12, 30, 20]]
    assert np.count_nonzero(genomes[3:], axis=1).tolist() == [1, 2, 3, 4, 5, 6, 7]


def test_crossover_and_mutation_rates():
    parents = np.zeros((2000, 2, 100), np.uint8)
    parents[:, 1] = 1
    shares = breed(parents, np.zeros((100, 11)), new_stream(0)).mean(axis=1)
    assert np.mean(shares > 0) == pytest.approx(0.7, abs=0.04)
    assert shares[shares > 0].mean() == pytest.approx(0.5, abs=0.01)
    genes = breed(parents * 0, np.full((100, 11), 0.2), new_stream(0))
    assert np.bincount(genes.ravel()) / genes.size == pytest.approx([0.8] + [0.02] * 10, abs=0.003)


def archive_of(points, capacity=100):
    archive = Archive(capacity, np.random.default_rng(0))
    scores = np.column_stack([points, np.ones(len(points))])
    for batch in np.array_split(np.arange(len(points)), 3):
        archive.add(batch[:, None], scores[batch])
    return archive


@pytest.mark.parametrize("seed", range(5))
def test_the_archive_is_the_pareto_front(seed):
    points = np.random.default_rng(seed).integers(30, size=(200, 2))
    points[:, 1] += 40 - points[:, 0]
    best = {tuple(p) for p in points if not ((points <= p).all(1) & (points < p).any(1)).any()}
    archive = archive_of(points)
    assert sorted(map(tuple, archive.scores[:, :2])) == sorted(best)
    assert (points[np.ravel(archive.genomes)] == archive.scores[:, :2]).all()


def test_crowded_cells_lose_members_and_are_drawn_no_more_often():
    deviations = np.r_[100, 55, np.linspace(0, 1, 30)]
    archive = archive_of(np.column_stack([deviations, 100 - deviations]), capacity=10)
    assert len(archive.genomes) == 10
    drawn = np.bincount(archive.draw(3000).ravel()) / 3000
    assert drawn[:2] == pytest.approx([1 / 3, 1 / 3], abs=0.04)


def test_attainment_is_the_distance_to_the_nearest_staircase():
    def front(*roots):
        """A front whose scaled square roots are the given points."""
        return np.column_stack([np.square(roots) * (50, 7) + 3, np.arange(len(roots)) + 1])

    ours = np.vstack([front((1, 0), (0.9, 0.85), (0.2, 0.3), (0, 1)), [0, 99, 5]])
    controls = [
        front((1, 0), (0.8, 0.8), (0.7, 0.9), (0, 1)),
        front((1, 0), (0.5, 0.7), (0.4, 0.9), (0, 1)),
    ]
    np.testing.assert_allclose(attainment_scores(ours, controls), [0, 0, 0.5, 0, np.nan], atol=1e-9)


def test_control_sides_follow_the_eigenvalues():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(5000, 3)) * (2, 1, 0.001) @ np.linalg.qr(rng.normal(size=(3, 3)))[0]
    assert control_sides(X + 9) == pytest.approx([1, 0.25], abs=0.02)


def test_finds_the_number_of_clusters_and_exposes_the_front():
    X, y = make_gaussian(10, 6, cluster_sizes=(30, 60), random_state=0)
    model = MOCK(10, generations=100, random_state=0).fit(X)
    assert model.n_clusters_ == 6
    assert adjusted_rand_score(y, model.labels_) > 0.95
    front = model.front_
    assert front.connectivity.is_monotonic_increasing and front.deviation.is_monotonic_decreasing
    assert front.attainment_score.idxmax() == model.best_index_
    assert (model.front_labels_[model.best_index_] == model.labels_).all()
    expected = [plain_objectives(scale(X), labels) for labels in model.front_labels_]
    np.testing.assert_allclose(front.iloc[:, :3], expected, rtol=1e-5)
    assert len(model.control_fronts_) == 3


@pytest.mark.parametrize("anchored", [True, False])
def test_only_the_anchored_rule_credits_clusters_that_share_no_neighbours(anchored):
    X = np.repeat(np.eye(3), 30, axis=0) + np.random.default_rng(0).normal(0, 0.03, (90, 3))
    end = MOCK(5, generations=50, anchored=anchored, random_state=0).fit(X).front_.iloc[0]
    assert (end.n_clusters, end.connectivity) == (3, 0)
    assert end.attainment_score > 0.5 if anchored else end.attainment_score == 0


def test_the_search_improves_on_its_start():
    X = awkward_data("uniform", 0, 200)
    start, end = (
        MOCK(5, generations=g, n_controls=1, random_state=0).fit(X).front_ for g in (0, 200)
    )
    for _, first in start.iloc[1:].iterrows():
        assert end.deviation[end.connectivity <= first.connectivity].min() <= first.deviation
    assert len(end) > 3 * len(start)


def test_more_separate_groups_than_any_control_has_clusters():
    y = np.repeat(np.arange(40), 12)
    X = (y + np.random.default_rng(0).random(len(y)) / 100)[:, None]
    assert MOCK(2, generations=300, n_controls=1, random_state=0).fit(X).n_clusters_ > 30


def test_threads_and_given_tables_change_nothing():
    X = scale(awkward_data("blobs", 1, 600))
    model = MOCK(4, generations=10, n_controls=1, random_state=0)
    with threadpool_limits(1):
        alone = model.fit(X).front_
    with threadpool_limits(4):
        assert model.fit(X, tables=build_tables(X, 25)).front_.equals(alone)


def test_a_budget_counts_the_distinct_genomes_that_are_scored(monkeypatch):
    X, evaluate, scored = np.random.default_rng(0).random((30, 2)), Objectives.evaluate, {}

    def spying(self, genomes):
        scored.setdefault(self, []).append({genome.tobytes() for genome in genomes})
        return evaluate(self, genomes)

    monkeypatch.setattr(Objectives, "evaluate", spying)
    for search in ("gp", "random"):
        model = MOCK(2, n_controls=1, max_evaluations=57, search=search, random_state=0).fit(X)
        assert model.n_evaluations_ == 57 == model.history_.evaluations.iloc[-1]
    assert [len(set().union(*batches)) for batches in scored.values()] == [57] * 4
    evolved, _, drawn, _ = scored.values()
    assert evolved[0] == drawn[0] and evolved[1:] != drawn[1:]


@pytest.mark.slow
def test_without_generations_only_the_budget_ends_the_search():
    X = np.random.default_rng(0).random((30, 2))
    model = MOCK(2, n_controls=1, generations=None, max_evaluations=57, random_state=0)
    assert model.fit(X).n_evaluations_ == 57
    assert len(model.set_params(max_evaluations=1).fit(X).front_) == 1
    assert model.set_params(max_evaluations=10**6).fit(X[:4]).n_evaluations_ <= 4**4
    with pytest.raises(ValueError, match="only if max_evaluations"):
        model.set_params(max_evaluations=None).fit(X)
