import re

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.base import clone

from gpclust import GPGC, AdaptiveGPGC, GPKMeans, InputError, load
from gpclust.explain import explain, write_report
from gpclust.explain.report.page import Report
from gpclust.tables.schema import Rows

QUICK = {"population_size": 8, "generations": 1, "random_state": 0}
# pandas makes attributes of columns, so these names could be taken for a table's own.
COLUMNS = {
    "index": [row % 2 * 50 + row for row in range(20)],
    "column_names": np.random.default_rng(0).random(20).tolist(),
}
TABLES = {"pandas": pd.DataFrame, "polars": pl.DataFrame, "pyarrow": pa.table}
ROWS = np.column_stack([*COLUMNS.values()])
SEQUENCES = [list, np.array, pd.Series, pl.Series, pa.array, lambda x: pa.chunked_array([x])]


@pytest.fixture
def report(tmp_path):
    def written(model, X, **options):
        write_report(model, X, tmp_path / "report.html", **options)
        return (tmp_path / "report.html").read_text("utf-8")

    return written


@pytest.mark.parametrize(
    "model",
    [GPGC(**QUICK), AdaptiveGPGC(**QUICK), GPKMeans(2, n_trees=2, **QUICK)],
    ids=lambda model: type(model).__name__,
)
def test_a_polars_frame_is_fitted_and_reported_as_a_pandas_one(model, report):
    theirs, ours = pl.DataFrame(COLUMNS), pd.DataFrame(COLUMNS)
    first, second = clone(model).fit(theirs), clone(model).fit(ours)
    assert report(first, theirs) == report(second, ours)
    for method in ("predict", "transform" if isinstance(model, GPKMeans) else "similarity"):
        np.testing.assert_array_equal(getattr(first, method)(theirs), getattr(second, method)(ours))


def without_sql(page):
    """The schema of an array knows no ranges, so its SQL also reads true and false as numbers."""
    return re.sub("<pre>.*</pre>", "", page, flags=re.DOTALL)


def test_names_come_from_the_fit_or_else_from_the_table(report):
    named, bare = GPGC(**QUICK).fit(pd.DataFrame(COLUMNS)), GPGC(**QUICK).fit(ROWS)
    page, text = report(named, pd.DataFrame(COLUMNS)), str(explain(named))
    assert "<bdi>column_names</bdi>" in page
    for make in TABLES.values():
        assert without_sql(report(bare, make(COLUMNS))) == without_sql(page)
        assert str(explain(bare, make(COLUMNS))) == text
    assert report(named, ROWS) == report(named, ROWS.tolist()) == page
    for make in SEQUENCES:
        assert str(explain(bare, feature_names=make([*COLUMNS]))) == text


@pytest.mark.slow
def test_a_series_is_a_table_of_one_column(report):
    values = COLUMNS["index"]
    model = GPGC(**QUICK).fit(ROWS[:, :1])
    page = report(model, pd.DataFrame({"mass": values}))
    assert report(model, pl.Series("mass", values)) == page
    assert report(model, pd.Series(values, name="mass")) == page
    for make in SEQUENCES:
        assert explain(model, make(values)).importance.feature.tolist() == ["x0"]


def test_a_model_without_rows_gets_the_same_report_which_names_no_row(report, tmp_path):
    frame = pd.DataFrame(COLUMNS).rename(index="bird {}".format)
    model = GPGC(**QUICK).fit(frame)
    model.save(tmp_path / "bare.json", formulas_only=True)
    page = report(load(tmp_path / "bare.json"), frame)
    assert "bird 7" not in page and page == report(model, frame)


def test_a_report_takes_labels_and_names_of_any_library(tmp_path):
    pages, model = set(), GPGC(**QUICK).fit(ROWS)
    for make in SEQUENCES:
        labels, names, ids = make([0, 1] * 10), make([*COLUMNS]), make([*"abcdefghij"] * 2)
        rows = Rows(model.schema_.renamed(list(map(str, names))), np.array(ROWS, float))
        Report(rows, model.preparation_, labels, "t", ids).write(tmp_path / "r")
        pages.add((tmp_path / "r").read_text("utf-8"))
    (page,) = pages
    assert "<bdi>index</bdi>" in page


@pytest.mark.parametrize("make", TABLES.values(), ids=TABLES)
def test_other_tables_are_refused_in_one_line(make):
    model = GPGC(**QUICK).fit(ROWS)
    with pytest.raises(InputError, match="row 0, column 'index' holds 'a', not a number"):
        explain(model, make(COLUMNS | {"index": ["a"] * 20}))
    for other in dict(reversed(COLUMNS.items())), COLUMNS | {"more": [1] * 20}:
        with pytest.raises(InputError, match=r"not the rows that the model was|takes \d features"):
            explain(model, make(other))
