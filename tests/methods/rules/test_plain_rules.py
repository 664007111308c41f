import numpy as np
import pandas as pd
import pytest

from gpclust import ClusterRules, InputError, load
from gpclust.methods.rules.model import all_tests, from_day
from gpclust.methods.rules.plain.search import MOST_CONDITIONS, Evolution
from gpclust.methods.rules.table import SearchTable
from gpclust.methods.rules.thresholds import roundest
from gpclust.tables.kinds import Date, Number
from tests.methods.rules.runners import run_python, run_sqlite

SIZES = ["S", "M", "L", "XL"]


@pytest.fixture(scope="module")
def customers():
    rng, n_rows = np.random.default_rng(0), 300
    pay = rng.choice([*range(20_000, 49_000, 137), *range(56_000, 90_000, 137)], n_rows)
    days = rng.choice([*range(350), *range(380, 700)], n_rows)
    return pd.DataFrame(
        {
            "pay": [f"${amount:,}.00" for amount in pay],
            "share": [f"{share}%" for share in rng.choice([5, 10, 15, 25, 30, 35], n_rows)],
            "region": rng.choice(["north", "east", "south", "west", "centre"], n_rows),
            "age": np.where(rng.random(n_rows) < 0.3, np.nan, rng.integers(18, 80, n_rows)),
            "size": rng.choice(SIZES, n_rows),
            "joined": (np.datetime64("2020-01-01") + days).astype(str),
        }
    )


def fit(X, y, **parameters):
    declared = {"ordered": {"size": SIZES}, "keep_columns": ["joined"]} if "size" in X else {}
    return ClusterRules(random_state=0, **declared, **parameters).fit(X, y)


@pytest.mark.parametrize(
    ("query", "texts"),
    [
        (
            "pay > '$5' and region in ['north', 'east']",
            [{"pay > $50,000", "region is north or east"}],
        ),
        ("age.isna() and share in ['5%', '10%', '15%']", [{"age is missing", "share <= 20%"}]),
        (
            "size in ['L', 'XL'] and joined < '2021'",
            [{"size is at least L", "joined is before 2021-01-01"}],
        ),
    ],
)
def test_a_planted_rule_is_found_in_the_users_words(customers, tmp_path, query, texts):
    labels = customers.index.isin(customers.query(query, engine="python").index)
    fit(customers, labels).save(tmp_path / "rules.json")
    rules = load(tmp_path / "rules.json")
    first, last = rules.sentences()
    found = {text.replace("east or north", "north or east") for text in first.conditions}
    assert (first.label, [found], last.text) == (True, texts, "any other row")
    assert (first.coverage, first.precision, rules.n_mentions_) == (1, 1, 2)
    assert run_sqlite(rules.to_sql("sqlite"), customers) == [*labels]
    assert run_python(rules.to_python(), customers) == [*labels]


def test_sums_test_a_date_and_an_order_only_by_themselves(customers):
    labels = customers["size"].isin(["L", "XL"]) & (customers["joined"] < "2021")
    rules = fit(customers, labels, tests="sums")
    assert sorted(test.formula for test in set(all_tests(rules.model_.rules))) == ["F4", "F5"]
    assert run_python(rules.to_python(), customers) == [*labels]


def test_a_duration_is_told_in_days():
    frame = pd.DataFrame({"wait": pd.to_timedelta([*range(20), *range(30, 50)], unit="h")})
    rules = ClusterRules(keep_columns=["wait"], random_state=0).fit(frame, np.arange(40) < 20)
    assert rules.sentences()[0].text in ("wait <= 1 days", "wait > 1 days")
    with pytest.raises(InputError, match="reads durations"):
        rules.to_spreadsheet()


def test_each_of_many_clusters_gets_one_rule():
    rng = np.random.default_rng(0)
    labels = np.arange(450) % 9
    X = np.c_[labels // 3, labels % 3, labels * 0] * 10 + rng.normal(size=(450, 3))
    rules = ClusterRules(random_state=0).fit(X, labels)
    assert sorted(rules.rules_["class"]) == [*range(9)] and rules.score(X, labels) == 1
    assert rules.n_mentions_ <= 14


def test_a_small_cluster_of_a_large_table_gets_its_rule():
    X = np.random.default_rng(0).integers(10, size=(3000, 4))
    labels = np.where((X[:, :3] > [8, 8, 6]).all(axis=1), 2, X[:, 3] > 4)
    assert (labels == 2).sum() < 15
    assert ClusterRules(random_state=0).fit(X, labels).score(X, labels) == 1


def test_a_shared_file_names_only_the_categories_that_it_reads(tmp_path):
    frame = pd.DataFrame({"code": pd.Categorical(["01", "1", "secret", "other"] * 20)})
    frame["mail"] = [f"person{k % 7}@example.org" for k in range(80)]
    rules = ClusterRules(random_state=0).fit(frame, frame["code"] == "01")
    rules.save(path := tmp_path / "rules.json")
    assert "secret" not in path.read_text() and "person" not in path.read_text()
    assert (load(path).predict(frame) == (frame["code"] == "01")).all()


@pytest.mark.parametrize("seed", range(5))
def test_a_climb_scores_its_list_and_ends_where_no_one_change_helps(seed):
    rng = np.random.default_rng(seed)
    X, classes = rng.integers(5, size=(70, 2)).astype(float), rng.integers(3, size=70)
    table = SearchTable(X, np.zeros(2), [Number()] * 2)
    evolution = Evolution(table, classes, seed)
    answers = np.array([np.ones(70, bool), *map(table.holds, evolution.tests)])
    conditions, labels = range(1 - len(answers), len(answers)), rng.permutation(3)

    def score(slots):
        met = (answers[abs(slots)] == (slots >= 0)[..., None]).all(axis=1)
        return (labels[met.argmax(axis=0)] == classes).sum() - evolution._costs[
            labels[:, None], abs(slots)
        ].sum()

    best = evolution.climbed(rng.choice(conditions, (3, MOST_CONDITIONS)), labels)
    assert best.score == pytest.approx(score(best.slots))
    for place in np.ndindex(2, MOST_CONDITIONS):
        for condition in conditions:
            changed = best.slots.copy()
            changed[place] = condition
            assert score(changed) <= best.score + 1e-6


@pytest.mark.parametrize(
    ("low", "high", "kind", "threshold"),
    [
        (51_730, 52_410, Number(), 52_000),
        (3, 4, Number(), 3),
        (-0.0981, -0.0962, Number(), -0.097),
        (-3, 8, Number(), 0),
        (0.29, 0.41, Number(precision="float32"), 0.35),
        (20.0, 40.0, Date(), from_day(31)),
    ],
)
def test_a_threshold_is_the_roundest_that_parts_two_values(low, high, kind, threshold):
    assert roundest(low, high, kind)[0] == threshold
