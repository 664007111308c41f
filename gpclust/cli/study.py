"""`gpclust study`: the steps that the workflow's rules call, and five for the user."""

import argparse
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from gpclust.runtime.errors import InputError
from gpclust.study.opening import open_study
from gpclust.study.storage.layout import Layout
from gpclust.study.wording import some_lines

if TYPE_CHECKING:
    from gpclust.study.config.study import Study

_Step = Callable[["Study", Layout, argparse.Namespace], None]
_FOLDER = "the study's folder, such as results/quick"
_MOST_LINES = 50
_DIFFERS, _INCOMPLETE = 1, 3  # exit codes


def add_command(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "study",
        help="archive, verify, merge, score or forget a study's runs; also Snakemake's steps",
        description="Run a study with `snakemake --cores N`. The first five of these are for you.",
    )
    steps = parser.add_subparsers(title="steps", metavar="STEP", required=True)

    def add_step(name: str, step: _Step, summary: str) -> argparse.ArgumentParser:
        parser = _add(steps, name, lambda a: step(*_open(a.results, a.config), a), summary)
        parser.add_argument("results", type=Path, help=_FOLDER)
        # The workflow's config replaces the one that the folder was last run with.
        parser.add_argument("--config", type=Path, help=argparse.SUPPRESS)
        return parser

    _add_sharing(steps)
    merge = _add(steps, "merge", _merge, "add one folder's runs to another's, unless they conflict")
    merge.add_argument("source", type=Path, metavar="FROM", help="a results folder, only read")
    merge.add_argument("target", type=Path, metavar="INTO", help="another, or a new folder")
    merge.add_argument(
        "--compact", action="store_true", help="to commit: no store, data, paths or spare labels"
    )

    score = _add(steps, "score", _score, "give finished results new scores, from their labels")
    score.add_argument("results", type=Path, help=_FOLDER)
    score.add_argument("scores", nargs="*", metavar="SCORE", help="such as nmi or mine.purity")
    score.add_argument(
        "--lower", action="append", default=[], metavar="SCORE", help="yours, if lower is better"
    )
    score.add_argument("--rank-by", metavar="SCORE", help="the one for tests, ranks and figures")

    forget = add_step("forget", _forget, "delete stored runs, so that Snakemake does them again")
    for name, kind in (("dataset", str), ("method", str), ("seed", int)):
        forget.add_argument(
            f"--{name}", type=kind, action="append", default=[], help="may be repeated"
        )
    forget.add_argument("--all", action="store_true", help="every run of the study")

    dataset = add_step("dataset", _dataset, "generate or read datasets")
    dataset.add_argument("dataset", nargs="+")
    dataset.add_argument("--keep-going", action="store_true", help="a bad file fails only its runs")

    tables = add_step("neighbors", _neighbors, "build datasets' neighbour tables")
    tables.add_argument("dataset", nargs="+")
    tables.add_argument("--threads", type=int, default=1)

    run = add_step("run", _run, "do a batch of runs on Dask workers")
    run.add_argument("dataset", nargs="+")
    run.add_argument("batch", type=int)
    run.add_argument("--workers", type=int, default=1, help="how many to start on this machine")
    run.add_argument("--cluster", help="a scheduler's address or file, to use its workers instead")
    run.add_argument("--fail-for-memory", action="store_true", help="fail if a run lacks memory")

    collect = add_step("collect", _collect, "gather the runs into Parquet files")
    collect.add_argument("--experiment", help="only this one's, in a folder of its own")
    collect.add_argument("--check", action="store_true", help="only fail if a run is missing")


def _add(
    steps: argparse._SubParsersAction,
    name: str,
    handler: Callable[[argparse.Namespace], int | None],
    summary: str,
) -> argparse.ArgumentParser:
    parser = steps.add_parser(name, help=summary, description=summary)
    parser.set_defaults(handler=handler)
    return parser


def _add_sharing(steps: argparse._SubParsersAction) -> None:
    archive = _add(steps, "archive", _archive, "put a study into one file that others can verify")
    archive.add_argument("results", type=Path, metavar="FOLDER", help=_FOLDER)
    archive.add_argument("--out", type=Path, required=True, metavar="ARCHIVE", help="a zip file")
    archive.add_argument("--with-data", action="store_true", help="include the datasets' rows")
    archive.add_argument("--overwrite", action="store_true", help="replace ARCHIVE if it exists")

    verify = _add(steps, "verify", _verify, "check a study's scores, tables and a sample of runs")
    verify.epilog = (
        f"The exit code is 0 if all agrees, {_DIFFERS} if something differs, and {_INCOMPLETE} if "
        "nothing differs but something could not be checked."
    )
    verify.add_argument("results", type=Path, metavar="FOLDER_OR_ARCHIVE")
    verify.add_argument("--sample", type=int, default=5, metavar="N", help="runs to fit again (5)")
    verify.add_argument("--seed", type=int, default=0, help="draws the sample (0)")
    verify.add_argument("--sample-only", action="store_true", help="leave the other runs' scores")
    for name in ("dataset", "method"):
        verify.add_argument(
            f"--{name}", action="append", default=[], help="only its runs; may be repeated"
        )
    verify.add_argument(
        "--run-code", action="store_true", help="run the code that the study names, if you trust it"
    )
    for parser in (archive, verify):
        parser.add_argument(
            "--data-folder",
            type=Path,
            action="append",
            default=[],
            metavar="FOLDER",
            help="where the data files are now",
        )


