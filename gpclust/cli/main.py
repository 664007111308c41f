"""Parses the command line and turns the errors that a user can mend into one line."""

import argparse
import atexit
import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from gpclust import __version__
from gpclust.runtime.errors import InputError

# Modules of gpclust.cli. Each has `add_command(subparsers)`, and imports anything heavy only
# inside its handler, so that `--help` is instant.
COMMANDS = (
    "fit",
    "steering.commands",
    "steering.compare",
    "predict",
    "explain",
    "rules",
    "generate",
    "analyze",
    "init",
    "study",
    "cluster",
)


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="gpclust", description="Clustering with genetic programming."
    )
    parser.add_argument("--version", action="version", version=f"gpclust {__version__}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in COMMANDS:
        import_module(f"gpclust.cli.{name}").add_command(subparsers)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:  # The process is ours.
        # Searching what was imported for garbage, on the way in and out, takes a quarter of a job.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
    args = build_parser().parse_args(argv)
    if parent := os.environ.pop("GPCLUST_PARENT_PID", None):  # set by the workflow's rules
        from gpclust.study.running.parent_watch import end_with

        end_with(int(parent))
    try:
        return args.handler(args) or 0
    except (InputError, OSError) as error:
        print(f"gpclust: error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("gpclust: interrupted", file=sys.stderr)
        return 130
