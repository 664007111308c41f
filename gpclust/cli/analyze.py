"""`gpclust analyze`: a study's tables, figures and report, from its Parquet files alone."""

import argparse
from pathlib import Path

from gpclust.analysis.outputs import experiment_files, study_files


def add_command(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "analyze",
        help="write a study's tables, figures and report",
        description="Write a finished study's tables, figures and report, from its Parquet files.",
    )
    parser.add_argument("results", type=Path, metavar="FOLDER", help="such as results/quick")
    part = parser.add_mutually_exclusive_group()
    part.add_argument("--experiment", metavar="NAME", help="only this one's tables and figures")
    part.add_argument(
        "--report-only", action="store_true", help="keep the experiments' tables and figures"
    )
    parser.set_defaults(handler=_analyze)


def _analyze(args: argparse.Namespace) -> None:
    from gpclust.analysis.results import read_results

    results = read_results(args.results)
    names = list(results.experiments) if args.experiment is None else [args.experiment]
    experiments = [] if args.report_only else list(map(results.experiment, names))

    from gpclust.analysis.writing import write_experiment, write_report

    for experiment in experiments:
        write_experiment(experiment)
        datasets = list(experiment.datasets.index)
        _announce(args.results, experiment_files(experiment.name, experiment.outputs, datasets))
    if args.experiment is None:
        write_report(results)
        _announce(args.results, study_files())


def _announce(folder: Path, paths: list[str]) -> None:
    print(*(folder / path for path in paths), sep="\n")
