"""A study run through the functions that the workflow's rules call, with no other process."""

import json
from contextlib import nullcontext
from unittest import mock

import numpy as np
import pandas as pd

from gpclust.formats.stored_runs import write_text
from gpclust.study.config.study import Study
from gpclust.study.planning.shards import batches_of
from gpclust.study.running import job, tasks
from gpclust.study.running.collect import collect
from gpclust.study.running.preparing import prepare_dataset, prepare_neighbors
from gpclust.study.storage.layout import Layout

OWN = "tests.study.own_code"


def run_study(root, config, collects=True):
    """Returns the results folder, and how many fits were begun."""
    study = Study({"study": "s", "seeds": 2, "parallelism": "runs", "figures": []} | config)
    layout = Layout(study.name, root)
    write_text(layout.config, json.dumps(study.config))

    def here(workers, work, items):
        yield from ((task, work(workers.inputs[task.run.dataset], task, {})) for task in items)

    with (
        mock.patch("gpclust.execution.connection.cluster_client", lambda *_: nullcontext()),
        mock.patch.object(job.Workers, "each", here),
        mock.patch.object(tasks, "fit", wraps=tasks.fit) as fit,
    ):
        for name, dataset in study.datasets.items():
            prepare_dataset(dataset, layout)
            prepare_neighbors(name, layout, 1)
            for number in batches_of(study, name):
                job.Job(study, layout, [name], number).run(job.Placement())
    if collects:
        collect(study, layout)
    return layout.results, fit.call_count


def table(folder, name="runs"):
    return pd.read_parquet(folder / f"{name}.parquet")


def by_run(folder, name="runs"):
    return table(folder, name).set_index(["dataset", "method", "seed"])


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def mixed_table(n_rows=60):
    """Its classes show in a column of numbers with a gap, and in one of words."""
    rng, kind = np.random.default_rng(0), np.arange(n_rows) % 3
    frame = pd.DataFrame(
        {
            "size": 5 * kind + rng.normal(size=n_rows).round(3),
            "colour": np.array(["red", "green", "blue"])[kind],
            "mass": rng.normal(0, 1000, n_rows).round(1),
            "kind": np.array(["a", "b", "c"])[kind],
            "coarse": np.where(kind == 0, "a", "rest"),
        }
    )
    frame.loc[4, "size"] = np.nan
    return frame
