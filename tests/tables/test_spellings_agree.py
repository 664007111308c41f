"""One table in many spellings and containers: any subset of its rows gets the same labels."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from gpclust import AdaptiveGPGC, ClusterRules, load
from gpclust.tables.preparation import new_numbers

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
SIZES = ["small", "medium", "large"]
DECLARED = {"ordered": {"size": SIZES}, "keep_columns": ["since"], "random_state": 0}


def customers(rng, n_rows=60):
    group = rng.integers(3, size=n_rows)

    def mostly(values):
        own = np.where(rng.random(n_rows) < 0.9, group, rng.integers(3, size=n_rows))
        return np.array(values, object)[own]

    frame = pd.DataFrame(
        {
            "name": [f"Customer {k}, Ltd" for k in range(n_rows)],
            "Total spend": (rng.normal(4000 * group + 900, 300)).round(2),
            "visits": rng.poisson(1500 * group + 3),
            "discount": (rng.normal(0.2 * group + 0.2, 0.03)).round(3),
            "region": mostly(["NA", "EU", "APAC"]),
            "opted in": mostly(["true", "false", "unknown"]),
            "size": mostly(SIZES),
            "since": pd.Timestamp("2020-01-01")
            + pd.to_timedelta(rng.poisson(400 * group + 9), "D"),
        }
    )
    for name in ("Total spend", "size"):
        frame.loc[rng.random(n_rows) < 0.1, name] = None
    return frame, group


def written(frame, mark, gap):
    """As a spreadsheet shows it."""

    def spelled(name, form):
        text = frame[name].map(form.format, na_action="ignore").astype(object).fillna(gap)
        return text.map(lambda t: t.translate(str.maketrans(",.", ".,"))) if mark == "," else text

    return frame.assign(
        **{"Total spend": spelled("Total spend", "${:,.2f}" if mark == "." else "{:,.2f} €")},
        visits=spelled("visits", "{:,}"),
        discount=spelled("discount", "{:.1%}"),
        since=frame["since"].dt.strftime("%d/%m/%Y"),
        size=frame["size"].str.upper(),
    )


def forms(frame, folder, mark):
    """Yields the same rows, in this decimal mark or in none."""
    shown, delimiter = written(frame, mark, "-"), "," if mark == "." else ";"
    yield shown
    path = folder / "shown.csv"
    path.write_text("Customers\n\n" + shown.to_csv(index=False, sep=delimiter), "utf-8")
    yield path
    shown.iloc[:, ::-1].rename(columns=str.upper).to_csv(path, index=False, sep="\t")
    yield path
    yield frame
    yield frame.astype({"region": "category", "visits": "Int64"}).iloc[:, ::-1]
    yield pl.from_pandas(frame).lazy()
    yield pa.table(frame)
    frame.to_parquet(folder / "typed")
    yield folder / "typed"
    frame.to_excel(folder / "book.xlsx", index=False)
    yield folder / "book.xlsx"


@pytest.mark.parametrize(
    "seed", [0, 1, *(pytest.param(s, marks=pytest.mark.slow) for s in range(2, 8))]
)
def test_labels_depend_on_neither_the_container_nor_the_other_rows(seed, tmp_path):
    rng, mark = np.random.default_rng(seed), ".,"[seed % 2]
    frame, group = customers(rng)
    training = forms(frame, tmp_path, mark)
    next(training)
    path = next(training)
    ClusterRules(**DECLARED).fit(path, group).save(tmp_path / "rules.json")
    models = [AdaptiveGPGC(**DECLARED).fit(path), load(tmp_path / "rules.json")]
    numbers = new_numbers(models[0], path)
    np.testing.assert_array_equal(numbers[:, :3], frame[["Total spend", "visits", "discount"]])
    labels = [model.predict(path) for model in models]
    np.testing.assert_array_equal(labels[0], models[0].labels_)
    for size in (len(frame), 7, 2, 1, 1):
        rows = rng.permutation(len(frame))[:size]
        for table in forms(frame.iloc[rows].reset_index(drop=True), tmp_path, mark):
            np.testing.assert_array_equal(new_numbers(models[0], table), numbers[rows], str(table))
            for model, expected in zip(models, labels, strict=True):
                np.testing.assert_array_equal(model.predict(table), expected[rows])
