"""What named rows are worth, and whether segments last from one month to the next.

    python -m benchmarks.steering [named_rows] [evolved_view] [next_month] [false_alarms] [speed]

All parts but `speed` need GPCLUST_DATA.
"""

import copy
import warnings
from collections.abc import Callable, Iterator, Sequence
from itertools import count, islice
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax
from scipy.stats import rankdata, zscore
from sklearn.datasets import make_blobs
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score

from benchmarks import adaptive_data as data
from benchmarks.common import cpu_timed, run_parts, sized
from gpclust import AdaptiveGPGC, compare

Fitness = Callable[[np.ndarray], float]
_NAMED, _AT_ONCE, _MOST_ROWS = 20, 5, 800
_MOST_CASES = sized(None, 2)
_POPULATION, _GENERATIONS, _WEIGHTS = 20, sized(50, 2), np.array([0, 0.5, 1, 2])


def fit(X: pd.DataFrame | np.ndarray, **arguments: Any) -> AdaptiveGPGC:
    return AdaptiveGPGC(random_state=0).fit(X, **arguments)


def named_rows() -> None:
    """ARI on the other rows. With `one wrong`, one of the twenty has another's name."""
    rows, random = [], np.random.default_rng(0)
    for frame, classes, is_held_back in _tables():
        unaided, chosen = fit(frame), random.choice(len(frame), _NAMED, replace=False)
        right, model = dict(zip(chosen, classes[chosen], strict=True)), copy.copy(unaided)
        for _ in range(_NAMED // _AT_ONCE):
            model.teach({row: classes[row] for row in model.questions(_AT_ONCE)})
        row = {"held back": is_held_back, "unaided": _ari(classes, chosen, unaided.labels_)}
        row["classifier"] = _ari(classes, chosen, _classified(frame, chosen, classes[chosen]))
        for how, examples in (("random", right), ("asked", model.examples_)):
            taught = model if how == "asked" else copy.copy(unaided).teach(examples)
            victim = random.choice(list(examples))
            others = sorted({*examples.values()} - {examples[victim]}) or ["another"]
            misled = copy.copy(unaided).teach(examples | {victim: random.choice(others)})
            row[how] = _ari(classes, list(examples), taught.labels_)
            row[f"{how}, one wrong"] = _ari(classes, list(examples), misled.labels_)
            row[f"{how}, wrong one doubted"] = victim in misled.doubts_.index
            row[f"{how}, right ones doubted"] = len(taught.doubts_)
        rows.append(row)
    _show(rows)


def evolved_view() -> None:
    """Each feature gets a weight and a transform, to set the named rows' names apart.

    The default then clusters that view and votes. Random search scores as many views.
    """
    rows, random = [], np.random.default_rng(0)
    for frame, classes, is_held_back in _tables():
        chosen = random.choice(len(frame), _NAMED, replace=False)
        examples = dict(zip(chosen, classes[chosen], strict=True))
        model = fit(frame, examples=examples)
        X = model.filled_rows_[:, np.ptp(model.filled_rows_, axis=0) > 0]
        forms = zscore(np.array([X, rankdata(X, axis=0), np.arcsinh(3 * zscore(X))]), axis=1)
        # A gene picks one of these: each transform at each weight.
        options = np.concatenate([weight * forms for weight in _WEIGHTS])
        row = {"held back": is_held_back, "vote": _ari(classes, chosen, model.labels_)}
        for name, search in (("evolved", _evolve), ("random search", _sample)):
            fitness = _fitness(options[:, chosen], classes[chosen])
            genes = search(fitness, len(options), X.shape[1], random)
            again = AdaptiveGPGC(scale=False, select_features=False, random_state=0)
            again.fit(options[genes, :, np.arange(X.shape[1])].T, examples=examples)
            row[name] = _ari(classes, chosen, again.labels_)
        rows.append(row)
    _show(rows)


def next_month() -> None:
    """Two random 90% samples. Then 5% of the second move 5 deviations in up to four columns, or
    all of it by one deviation in one.
    """
    rows, random = {}, np.random.default_rng(2)
    for name, frame in islice(data.business(), _MOST_CASES):
        first, second = (frame.sample(frac=0.9, random_state=random) for _ in range(2))
        old = fit(first)
        same = compare(old, fit(second, like=old), second, ids=(first.index, second.index))
        rows[name] = row = {"keep their number": (same.rows.before == same.rows.after).mean()}
        row["alarms"] = (same.sizes.change != "").sum() + same.drift.shifted.sum()
        used = second[[column.heading for column in old.schema_.used]].select_dtypes("number")
        if not len(amounts := random.permutation(used.columns[used.nunique() > 4])[:4]):
            continue
        is_planted = random.permutation(len(second)) < len(second) // 20
        moved = {j: second[j] + 5 * second[j].std() * is_planted for j in amounts}
        is_new = ~np.isin(fit(second.assign(**moved), like=old).labels_, list(old.names_))
        row["new group's Jaccard"] = (is_new & is_planted).sum() / (is_new | is_planted).sum()
        third = second.assign(**{amounts[0]: second[amounts[0]] + second[amounts[0]].std()})
        later = fit(third, like=old)
        drift = compare(old, later, third).drift
        row["shift named alone"] = [*drift.index[drift.shifted]] == [old.schema_[amounts[0]].name]
        row["shift keeps segments"] = later.names_ == old.names_
    table = pd.DataFrame(rows).T.astype(float)
    print(table.round(3).to_string(), table.mean().round(3), sep="\n\n")


def false_alarms() -> None:
    """Two halves of a table have no row in common, and should differ in nothing."""
    rows, random = {}, np.random.default_rng(0)
    tables = [*islice(data.business(), _MOST_CASES), *enumerate(frame for frame, *_ in _tables())]
    for name, frame in tables:
        first, second = (frame.iloc[h] for h in np.array_split(random.permutation(len(frame)), 2))
        old = fit(first)
        changes = compare(old, fit(second, like=old), second)
        rows[name] = {
            word: word in {*changes.sizes.change} for word in ("new", "gone", "grew", "shrank")
        }
        rows[name]["drifted"] = changes.drift.shifted.any()
    print(f"Of {len(rows)} tables:", pd.DataFrame(rows).sum(axis=1).to_string(), sep="\n")


def speed() -> None:
    X, y = make_blobs(sized(10_000, 400), 10, centers=6, cluster_std=3, random_state=0)
    examples = dict(enumerate(y[:_NAMED]))
    fit(X[:300], examples=examples)
    model, fitting = cpu_timed(fit, X)
    _, teaching = cpu_timed(model.teach, examples)
    print(f"fit {fitting:.2f} s, teach {teaching:.2f} s: {teaching / fitting:.0%}")


def _tables() -> Iterator[tuple[pd.DataFrame, np.ndarray, bool]]:
    """Those with enough rows. Every third was held back while the vote was tuned."""
    places = count()
    for _, frame, (classes,), _ in islice(data.real(), _MOST_CASES):
        if len(rows := np.flatnonzero(classes >= 0)[:_MOST_ROWS]) >= 3 * _NAMED:
            yield frame.iloc[rows].reset_index(drop=True), classes[rows], next(places) % 3 == 2


def _ari(classes: np.ndarray, named: Sequence[int], labels: np.ndarray) -> float:
    return adjusted_rand_score(np.delete(classes, named), np.delete(labels, named))


def _classified(frame: pd.DataFrame, rows: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """By logistic regression, on z-scores and one-hot text."""
    if len(set(classes)) == 1:
        return np.zeros(len(frame))
    numbers = frame.select_dtypes("number")
    scores = (numbers.fillna(numbers.median()) - numbers.mean()) / numbers.std()
    X = pd.get_dummies(frame.assign(**scores.fillna(0))).to_numpy(float)
    return LogisticRegression(C=3, max_iter=200).fit(X[rows], classes).predict(X)


def _fitness(options: np.ndarray, classes: np.ndarray) -> Fitness:
    """The mean share of a named row's near neighbours, among the others, that have its name."""
    is_same, columns = classes[:, None] == classes, np.arange(options.shape[2])

    def fitness(genes: np.ndarray) -> float:
        points = options[genes, :, columns]
        products = points.T @ points
        squares = products.diagonal() + products.diagonal()[:, None] - 2 * products
        closeness = -8 * squares / (squares.mean() or 1)
        np.fill_diagonal(closeness, -np.inf)
        return (softmax(closeness, axis=1) * is_same).sum(axis=1).mean()

    return fitness


def _sample(
    fitness: Fitness, n_options: int, n_genes: int, random: np.random.Generator
) -> np.ndarray:
    return max(random.integers(n_options, size=(_POPULATION * _GENERATIONS, n_genes)), key=fitness)


def _evolve(
    fitness: Fitness, n_options: int, n_genes: int, random: np.random.Generator
) -> np.ndarray:
    """Uniform crossover among the better half, and one mutation in a child on average."""
    shape = _POPULATION, n_genes
    children, scored = random.integers(n_options, size=shape), []
    for _ in range(_GENERATIONS):
        scored += [(fitness(genes), genes) for genes in children]
        scored = sorted(scored, key=lambda pair: -pair[0])[: _POPULATION // 2]
        parents = np.array([genes for _, genes in scored])
        children = parents[random.integers(len(parents), size=(2, _POPULATION))]
        children = np.where(random.random(shape) < 0.5, *children)
        is_mutated = random.random(shape) < 1 / n_genes
        children = np.where(is_mutated, random.integers(n_options, size=shape), children)
    return scored[0][1]


def _show(rows: list[dict]) -> None:
    table = pd.DataFrame(rows)
    held_back = table[table.pop("held back")]
    means = {f"all {len(table)}": table.mean(), f"{len(held_back)} held back": held_back.mean()}
    print(pd.DataFrame(means).round(3).to_string())


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    run_parts(__doc__, named_rows, evolved_view, next_month, false_alarms, speed)