def _archive(args: argparse.Namespace) -> None:
    from gpclust.study.results.archiving import archive
    from gpclust.study.results.finding_data import DataFinder

    if args.out.exists() and not args.overwrite:
        raise InputError(f"{args.out} exists; add --overwrite to replace it")
    print(*archive(DataFinder(args.results, args.data_folder), args.out, args.with_data), sep="\n")


def _verify(args: argparse.Namespace) -> int:
    from gpclust.study.results.finding_data import DataFinder
    from gpclust.study.results.verifying import Scope, verify

    if args.sample < (1 if args.sample_only else 0):
        raise InputError("--sample cannot be negative, nor 0 with --sample-only")
    for path in (args.results, *args.data_folder):
        if not path.exists():
            raise InputError(f"there is no {path}")
    scope = Scope(args.sample, args.seed, args.sample_only, args.dataset, args.method)
    found = verify(DataFinder(args.results, args.data_folder, args.run_code), scope)
    for heading, lines in (
        ("Checked", found.checked),
        ("Could not check", list(found.unchecked)),
        ("Differs", list(dict.fromkeys(found.differences))),
    ):
        if lines:
            print(f"{heading}:", *some_lines(lines, _MOST_LINES), sep="\n")
    if found.differences:
        print("Failed: the results are not what their labels, data and code give.")
        return _DIFFERS
    if found.unchecked:
        print("Incomplete: nothing that was checked differs, but not all could be checked.")
        return _INCOMPLETE
    is_part = args.sample_only or args.dataset or args.method or not args.sample
    verdict = "The part that was asked for agrees." if is_part else "Verified."
    print(f"{verdict} Times, figures and the report are never checked.")
    return 0


def _open(results: Path, config: Path | None) -> tuple["Study", Layout]:
    from gpclust.formats.stored_runs import write_text

    study, layout = open_study(results, config)
    if config:
        write_text(layout.config, config.read_text(encoding="utf-8"))
    return study, layout


def _known(study: "Study", datasets: list[str]) -> list[str]:
    from gpclust.study.config.schema import require_known

    require_known("dataset", datasets, study.datasets)
    return datasets


def _merge(args: argparse.Namespace) -> None:
    from gpclust.study.results.merging import merge

    print(*merge(args.source, args.target, args.compact), sep="\n")
    if (args.target / "runs.parquet").is_file():
        _say_how_to_analyze(args.target)


def _score(args: argparse.Namespace) -> None:
    from gpclust.study.results.rescoring import add_scores

    if not (args.scores or args.lower or args.rank_by):
        raise InputError("name a score, such as nmi, or give --rank-by")
    entries = [name for name in args.scores if name not in args.lower]
    entries += [{"score": name, "direction": "lower"} for name in args.lower]
    if names := add_scores(args.results, entries, args.rank_by):
        print(f"Scored {', '.join(names)} in {args.results / 'runs.parquet'}")
    _say_how_to_analyze(args.results)


def _say_how_to_analyze(results: Path) -> None:
    print(f"To bring the tables up to date: gpclust analyze {shlex.quote(str(results))}")


def _forget(study: "Study", layout: Layout, args: argparse.Namespace) -> None:
    from gpclust.study.results.forgetting import forget

    if args.all == bool(args.dataset or args.method or args.seed):
        raise InputError("choose runs with --dataset, --method and --seed, or else give --all")
    count = forget(study, layout, args.dataset, args.method, args.seed)
    print(f"Runs deleted: {count:,}. The next call of snakemake does them again.")


def _dataset(study: "Study", layout: Layout, args: argparse.Namespace) -> None:
    from gpclust.study.running.preparing import prepare_datasets

    datasets = [study.datasets[name] for name in _known(study, args.dataset)]
    prepare_datasets(datasets, layout, args.keep_going)


def _neighbors(study: "Study", layout: Layout, args: argparse.Namespace) -> None:
    from gpclust.study.running.preparing import prepare_neighbors

    for name in _known(study, args.dataset):
        prepare_neighbors(name, layout, args.threads)


def _run(study: "Study", layout: Layout, args: argparse.Namespace) -> None:
    from gpclust.study.running.job import Job, Placement

    if args.workers < 1:
        raise InputError("--workers must be at least 1")
    job = Job(study, layout, _known(study, args.dataset), args.batch)
    job.run(Placement(args.workers, args.cluster, args.fail_for_memory))


def _collect(study: "Study", layout: Layout, args: argparse.Namespace) -> None:
    from gpclust.study.config.schema import require_known
    from gpclust.study.running.collect import check, collect

    if args.experiment:
        require_known("experiment", [args.experiment], study.experiments)
    (check if args.check else collect)(study, layout, args.experiment)
