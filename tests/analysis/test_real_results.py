"""The analysis of what a study, a merge and a new scoring really write."""

import pytest

from gpclust.analysis.results import read_results
from gpclust.cli.main import main
from gpclust.runtime.errors import InputError
from tests.analysis.studies import made, text
from tests.study.in_process import OWN, run_study

CONFIG = {"datasets": ["iris"], "tables": ["summary"]}


def test_no_method_is_blamed_for_a_score_that_nobody_computed(tmp_path):
    ours = run_study(tmp_path / "a", CONFIG | {"methods": ["kmeans"], "rank_by": "silhouette"})[0]
    theirs = run_study(tmp_path / "b", CONFIG | {"methods": ["ng-2nn"]})[0]
    assert main(["study", "merge", str(theirs), str(ours)]) == 0
    results = read_results(ours)
    own = results.experiment("main")
    counts = made("main_score", own).frame[["n_runs", "n_undefined", "n_unfinished"]]
    assert counts.to_numpy().tolist() == [[2, 0, 0], [0, 0, 1]]
    assert not made("wins", own).frame["wins"].any()
    assert "| iris | ng-2nn | 1 | silhouette: not computed: " in text("summary", own)
    assert "| iris | scikit-learn |" in text("datasets", results)

    assert main(["study", "score", str(ours), "silhouette"]) == 0
    assert made("wins", read_results(ours).experiment("main")).frame["wins"].sum() == 1


def test_a_partial_summary_says_why_a_run_failed(tmp_path):
    methods = {"methods": ["raises"], "method_definitions": {"raises": {"method": f"{OWN}.Raises"}}}
    with pytest.raises(InputError):
        run_study(tmp_path, CONFIG | methods)
    assert main(["analyze", str(tmp_path / "results/s"), "--partial"]) == 0
    own = read_results(tmp_path / "results/s/partial").experiment("main")
    shown = text("summary", own)
    assert "| iris | raises | 1 of 2 | 0.000 [1/2] |" in shown
    assert "| iris | raises | 1 | failed: ZeroDivisionError: no luck today |" in shown
