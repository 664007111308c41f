"""`gpclust fit` and `predict` on tables as people have them."""

import pandas as pd
import pytest

from gpclust import load
from gpclust.methods.registry import METHODS
from tests.everyday import KINDS, everyday_table, write_table

SHORTER = {"mock": ["--set", "generations=3"], "doc": ["--set", "max_trials=20"]}


@pytest.fixture
def check(fit, gpclust, tmp_path):
    def run(kind, seed, method, report=False):
        data = write_table(everyday_table(kind, seed), tmp_path)
        flags = ["--overwrite", *SHORTER.get(method, [])]
        outcome = fit(data, *flags, method=method, report=report)
        assert outcome.code == 0, (kind, outcome.err)
        labels = pd.read_csv("out/labels.csv").cluster.tolist()
        assert load("out/model.json").labels_.tolist() == labels, kind
        assert gpclust("predict", "out", data, "--out", "new.csv", "--overwrite").code == 0
        if method in (
            "hdbscan",
            "optics-elki",
        ):  # They may part equal rows, which no rule can repeat.
            rows = [*everyday_table(kind, seed).T]
            labels = pd.Series(labels).groupby(rows).transform("first").tolist()
        assert pd.read_csv("new.csv").cluster.tolist() == labels, kind

    return run


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_the_default_method_clusters_it_and_predicts_the_same(check, kind):
    check(kind, 10, "gpgc-adaptive")


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_it_gets_a_report(check, kind, tmp_path):
    check(kind, 11, "gpgc-adaptive", report=True)
    assert "q1" in (tmp_path / "out/report.html").read_text()


@pytest.mark.slow
@pytest.mark.parametrize(
    "method", ["gpgc-aic", "gpkm-mt-conn", *(name for name, m in METHODS.items() if not m.evolves)]
)
def test_so_do_the_other_methods(check, method):
    for kind in KINDS:
        check(kind, 12, method)
