"""How well rules with one leaf a cluster reproduce partitions of real tables, on unseen rows.

    python -m benchmarks.rules FOLDER

FOLDER has tables named *.csv.gz, with their classes in the column `class`. Each table gives two
partitions: its classes, and k-means's. Each variant is compared with CART.

  plain      evolved lists of plain rules
  restarts   as many climbs, each from a random list
  sums       evolved sums
  random     random search over the same sums, with as many candidates
  logistic   a sparse logistic regression for each sum
"""

import argparse
import warnings
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale
from sklearn.tree import DecisionTreeClassifier

from gpclust import ClusterRules
from gpclust.methods.rules import validation
from gpclust.methods.rules.sums import splitting, terms
from gpclust.methods.rules.sums.rounding import rounded_sum
from gpclust.methods.rules.validation import _divide

MOST_ROWS, FEWEST_ROWS, MOST_CLUSTERS, MOST_COLUMNS = 1500, 170, 10, 300


def logistic_test(splitter: splitting.Splitter, *_: object) -> splitting.Proposal | None:
    """The cheapest test along the L1 paths of each class against the rest, and of two groups."""
    columns, classes = splitter._ranked[: splitting._MOST_COLUMNS], splitter._classes
    if len(columns) < 2 or len(classes) < splitting._FEWEST_ROWS:
        return None
    values = splitter._table.cells[np.ix_(columns, splitter._rows)]
    X, spreads = scale(values.T), values.std(axis=1)
    targets = [classes == label for label in range(classes.max() + (classes.max() > 1))]
    if classes.max() > 2:
        means = np.array([X[target].mean(axis=0) for target in targets])
        targets.append(KMeans(2, n_init=1, random_state=0).fit_predict(means)[classes] == 0)
    proposals = []
    for target in targets:
        least, supports = 1 / abs((target - target.mean()) @ X).max(), set()
        for strength in least * np.array([1.5, 3, 10, 50]):
            sparse = LogisticRegression(C=strength, l1_ratio=1, solver="liblinear", random_state=0)
            sizes = abs(sparse.set_params(intercept_scaling=10).fit(X, target).coef_[0])
            largest = np.argsort(-sizes)[: min(terms.MOST_MENTIONS, np.count_nonzero(sizes))]
            supports.add(tuple(sorted(largest)))
        for used in (list(support) for support in sorted(supports) if len(support) > 1):
            dense = LogisticRegression(C=10, solver="liblinear").fit(X[:, used], target)
            names, weights = tuple(f"F{c}" for c in columns[used]), dense.coef_[0] / spreads[used]
            proposals.append(splitter._above(rounded_sum(names, values[used], weights, classes)))
    return splitting.cheapest(*proposals)


VARIANTS: dict[str, dict] = {
    "plain": {},
    "restarts": {"search": "random"},
    "sums": {"tests": "sums"},
    "random": {"tests": "sums", "search": "random"},
    "logistic": {"tests": "sums"},
}


def encoded(frame: pd.DataFrame, standardise: bool) -> np.ndarray:
    numbers = frame.select_dtypes("number")
    text = frame.drop(columns=numbers.columns)
    numbers = numbers.fillna(numbers.median()).loc[:, numbers.nunique() > 1]
    if standardise:
        numbers = (numbers - numbers.mean()) / numbers.std(ddof=0)
    dummies = [pd.get_dummies(text.astype(object))] if text.shape[1] else []
    return pd.concat([numbers, *dummies], axis=1).to_numpy(float)


def partitions(folder: Path) -> Iterator[tuple[dict, pd.DataFrame, np.ndarray]]:
    """Every third table, by name, was held back while the method was tuned."""
    paths = {path.name.removesuffix(".csv.gz"): path for path in folder.glob("*.csv.gz")}
    for place, name in enumerate(sorted(paths)):
        frame = pd.read_csv(paths[name]).dropna(subset="class")[:MOST_ROWS]
        classes, found = pd.factorize(frame.pop("class"))
        k, about = len(found), {"table": name, "held back": place % 3 == 2}
        if len(frame) >= FEWEST_ROWS and k <= MOST_CLUSTERS and frame.shape[1] <= MOST_COLUMNS:
            yield about, frame, classes
            kmeans = KMeans(k, n_init=5, random_state=0)
            yield about, frame, kmeans.fit_predict(encoded(frame, True))


def measure(frame: pd.DataFrame, labels: np.ndarray, variant: str, seed: int) -> dict[str, float]:
    split, k, X = len(frame) * 2 // 3, len(set(labels)), encoded(frame, False)
    rules = ClusterRules(max_leaves=k, random_state=seed, **VARIANTS[variant])
    rules.fit(frame[:split], labels[:split])
    row: dict[str, float] = {"clusters": k, "rules": rules.n_leaves_, "mentions": rules.n_mentions_}
    row["agreement"] = rules.score(frame[split:], labels[split:])
    for name, leaves in (("CART, leaves", k), ("CART, mentions", max(rules.n_mentions_ + 1, 2))):
        tree = DecisionTreeClassifier(max_leaf_nodes=leaves, random_state=0)
        row[name] = tree.fit(X[:split], labels[:split]).score(X[split:], labels[split:])
    return row


def without_folds(classes: np.ndarray, random: np.random.Generator) -> tuple[list, list]:
    """Given `max_leaves`, cross-validation decides nothing, so its three fits are saved."""
    growing, parts = _divide(classes, random)
    return growing[:1], parts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--variants", nargs="+", choices=VARIANTS, default=list(VARIANTS))
    arguments = parser.parse_args()
    cases = list(partitions(arguments.folder))
    for variant in arguments.variants:
        evolved = logistic_test if variant == "logistic" else splitting.Splitter.evolved
        with (
            patch.object(splitting.Splitter, "evolved", evolved),
            patch.object(validation, "_divide", without_folds),
        ):
            rows = [about | measure(X, y, variant, arguments.seed) for about, X, y in cases]
        table = pd.DataFrame(rows).drop(columns="table")
        means = table.groupby("held back").mean().rename({False: "tuning", True: "held back"})
        means.loc["all"] = table.mean()
        print(
            variant, f"({len(table)} partitions)", means.round(4).to_string(), sep="\n", flush=True
        )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main()
