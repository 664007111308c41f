"""Test hosts: private network, mount, process and host-name namespaces. Making one needs root.

Nothing that a host mounts, listens on or starts is seen outside it, and all of it ends when the
host's first process does: at the end of the block, or when the tests themselves are killed.
"""

import subprocess
from contextlib import contextmanager
from pathlib import Path

import psutil

from tests.execution.toys import wait_until

_NAMESPACES = ("--net", "--mount", "--pid", "--uts")
_BOOT = """
set -e
ip link set lo up
mount -t tmpfs tmpfs /run
hostname {name}
echo "127.0.0.1 localhost {name}" > /run/hosts
mount --bind /run/hosts /etc/hosts
echo up
read _
"""

_SLURM_CONF = """
ClusterName=test
SlurmctldHost=node(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
StateSaveLocation=/run/slurm/state
SlurmdSpoolDir=/run/slurm/spool
SlurmctldPidFile=/run/slurm/slurmctld.pid
SlurmdPidFile=/run/slurm/slurmd.pid
SlurmctldLogFile={logs}/slurmctld.log
SlurmdLogFile={logs}/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
ReturnToService=2
MinJobAge=3600
NodeName=node NodeAddr=127.0.0.1 CPUs=8 RealMemory=64000
PartitionName=main Nodes=ALL Default=YES MaxTime=INFINITE State=UP
PartitionName=stalled Nodes=ALL MaxTime=INFINITE State=DOWN
"""
# Snakemake hides SLURM_CONF from its jobs, so the file is mounted at SLURM's default place.
# SLURM resolves no name on a host whose only address is 127.0.0.1.
_START_SLURM = """
set -e
PATH=$PATH:/usr/sbin
ip address add 127.0.0.2/8 dev lo
mkdir -p /run/munge /run/slurm/state /run/slurm/spool
chmod 755 /run
mount -t tmpfs tmpfs /etc/slurm
printf %s "$1" > /etc/slurm/slurm.conf
mungekey --create --keyfile /run/munge/key
munged --key-file /run/munge/key --log-file /run/munge/log --seed-file /run/munge/seed
slurmctld -c
slurmd
"""


class Host:
    def __init__(self, first_process):
        self.first_process = first_process

    def command(self, *command, cwd="/"):
        """The command line that runs `command` on this host."""
        enter = ("nsenter", "--target", str(self.first_process.pid), *_NAMESPACES)
        return [*enter, "env", f"--chdir={cwd}", *map(str, command)]

    def call(self, *command):
        done = subprocess.run(self.command(*command), capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def listening(self):
        """The address of each listening TCP socket of a Python process."""
        lines = self.call("ss", "--listening", "--tcp", "--numeric", "--processes").splitlines()
        return [line.split()[3] for line in lines[1:] if "slurm" not in line]


@contextmanager
def new_host(name):
    unshare = ("unshare", *_NAMESPACES, "--fork", "--kill-child", "--mount-proc")
    command = (*unshare, "bash", "-c", _BOOT.format(name=name))
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline(), "making namespaces needs root"
        yield Host(psutil.Process(holder.pid).children()[0])


def join(first, second):
    """Wire two hosts together, and to nothing else. Return the address of the first."""
    peer = ("peer", "name", "wire")
    # Process ids differ inside a host, so the pair is made from outside, in the first's network.
    inside = ("nsenter", "--target", str(first.first_process.pid), "--net")
    link = ("ip", "link", "add", "wire", "type", "veth", *peer, "netns")
    subprocess.run([*inside, *link, str(second.first_process.pid)], check=True)
    for number, host in enumerate((first, second), start=1):
        host.call("ip", "address", "add", f"192.0.2.{number}/24", "dev", "wire")
        host.call("ip", "link", "set", "wire", "up")
    return "192.0.2.1"


@contextmanager
def slurm_host(logs):
    """A host that runs a real one-node SLURM, with the partitions `main` and `stalled`."""
    assert Path("/etc/slurm").is_dir(), "install slurmctld, slurmd, slurm-client and munge"
    with new_host("node") as host:
        host.call("bash", "-c", _START_SLURM, "bash", _SLURM_CONF.format(logs=logs))
        wait_until(lambda: "idle" in host.call("sinfo", "--noheader", "--format=%T"))
        yield host
