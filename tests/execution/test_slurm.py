"""The real workflow on a real SLURM, both ways, and on workers that share no disk with it."""

import json
import re
import stat
import subprocess
import sys

import pytest
from pandas.testing import assert_frame_equal

from tests.execution import external, hosts
from tests.execution.toys import wait_until
from tests.study.project import BLOBS, REPOSITORY, SMALL, Project

pytestmark = pytest.mark.slurm

CLUSTER = (sys.executable, "-m", "gpclust.cli", "cluster")
PROFILE = (
    *("--profile", REPOSITORY / "workflow/profiles/slurm"),
    # The test node has no accounting database, and its jobs are short.
    *("--slurm-status-command", "squeue", "--slurm-no-account"),
    *("--slurm-init-seconds-before-status-checks", "2", "--seconds-between-status-checks", "2"),
)
# Needs more memory than a first attempt is given. The test node has no cgroups to hold the limit.
GREEDY = """
import subprocess
from gpclust.runtime import memory
from rivals import Voronoi

class Greedy(Voronoi):
    def fit(self, X):
        given = subprocess.getoutput("squeue -h -j $SLURM_JOB_ID -o %m")
        memory.memory_limit = lambda: int(given.removesuffix("M")) * 10**6
        memory.require_memory(2e9, "Greedy", "")
        return super().fit(X)
"""
# Works for as long as the file `stay` exists, on as many workers as the argument says.
HOLD_WORKERS = """
import os, sys
from gpclust.execution.connection import cluster_client
from gpclust.execution.tasks import run_tasks
from tests.execution.toys import hold
with cluster_client(1, os.environ["GPCLUST_CLUSTER"]) as client:
    print(sorted(run_tasks(client, hold, os.getcwd(), range(int(sys.argv[1])))))
"""
HOLD_THE_GIL = """
import os
from gpclust.execution.connection import cluster_client
from gpclust.execution.tasks import run_tasks
from tests.execution.toys import look_up
with cluster_client(1, os.environ["GPCLUST_CLUSTER"]) as client:
    print(list(run_tasks(client, look_up, None, ["hold the GIL"])))
"""


class Site(Project):
    """A project whose commands run on a test host."""

    def __init__(self, folder, host=None, **config):
        methods = {"methods": ["small", "kmeans++"], "method_definitions": {"small": SMALL}}
        super().__init__(folder, **methods | config)
        self.host = host
        self.environment["PYTHONPATH"] = str(REPOSITORY)

    def call(self, command, succeeds=True):
        there = self.host.command(*command, cwd=self.folder) if self.host else command
        return super().call(there, succeeds)

    def cluster(self, action, *arguments, succeeds=True):
        return self.call(cluster_command(action, *arguments), succeeds)

    def in_background(self, *command):
        there = self.host.command(*command, cwd=self.folder)
        return external.running(*there, env=self.environment, stdout=subprocess.PIPE, text=True)

    def jobs(self, *flags):
        return self.host.call("squeue", "--noheader", "--format=%i", *flags).split()


def cluster_command(action, *arguments):
    network = ("--interface", "lo") if action in ("run", "start") else ()
    return [*CLUSTER, action, *network, *arguments]


def hold_workers(count):
    return sys.executable, "-c", HOLD_WORKERS, str(count)


@pytest.fixture(scope="module")
def node(tmp_path_factory):
    with hosts.slurm_host(tmp_path_factory.mktemp("slurm")) as host:
        yield host


@pytest.fixture
def site(node, tmp_path):
    return Site(tmp_path / "my study", node)


@pytest.fixture(scope="module")
def local_answers(tmp_path_factory):
    project = Site(tmp_path_factory.mktemp("local"))
    project.snakemake()
    return project.answers()


def test_the_profile_submits_the_jobs_and_gets_the_local_results(node, tmp_path, local_answers):
    site = Site(tmp_path / "study", node)
    earlier = site.jobs("--states=all")
    site.snakemake(*PROFILE)
    assert_frame_equal(site.answers(), local_answers)
    submitted = ",".join(set(site.jobs("--states=all")) - set(earlier))
    requests = node.call(
        "squeue", "-h", "--states=all", "--jobs", submitted, "-o", "%k %T %C %m %l"
    )
    for rule, threads in (("dataset", 1), ("neighbor_tables", 1), ("run", 2)):
        assert re.search(rf"rule_{rule}\S* COMPLETED {threads} \d+[MG] \d+:\d\d", requests)


def test_small_datasets_share_their_jobs(node, tmp_path, local_answers):
    others = {f"other{seed}": BLOBS | {"data_seed": seed} for seed in (1, 2, 3)}
    definitions = {"blobs": BLOBS} | others
    site = Site(tmp_path, node, datasets=list(definitions), dataset_definitions=definitions)
    earlier = site.jobs("--states=all")
    site.snakemake(*PROFILE)
    assert_frame_equal(site.answers().query("dataset == 'blobs'"), local_answers)
    submitted = ",".join(set(site.jobs("--states=all")) - set(earlier))
    ended = node.call("squeue", "-h", "--states=all", "--jobs", submitted, "-o", "%k %T %C")
    jobs = re.findall(r"rule_([a-z]+)\S*_small1\S* COMPLETED (\d)", ended)
    assert sorted(jobs) == [("dataset", "1"), ("neighbor", "1"), ("run", "2")]
    assert len(ended.splitlines()) == 3


