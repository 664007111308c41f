"""`gpclust analyze`: a study's tables and figures, from its Parquet files alone."""

import argparse
from pathlib import Path

from gpclust.analysis.outputs import experiment_files


def add_command(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "analyze",
        help="write a study's tables and figures",
        description="Write a finished study's tables and figures anew, from its Parquet files.",
    )
    parser.add_argument("results", type=Path, metavar="FOLDER", help="such as results/quick")
    parser.add_argument("--experiment", metavar="NAME", help="only this one (default: all)")
    parser.set_defaults(handler=_analyze)


def _analyze(args: argparse.Namespace) -> None:
    from gpclust.analysis.results import read_experiments

    experiments = read_experiments(args.results, args.experiment)

    from gpclust.analysis.writing import write_analysis

    for experiment in experiments:
        write_analysis(experiment, args.results)
        for path in experiment_files(experiment.name):
            print(args.results / path)
