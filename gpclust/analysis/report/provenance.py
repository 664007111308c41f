"""Where a study's results came from."""

import json
from collections.abc import Iterable

from gpclust import __version__
from gpclust.analysis.notes import method_column
from gpclust.analysis.results import Results
from gpclust.analysis.sections import Section, TextColumn
from gpclust.tables.wording import some_of

_MOST_LISTED = 8


def provenance(results: Results) -> list[Section]:
    return [_environment(results), _methods(results), _data(results)]


def _environment(results: Results) -> Section:
    runs = results.runs
    libraries = [json.loads(text) for text in runs["libraries"].dropna().unique()] or [{}]
    times = runs["finished"].dropna().sort_values()
    ends = [f"{time:%Y-%m-%d %H:%M} UTC" for time in (*times.head(1), *times.tail(1))]
    facts = {
        "Runs finished": " to ".join(dict.fromkeys(ends)),
        "gpclust, for the runs": _distinct(runs["version"]),
        "gpclust, for this page": __version__,
        **{name: _distinct(each.get(name, "") for each in libraries) for name in libraries[0]},
        "Machines": _distinct(runs["machine"]),
        "Platforms": _distinct(runs["platform"]),
        "Parallelism": _distinct(runs["parallelism"]),
    }
    columns = [TextColumn("What", facts), TextColumn("Value", facts.values())]
    return Section("Software and machines", columns)


def _methods(results: Results) -> Section:
    """A line for each method and setting, since a config can set parameters by dataset."""
    # A run that has not finished may lack its digest, and would add a line that says nothing new.
    runs = results.runs
    has_digest = runs["code_digest"].notna()
    runs = runs[has_digest | ~has_digest.groupby(runs["method"]).transform("any")]
    settings = [_settings(*run) for run in zip(runs["parameters"], runs["given_k"], strict=True)]
    lines = runs.assign(settings=settings).drop_duplicates(["method", "code_digest", "settings"])
    columns = [
        method_column(lines),
        TextColumn("First used on", lines["dataset"]),
        TextColumn("Code digest", lines["code_digest"].fillna("")),
        TextColumn("Parameters", lines["settings"]),
    ]
    return Section("Methods", columns)


def _settings(parameters: str, given_k: bool) -> str:
    varying = {"random_state", "n_clusters"} if given_k else {"random_state"}
    return ", ".join(f"{k}={v}" for k, v in json.loads(parameters).items() if k not in varying)


def _data(results: Results) -> Section:
    columns = [
        TextColumn("Dataset", results.datasets.index),
        TextColumn("Digest of the values", results.datasets["data_digest"]),
        TextColumn("Definition", results.datasets["definition"]),
    ]
    return Section("Data", columns)


def _distinct(values: Iterable[str]) -> str:
    names = list(dict.fromkeys(value for value in values if isinstance(value, str)))
    return some_of(names, _MOST_LISTED)
