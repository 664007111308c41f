"""`gpclust cluster`: a Dask cluster whose workers come from a batch queue."""

import argparse
import re
import shlex
from collections.abc import Callable
from dataclasses import fields

from gpclust.execution.queue.options import SYSTEMS, QueueOptions
from gpclust.runtime.errors import InputError

_Handler = Callable[[argparse.Namespace], int | None]
_SECONDS = {"s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}


def add_command(subparsers: argparse._SubParsersAction) -> None:
    summary = "run a Dask cluster on a SLURM, PBS, SGE or LSF queue"
    parser = subparsers.add_parser("cluster", help=summary, description=summary)
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)

    def add_action(name: str, handler: _Handler, summary: str) -> argparse.ArgumentParser:
        action = actions.add_parser(name, help=summary, description=summary)
        action.set_defaults(handler=handler)
        action.add_argument(
            "--folder",
            default=".gpclust-cluster",
            help="for keys, address and logs; the nodes must see it (default: %(default)s)",
        )
        return action

    run = add_action("run", _run, "start a cluster, run a command on it, and stop it")
    _add_queue_flags(run)
    run.add_argument("command", nargs="+", help="after --, such as: -- snakemake --cores 8")
    start = add_action("start", _start, "start a cluster in the background")
    _add_queue_flags(start)
    _add_duration(start, "--idle-timeout", "30m", "end after this long without work")
    add_action("status", _status, "count its workers and waiting jobs; exit 1 if none is running")
    add_action("stop", _stop, "cancel its jobs and end it")
    _add_queue_flags(add_action("script", _script, "print the job script, and submit nothing"))


def _add_queue_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--system", choices=SYSTEMS, type=str.lower, default="slurm", help="default: slurm")
    add("--max-workers", type=_count, default=16, metavar="N", help="one core each (default: 16)")
    add("--workers-per-job", type=_count, default=1, metavar="N", help="default: 1")
    add("--memory", type=_bytes, default="4GiB", help="for each worker (default: 4GiB)")
    _add_duration(parser, "--walltime", "4h", "of each job; one that runs out is replaced")
    add("--queue", "--partition", help="the queue or partition")
    add("--account", help="the account or project to charge")
    add("--interface", help="the network that joins this host and the nodes, such as ib0")
    add(
        "--directive",
        dest="directives",
        action="append",
        default=[],
        metavar="TEXT",
        help="one more line for the job's header, such as --directive=--qos=long; repeatable",
    )
    _add_duration(parser, "--wait", "1h", "how long work may wait for its first worker")
    _add_duration(parser, "--linger", "60s", "how long jobs stay after the load falls")


def _add_duration(parser: argparse.ArgumentParser, flag: str, default: str, meaning: str) -> None:
    parser.add_argument(
        flag, type=_seconds, default=default, metavar="TIME", help=f"{meaning} (default: {default})"
    )


def _count(text: str) -> int:
    if not text.strip().isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of 1 or more")
    return int(text)


def _seconds(text: str) -> float:
    """A bare number is refused: it means minutes to SLURM and seconds to PBS."""
    seconds = 0.0
    if match := re.fullmatch(r"(\d+\.?\d*) ?(s|m|min|h|d)", text.strip().lower()):
        seconds = float(match[1]) * _SECONDS[match[2]]
    elif match := re.fullmatch(r"(?:(\d+)-)?(\d+):(\d\d):(\d\d)", text.strip()):
        seconds = sum(int(n) * _SECONDS[u] for n, u in zip(match.groups("0"), "dhms", strict=True))
    if not seconds:
        raise argparse.ArgumentTypeError(f"{text!r} is not a time such as 90s, 30m, 4h or 04:00:00")
    return seconds


def _bytes(text: str) -> int:
    """Units are powers of 1024 however they are spelt, as they are to batch systems."""
    match = re.fullmatch(r"(\d+\.?\d*) ?([mgt])(i?b)?", text.strip().lower())
    if not match or not float(match[1]):
        raise argparse.ArgumentTypeError(f"{text!r} is not a size such as 800M or 4GiB")
    return int(float(match[1]) * 1024 ** ("mgt".index(match[2]) + 2))


def _options(args: argparse.Namespace) -> QueueOptions:
    if args.workers_per_job > args.max_workers:
        raise InputError(
            f"--workers-per-job {args.workers_per_job} is above --max-workers {args.max_workers}"
        )
    return QueueOptions(**{f.name: getattr(args, f.name) for f in fields(QueueOptions)})


def _run(args: argparse.Namespace) -> int:
    from gpclust.execution.queue.folder import ClusterFolder
    from gpclust.execution.queue.serving import serve_command

    return serve_command(_options(args), ClusterFolder(args.folder), args.command)


def _start(args: argparse.Namespace) -> None:
    from gpclust.execution.queue import control
    from gpclust.execution.queue.folder import ClusterFolder

    folder = ClusterFolder(args.folder)
    control.start(_options(args), folder, args.idle_timeout)
    print("# The cluster is running, and submits jobs when it has work. To send it a study:")
    print(f"export GPCLUST_CLUSTER={shlex.quote(str(folder.scheduler_file))}")


def _status(args: argparse.Namespace) -> int:
    from gpclust.execution.queue import control
    from gpclust.execution.queue.folder import ClusterFolder

    folder = ClusterFolder(args.folder)
    running = folder.scheduler_file.exists()
    print(control.describe(folder) if running else f"No cluster is running from {folder.path}")
    return 0 if running else 1


def _stop(args: argparse.Namespace) -> None:
    from gpclust.execution.queue import control
    from gpclust.execution.queue.folder import ClusterFolder

    folder = ClusterFolder(args.folder)
    running = folder.scheduler_file.exists()
    if running:
        control.stop(folder)
    print("Stopped the cluster" if running else f"No cluster is running from {folder.path}")


def _script(args: argparse.Namespace) -> None:
    from gpclust.execution.queue.folder import ClusterFolder
    from gpclust.execution.queue.jobs import WorkerJob

    folder = ClusterFolder(args.folder)
    folder.create()
    print(WorkerJob("NAME", "tls://SCHEDULER", _options(args), folder).script)
