"""Runs that hang, stopped in real processes."""

import json
from contextlib import nullcontext

import psutil
import pytest

from gpclust.execution.connection import local_client
from gpclust.formats.stored_runs import read_json, write_json
from gpclust.runtime.errors import InputError
from gpclust.study.config.study import Study
from gpclust.study.planning.progress import Progress
from gpclust.study.running.collect import collect
from gpclust.study.running.job import Job, Placement
from gpclust.study.storage.layout import Layout
from gpclust.study.storage.store import Store
from tests.study.in_process import OWN, by_run, run_study, table
from tests.study.project import SMALL, is_alive

IRIS = {"study": "s", "seeds": 2, "datasets": ["iris"], "methods": ["kmeans"]}


def test_a_changed_limit_refits_only_time_outs_that_now_have_longer(tmp_path, monkeypatch):
    monkeypatch.setattr("gpclust.study.running.tasks.call_stoppably", lambda f, *given: f(*given))
    folder = run_study(tmp_path, IRIS)[0]
    layout, (slow, stopped) = Layout("s", tmp_path), table(folder)["run_key"]
    write_json(path := layout.store / f"{slow}.json.gz", read_json(path) | {"seconds": 50.0})
    Store(layout).forget({stopped})
    notes = layout.store / ".unfinished"
    write_json(notes / f"{stopped}.json", {"status": "timed_out", "seconds": 100})

    def outcome(limit):
        config = IRIS | {"run_time_limit": limit}
        n_left = Progress(Study(config), layout, 1).tally().n_left
        assert run_study(tmp_path, config)[1] == n_left
        runs = table(folder)
        assert set(runs.query("status == 'timed_out'")["seconds"]) <= {limit}
        return n_left, runs["status"].tolist(), len(table(folder, "labels"))

    assert outcome(100) == (0, ["finished", "timed_out"], 1)
    assert outcome(40) == (0, ["timed_out", "timed_out"], 0)
    assert outcome(101) == (1, ["finished", "finished"], 2)
    assert outcome(None) == (0, ["finished", "finished"], 2)
    assert not list(notes.iterdir())


@pytest.mark.slow
def test_a_cluster_stops_runs_and_scores_that_hang_and_keeps_its_worker(tmp_path, monkeypatch):
    diary = tmp_path / "diary"
    config = IRIS | {
        "methods": ["stuck", "small"],
        "method_definitions": {
            "stuck": {"method": f"{OWN}.Stuck", "diary": str(diary)},
            "small": SMALL,
        },
        "parallelism": "generations",
        "run_time_limit": 3,
        "scores": [f"{OWN}.purity"],
    }
    folder, layout = run_study(tmp_path, IRIS, collects=False)[0], Layout("s", tmp_path)
    crashing = {"methods": ["m"], "method_definitions": {"m": {"method": f"{OWN}.Crashes"}}}
    hanging = {"methods": ["stuck"], "seeds": 1, "scores": [f"{OWN}.endless"], "run_time_limit": 1}
    with local_client(1) as client:
        workers = set(client.nthreads())
        monkeypatch.setattr("gpclust.execution.connection.attach", lambda _: nullcontext(client))

        def run(config):
            Job(study := Study(config), layout, ["iris"], 1).run(Placement(cluster="theirs"))
            return study

        run(config)
        collect(run(config), layout)
        runs = by_run(folder).loc["iris"]
        assert runs["status"].tolist() == ["finished", "timed_out", "finished", "finished"]
        assert runs["purity"].isna().tolist() == [False, True, False, False]
        assert runs["seconds"]["stuck", 1] == 3
        (pid,) = map(int, diary.read_text().split())
        assert not (psutil.pid_exists(pid) and is_alive(psutil.Process(pid)))

        collect(run(config | hanging), layout)
        assert "took over 1 s" in json.loads(table(folder)["score_errors"].item())["endless"]
        with pytest.raises(InputError, match="SIGABRT"):
            collect(run(config | crashing), layout)
        assert set(client.nthreads()) == workers
