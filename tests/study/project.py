"""A user's working directory, in which tests call the real Snakemake."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import pandas as pd
import psutil
import yaml

from gpclust.study.storage.layout import Layout
from tests import waiting

REPOSITORY = Path(__file__).resolve().parents[2]
BLOBS = {"generator": "gaussian", "n_features": 4, "n_clusters": 3, "cluster_sizes": [30, 40]}
SMALL = {"method": "gpgc-aic", "population_size": 40, "generations": 4, "n_elites": 2}
# All that a run may not change with where or when it is done.
ANSWERS = ["dataset", "method", "seed", "n_clusters", "fitness", "objective_value", "ari"]


class Project:
    def __init__(self, folder, **config):
        self.folder = folder
        self.layout = Layout("trial", folder)
        self.snakefile = REPOSITORY / "Snakefile"
        self.environment = {k: v for k, v in os.environ.items() if k != "GPCLUST_CLUSTER"}
        self.config = {
            "study": "trial",
            "seeds": 2,
            "datasets": ["blobs"],
            "dataset_definitions": {"blobs": BLOBS},
        }
        folder.mkdir(exist_ok=True)
        shutil.copy(Path(__file__).with_name("rivals.py"), folder)
        self.configure(**config)

    def configure(self, **changes):
        self.config |= changes
        (self.folder / "study.yaml").write_text(yaml.safe_dump(self.config, sort_keys=False))

    def command(self, *flags, target="results/trial/runs.parquet"):
        """By default it stops short of the analysis, which takes seconds to import."""
        return [
            *(sys.executable, "-m", "snakemake", *([target] if target else [])),
            *("--snakefile", self.snakefile, "--directory", self.folder, "--cores", "2"),
            *("--configfile", self.folder / "study.yaml", *flags),
        ]

    def call(self, command, succeeds=True):
        """Run a command in the folder, and return all that it printed."""
        done = subprocess.run(
            command,
            cwd=self.folder,
            env=self.environment,
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=900,
        )
        assert (done.returncode == 0) == succeeds, done.stdout
        return done.stdout

    def snakemake(self, *flags, succeeds=True, **target):
        return self.call(self.command(*flags, **target), succeeds)

    def gpclust(self, *arguments, succeeds=True):
        return self.call([sys.executable, "-m", "gpclust.cli", *arguments], succeeds)

    @contextmanager
    def started(self):
        """Snakemake in the background. Whatever it started ends with the block."""
        with (self.folder / "terminal.txt").open("w") as terminal:
            process = psutil.Popen(
                self.command(),
                env=self.environment,
                stdout=terminal,
                stderr=terminal,
                start_new_session=True,
                # A test run in the background of a shell would pass on that it ignores Ctrl-C.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, 9)
            process.wait()

    def terminal(self):
        return (self.folder / "terminal.txt").read_text()

    def table(self, name="runs"):
        return pd.read_parquet(self.layout.result_table(name))

    def answers(self):
        runs = self.table()
        lists = {"formulas": runs["formulas"], "labels": self.table("labels")["labels"]}
        return runs[ANSWERS].assign(**{name: column.map(list) for name, column in lists.items()})

    def stored(self):
        return sorted(self.layout.store.glob("[!.]*"))

    def fits(self):
        """The (tag, seed) of each fit that a rival began since the last call."""
        diary = self.folder / "fits.txt"
        lines = diary.read_text().splitlines() if diary.exists() else []
        diary.unlink(missing_ok=True)
        return sorted((tag, int(seed)) for tag, seed in map(str.split, lines))


def wait_until(condition, seconds=600):
    """Longer by default, as a study may have to compile first."""
    return waiting.wait_until(condition, seconds)


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
