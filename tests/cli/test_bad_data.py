"""Data that broke other clustering tools gives a result that holds together, or one line."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gpclust.methods.registry import METHODS

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

_RNG = np.random.default_rng(0)
_TWO_GROUPS = np.repeat([[0.0, 0, 0], [9, 9, 9]], 12, axis=0) + _RNG.random((24, 3))
DATA = {
    "more copies than neighbours": np.repeat(_RNG.random((3, 3)), 15, axis=0),
    "every row twice": np.tile(_TWO_GROUPS, (2, 1)),
    "one row many times": np.full((20, 3), 0.5),
    "grid": np.indices((5, 5)).reshape(2, -1).T / 2,
    "near-constant column": np.c_[_TWO_GROUPS, 0.3 + _RNG.integers(2, size=24) * 2.0**-54],
    "tiny": _TWO_GROUPS * 1e-15,
    "vast": _TWO_GROUPS * 1e140,
    "one far outlier": np.r_[_TWO_GROUPS, [[1e100, 0.5, 0.5]]],
    "one column": _TWO_GROUPS[:, :1],
    "two rows": _TWO_GROUPS[11:13],
    "three rows": _TWO_GROUPS[11:14],
}
_QUICK = {"mock": ["--generations", 5], "gpkm": ["--set", "max_depth=3"]}
_EVERY_TIME = ("gpgc-aic", "kmeans++")
_ONLY_OTHER_SETTINGS = ("gpgc-ric", "gpgc-sic", "gpkm-mt-conn", "gpkm-vec-intra", "ng-3nn")


def write(X):
    pd.DataFrame(X).add_prefix("x").to_csv("data.csv", index=False)


def marked(method):
    return pytest.param(method, marks=() if method in _EVERY_TIME else pytest.mark.slow)


@pytest.mark.parametrize("method", [marked(m) for m in METHODS if m not in _ONLY_OTHER_SETTINGS])
def test_awkward_data_gives_a_sound_fit_or_one_line(method, fit, gpclust):
    for case, X in DATA.items():
        write(X)
        outcome = fit(
            "data.csv", "--overwrite", *_QUICK.get(method.split("-")[0], []), method=method, k=2
        )
        if outcome.code:
            assert len(X) <= 3 or case == "one row many times", (case, outcome.err)
            assert "rows" in outcome.error(), case
            continue
        labels, model = pd.read_csv("out/labels.csv")["cluster"], Path("out/model.json").read_text()
        assert len(labels) == len(X) and labels.dtype.kind == "i", case
        assert '"nan"' not in model, case
        assert json.loads(model)["fitted"]["n_clusters"] == labels[labels >= 0].nunique(), case
        if METHODS[method].evolves:
            assert gpclust("predict", "out", "data.csv").out == Path("out/labels.csv").read_text()
            explained = gpclust("explain", "out")
            assert explained.code == 0 and not re.search(r"\b(nan|inf)\b", explained.out), case


@pytest.mark.slow
@pytest.mark.parametrize(
    ("case", "method"),
    [*((case, "gpgc-adaptive") for case in DATA), ("one row many times", "gpkm-vec-intra")],
)
def test_awkward_data_gives_a_report_without_nan(case, method, fit):
    write(DATA[case])
    assert fit("data.csv", method=method, report=True).code == 0
    page = re.sub(r'src="[^"]*"', "", Path("out/report.html").read_text())
    assert page.count("<circle") >= len(DATA[case])
    page = re.sub(r"&#39;-?(nan|inf)&#39;", "", page)  # The rules' SQL quotes words for gaps.
    assert not re.search(r"\b(nan|inf)\b", page, re.IGNORECASE)


@pytest.mark.parametrize("case", ["tiny", "vast", "near-constant column"])
def test_units_and_rounding_noise_change_no_label(case, fit):
    labels = []
    for X in (_TWO_GROUPS, DATA[case]):
        write(X)
        assert fit("data.csv", "--overwrite").code == 0
        labels.append(Path("out/labels.csv").read_text())
    assert labels[0] == labels[1]


def test_copies_of_a_row_share_a_cluster(fit):
    write(DATA["more copies than neighbours"])
    fit("data.csv")
    assert pd.read_csv("out/labels.csv")["cluster"].tolist() == [0] * 15 + [1] * 15 + [2] * 15


def test_a_constant_column_is_named(fit):
    write(DATA["near-constant column"])
    assert "The same in every row, so of no use: 'x3'." in fit("data.csv").err


@pytest.mark.parametrize("method", [name for name in METHODS if METHODS[name].needs_k])
def test_more_clusters_than_rows_is_refused(method, fit):
    write(DATA["three rows"])
    assert re.search(r"4.*\b3\b", fit("data.csv", method=method, k=4).error())
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "data.csv"),
        ("a,b\n", "data.csv"),
        ("a,b\n1.5,2.5\n", "only one row"),
        ("a,b\n1.5,2.5\n,3.5\n4.5,1.5\n", "row 3, column 'a' is empty"),
        ("a,b\n1.5,2.5\n2.5,inf\n4.5,1.5\n", "row 3, column 'b' is infinite"),
        (
            "a,b\n1.5,1e308\n2.5,-1e308\n4.5,1.5\n",
            "row 2, column 'b' holds '1e308', which is beyond",
        ),
    ],
)
def test_a_file_that_cannot_be_clustered_is_refused(content, message, fit):
    Path("data.csv").write_text(content)
    assert message in fit("data.csv").error()
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--set", "max_depth=13"], "range [2, 12]"),
        (["--population-size", 10**12], "GB of memory"),
        (["--set", f"n_trees={10**9}"], "GB of memory"),
        (["--population-size", 10**400], "population"),
        (["--jobs", 10**6], "--jobs"),
    ],
)
def test_a_search_past_the_limits_is_refused(flags, message, fit, birds):
    assert message in fit("birds.csv", *flags).error()
