"""Giving finished results new scores from their stored labels, whatever code made them."""

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpclust.analysis.outputs import NOT_COMPUTED
from gpclust.formats.results import (
    ResultTables,
    Row,
    keys_of,
    read_results,
    replace_results,
    with_column,
)
from gpclust.metrics.named_scores import EXTERNAL
from gpclust.runtime.file_sets import claim
from gpclust.study.config.scores import (
    ALWAYS_MEASURED,
    Score,
    chosen_score,
    is_recorded,
    named_scores,
    own_definitions,
)
from gpclust.study.opening import find_own_modules
from gpclust.study.results.finding_data import DataFinder, NoData, labels_suffice, without_features
from gpclust.study.running.result_rows import gaps_in
from gpclust.study.running.scoring import named_score


def add_scores(folder: Path, entries: Sequence[object], rank_by: str | None = None) -> list[str]:
    """`entries` are as in a config's `scores`. Only those columns change. Returns their names."""
    find_own_modules(folder)
    with claim(folder / "runs.parquet") as files:
        tables = read_results(folder)
        scores = named_scores(entries)
        if rank_by and rank_by not in directions_in(tables["experiments"]):
            scores.append(chosen_score(rank_by, scores))
            rank_by = scores[-1].name
        scores = [score for score in dict.fromkeys(scores) if score.name not in ALWAYS_MEASURED]
        to_compute = [score for score in scores if not is_recorded(score.name)]
        runs = with_values(tables["runs"], dict(_values(folder, tables, to_compute)))
        experiments = _listing_scores(tables["experiments"], scores)
        if rank_by:
            experiments = with_column(experiments, "rank_by", pa.repeat(rank_by, len(experiments)))
        replace_results(files, {"runs": runs, "experiments": experiments})
    for line in gaps_in(runs):
        print(line, file=sys.stderr)
    return [score.name for score in to_compute]


def directions_in(experiments: pa.Table) -> dict[str, int]:
    pairs = keys_of(experiments, ("scores", "score_directions"))
    return {name: way for names, ways in pairs for name, way in _paired(names, ways)}


def computed_scores(experiments: pa.Table) -> list[str]:
    """Those that were worked out from the labels because an experiment asked for them."""
    return [name for name in directions_in(experiments) if not is_recorded(name)]


def definitions_in(experiments: pa.Table) -> dict[str, Row]:
    """A config's entry for each of the user's own scores."""
    texts = experiments["own_scores"].unique().to_pylist()
    return {name: entry for text in texts for name, entry in json.loads(text).items()}


def _listing_scores(experiments: pa.Table, scores: list[Score]) -> pa.Table:
    """Each experiment with these scores after its own."""
    directions = {score.name: score.direction for score in scores}
    pairs = keys_of(experiments, ("scores", "score_directions"))
    own = [dict(_paired(names, ways)) | directions for names, ways in pairs]
    for column, part in (("scores", dict.keys), ("score_directions", dict.values)):
        values = pa.array([list(part(each)) for each in own], experiments[column].type)
        experiments = with_column(experiments, column, values)
    definitions = json.dumps(definitions_in(experiments) | own_definitions(scores))
    return with_column(experiments, "own_scores", pa.repeat(definitions, len(experiments)))


def with_values(runs: pa.Table, found: dict[tuple[tuple, str], Row]) -> pa.Table:
    """`found` has a `value` or an `error` for some pairs of a run's key and a score's name."""
    keys = keys_of(runs)
    errors = [json.loads(text or "{}") for text in runs["score_errors"].to_pylist()]
    for name in dict.fromkeys(name for _, name in found):
        values = runs[name].to_pylist() if name in runs.column_names else [None] * len(runs)
        for row, key in enumerate(keys):
            own = found.get((key, name))
            # A value that is there outranks the news that it cannot be worked out here.
            if own and not (own.get("lacks_data") and values[row] is not None):
                values[row] = own.get("value")
                errors[row].pop(name, None)
                errors[row] |= {name: own["error"]} if "error" in own else {}
        runs = with_column(runs, name, pa.array(values, pa.float64()))
    return with_column(runs, "score_errors", pa.array(map(json.dumps, errors), pa.string()))


def _paired(names: list[str] | None, ways: list[int] | None) -> Iterable[tuple[str, int]]:
    return zip(names or (), ways or (), strict=True)


def _values(
    folder: Path, tables: ResultTables, scores: list[Score]
) -> Iterator[tuple[tuple[tuple, str], Row]]:
    traced: set[str] = set()
    stored = dict(zip(keys_of(tables["labels"]), tables["labels"]["labels"], strict=True))
    for about in tables["datasets"].to_pylist() if scores else ():
        try:
            inputs, lack = DataFinder(folder).inputs(about), None
        except NoData as error:
            inputs, lack = without_features(about), str(error)
        is_its = (pc.field("dataset") == about["dataset"]) & (pc.field("status") == "finished")
        runs = tables["runs"].filter(is_its)
        for key, details in zip(keys_of(runs), runs["details"].to_pylist(), strict=True):
            labels = np.array(stored[key].as_py()) if key in stored else None
            for score in scores:
                if labels is None:
                    found = _not_computed("labels.parquet does not have the run's labels")
                elif lack and not (score.name in EXTERNAL and labels_suffice(about, labels)):
                    found = _not_computed(lack)
                else:
                    found = dict(named_score(inputs.for_scoring(details or "{}"), labels, score))
                if "trace" in found and score.name not in traced:
                    traced.add(score.name)
                    print(found["trace"], file=sys.stderr)
                yield (key, score.name), found


def _not_computed(why: str) -> Row:
    return {"error": NOT_COMPUTED + why, "lacks_data": True}
