"""`gpclust rules`: short rules for a fit's clusters, or for a column of labels."""

import argparse
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from gpclust.cli.fit import check_jobs, whole_number
from gpclust.cli.outputs import FIT_FILES, RULES, tell, text_output
from gpclust.cli.reading import add_reading_flags
from gpclust.runtime.errors import InputError

if TYPE_CHECKING:
    from gpclust.methods.rules.estimator import ClusterRules

_FORMATS = ("text", "python", "sql", "spreadsheet", "json")
_DIALECTS = ("sqlite", "duckdb", "postgres", "mysql", "sqlserver", "bigquery", "snowflake")
_ENDINGS = {".py": "python", ".sql": "sql", ".json": "json"}
_MOST_LEAVES, _LARGEST_SEED = 256, 2**32 - 1


def add_command(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "rules",
        help="say what each cluster is, in short rules",
        usage="gpclust rules FIT_FOLDER [options]\n"
        "       gpclust rules DATA --label-column COLUMN [options]",
        description="Write short rules that give rows their cluster or label, as sentences, a "
        "Python function, an SQL expression, a spreadsheet formula, or a file for gpclust predict.",
    )
    add = parser.add_argument
    add("source", type=Path, metavar="SOURCE", help="a fit's folder, saved rules, or a data file")
    add(
        "--format",
        choices=_FORMATS,
        help=f"default: by the ending of FILE, {', '.join(_ENDINGS)}, or else text",
    )
    add("--dialect", choices=_DIALECTS, help="the database (default: both SQLite and DuckDB)")
    add(
        "--fold-names",
        action="store_true",
        help="the database's table was created without quotes around its column names",
    )
    add(
        "--tests",
        choices=("plain", "sums"),
        help="conditions on one column, or also on sums of columns (default: as saved, or plain)",
    )
    add(
        "--max-leaves",
        type=whole_number(1, _MOST_LEAVES),
        metavar="N",
        help="the most rules (default: the fewest that do about as well as any)",
    )
    add(
        "--columns-of",
        type=Path,
        metavar="DATA",
        help="point a spreadsheet formula at the columns of this file",
    )
    add("--out", type=Path, metavar="FILE", help="default: standard output")
    add("--overwrite", action="store_true", help="replace FILE if it exists")
    add("--seed", type=whole_number(0, _LARGEST_SEED), metavar="N", help="default: the fit's, or 0")
    add("--jobs", type=int, default=-1, metavar="N", help="threads (default: -1, every core)")
    add("--quiet", action="store_true", help="print only the rules, and errors")
    add_reading_flags(parser)
    parser.set_defaults(handler=_rules)


def _rules(args: argparse.Namespace) -> None:
    check_jobs(args.jobs)
    usual = "sql" if args.dialect else "text"
    form = args.format or _ENDINGS.get(args.out.suffix.lower() if args.out else "", usual)
    if (args.dialect or args.fold_names) and form != "sql":
        raise InputError("--dialect and --fold-names apply only to --format sql")
    if args.columns_of and form != "spreadsheet":
        raise InputError("--columns-of applies only to --format spreadsheet")
    say: Callable[[str], None] = (lambda _: None) if args.quiet else tell
    in_fit = [args.source / name for name in FIT_FILES if (args.source / name).exists()]
    inputs = [*(in_fit or [args.source]), args.labels_path, args.columns_of]
    with text_output(args.out, inputs, args.overwrite) as write:
        from gpclust.cli.rules_sources import rules_from

        rules = rules_from(args, say)
        write(_export(rules, form, args, say))
    if form != "text" or args.out:
        say(rules.summary())
    if len(front := rules.front_.drop(rules.selected_)):
        sizes = (f"{row.n_leaves}: {row.agreement:.1%}" for row in front.itertuples())
        say(f"With another --max-leaves: {', '.join(sizes)}.")


def _export(
    rules: "ClusterRules", form: str, args: argparse.Namespace, say: Callable[[str], None]
) -> str:
    if form == "spreadsheet":
        return _formula(rules, args, say) + "\n"
    if form == "json":
        with TemporaryDirectory() as folder:
            rules.save(path := Path(folder, RULES))
            return path.read_text("utf-8")
    if form == "sql":
        return rules.to_sql(args.dialect, fold_names=args.fold_names) + "\n"
    return rules.to_python() if form == "python" else rules.to_text()


def _formula(rules: "ClusterRules", args: argparse.Namespace, say: Callable[[str], None]) -> str:
    from gpclust.cli.rules_sources import sheet_places
    from gpclust.methods.rules.exports.spreadsheet import column_letters, to_spreadsheet
    from gpclust.tables.wording import quoted

    model, names = rules.model_, rules.schema_.names
    places, row, is_known = sheet_places(rules, args)
    formula = to_spreadsheet(model, places, row)
    read = (f"{quoted(names[j])} in {column_letters(places[j])}" for j in model.columns)
    say(f"Put the formula in row {row} and fill it down. It reads {', '.join(read) or 'nothing'}.")
    if not is_known:
        say("If your sheet has them elsewhere, give --columns-of DATA.")
    return formula