def test_a_job_starts_the_workers_it_was_sized_for_and_is_retried_with_more_memory(node, tmp_path):
    greedy = {"greedy": {"method": "greedy.Greedy"}}
    site = Site(tmp_path / "study", node, methods=["greedy"], method_definitions=greedy)
    (site.folder / "greedy.py").write_text(GREEDY)
    site.snakemake("--until", "neighbor_tables")
    earlier = site.jobs("--states=all")
    site.snakemake(*PROFILE, "--cores", "1", "--printshellcmds", "--slurm-keep-successful-logs")
    submitted = ",".join(set(site.jobs("--states=all")) - set(earlier))
    ended = node.call("squeue", "-h", "--states=all", "--jobs", submitted, "-o", "%T %C %m")
    assert sorted(ended.splitlines()) == ["COMPLETED 1 2600M", "FAILED 1 1300M"]
    logs = "".join(log.read_text() for log in site.folder.glob(".snakemake/slurm_logs/**/*.log"))
    assert set(re.findall(r"--workers (\d+)", logs)) == {"1"}
    assert len(site.table()) == 2


def test_a_run_may_hold_the_gil_for_longer_than_dask_would_allow(site):
    site.environment["DASK_DISTRIBUTED__SCHEDULER__WORKER_TTL"] = "1s"
    site.environment["DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES"] = "0"
    assert "'held'" in site.cluster("run", "--", sys.executable, "-c", HOLD_THE_GIL)


def test_workers_from_the_queue_get_the_local_results(site, local_answers):
    site.configure(parallelism="generations")
    site.cluster("run", "--max-workers", "2", "--", *site.command())
    assert_frame_equal(site.answers(), local_answers)
    assert list(site.folder.glob(".gpclust-cluster/logs/*_1.log"))
    assert not list(site.folder.glob(".gpclust-cluster/*.pem"))
    wait_until(lambda: not site.jobs())


def test_a_started_cluster_is_private_follows_the_load_and_replaces_lost_jobs(site):
    folder, stay = site.folder / ".gpclust-cluster", site.folder / "stay"
    flags = ("--max-workers", "6", "--workers-per-job", "2", "--linger", "1s")
    assert f"export GPCLUST_CLUSTER='{folder}/scheduler.json'" in site.cluster("start", *flags)
    assert "already running" in site.cluster("start", succeeds=False)
    assert not site.jobs()
    stay.touch()
    site.environment["GPCLUST_CLUSTER"] = str(folder / "scheduler.json")
    with site.in_background(*hold_workers(3)) as work:
        wait_until(lambda: len(list(site.folder.glob("held-*"))) == 3)
        first_jobs = site.jobs()
        assert len(first_jobs) == 2
        assert "3 busy" in site.cluster("status")

        assert json.loads((folder / "scheduler.json").read_text())["address"].startswith("tls://")
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700
        assert stat.S_IMODE((folder / "tls-key.pem").stat().st_mode) == 0o600
        assert {place.rpartition(":")[0] for place in site.host.listening()} == {"127.0.0.1"}

        site.host.call("scancel", *first_jobs)
        wait_until(lambda: set(site.jobs()) - set(first_jobs))
        stay.unlink()
        assert work.communicate(timeout=300)[0] == "[(0, 0), (1, 1), (2, 4)]\n"
    wait_until(lambda: not site.jobs())
    assert "Stopped" in site.cluster("stop")
    assert "No cluster is running" in site.cluster("status", succeeds=False)
    wait_until(lambda: not site.host.listening())


def test_a_cluster_without_work_ends_by_itself(site):
    site.cluster("start", "--idle-timeout", "2s")
    wait_until(lambda: not (site.folder / ".gpclust-cluster/scheduler.json").exists())
    wait_until(lambda: not site.host.listening())


def test_jobs_end_by_themselves_when_the_scheduler_is_killed(site):
    (site.folder / "stay").touch()
    tell_id = ("bash", "-c", 'echo $PPID; exec "$@"', "bash")
    with site.in_background(*cluster_command("run", "--", *tell_id, *hold_workers(1))) as run:
        scheduler = run.stdout.readline().strip()
        wait_until(lambda: list(site.folder.glob("held-*")))
        site.host.call("bash", "-c", f"kill -9 {scheduler}")
        wait_until(lambda: not site.jobs())


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (("--queue", "absent"), "sbatch refused a job: .*invalid partition specified: absent"),
        (("--queue", "stalled", "--wait", "3s"), "1 of 1 jobs are waiting in the SLURM queue"),
        ((), "its jobs end before they join it: .*no-python: command not found"),
    ],
)
def test_a_queue_that_gives_no_workers_is_named(site, flags, cause):
    site.environment["DASK_JOBQUEUE__SLURM__PYTHON"] = "no-python"
    printed = site.cluster("run", *flags, "--", *hold_workers(1), succeeds=False)
    assert re.search(f"ClusterError: .* has no workers.*{cause}", printed), printed
    wait_until(lambda: not site.jobs())


def test_workers_that_share_no_disk_get_the_local_results(tmp_path, local_answers):
    with hosts.new_host("near") as near, hosts.new_host("far") as far:
        address = f"tcp://{hosts.join(near, far)}:8786"
        far.call("mount", "-t", "tmpfs", "tmpfs", tmp_path)
        scheduler = near.command(*external.DASK, "scheduler", "--interface", "wire")
        worker = far.command(*external.DASK, "worker", address, "--interface", "wire")
        with (
            external.running(*scheduler, *external.QUIET_HTTP),
            external.running(*worker, "--nthreads", "1", *external.QUIET_HTTP),
        ):
            for level in ("runs", "generations"):
                site = Site(tmp_path / level, near, parallelism=level, cluster=address)
                site.snakemake()
                assert_frame_equal(site.answers(), local_answers)
        assert far.call("ls", "-A", tmp_path) == ""
