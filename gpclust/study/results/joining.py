"""The Parquet tables of two results folders that do not conflict, as one set."""

import json

import pyarrow as pa

from gpclust.analysis.outputs import NOT_COMPUTED
from gpclust.formats.results import (
    RUN_KEY,
    STATUSES,
    TABLES_BY_RUN,
    ResultTables,
    Row,
    keys_of,
    stacked,
)
from gpclust.formats.results_columns import GENERATIONS
from gpclust.study.results.rescoring import (
    computed_scores,
    definitions_in,
    directions_in,
    with_values,
)

NOT_SCORED = f"{NOT_COMPUTED}the run's folder lacked this score; `gpclust study score` adds it"


def joined_tables(ours: ResultTables, theirs: ResultTables) -> ResultTables:
    ranks = {tuple(key): STATUSES.index(status) for *key, status in _statuses(ours)}
    taken = {
        tuple(key)
        for *key, status in _statuses(theirs)
        if STATUSES.index(status) > ranks.get(tuple(key), -1)
    }
    newly_tracked = _tracked_runs(theirs["generations"]) - _tracked_runs(ours["generations"])
    joined = {}
    for name in TABLES_BY_RUN:
        replaced = taken | newly_tracked if name == "generations" else taken
        kept = _where(ours[name], [key not in replaced for key in keys_of(ours[name])])
        # Compact results may have a run without its labels.
        known = set(keys_of(kept))
        added = _where(theirs[name], [key not in known for key in keys_of(theirs[name])])
        joined[name] = stacked([kept, added])
    joined["datasets"] = _union(ours["datasets"], theirs["datasets"], ("dataset",))
    members = _union(ours["experiments"], theirs["experiments"], ("experiment", *RUN_KEY))
    joined["experiments"] = _agreed(members, theirs["experiments"])
    joined["runs"] = _with_all_scores(joined, theirs["runs"], ours["runs"])

    # Datasets and methods stay in the order in which the configs first name them.
    keys = [*keys_of(ours["runs"]), *keys_of(theirs["runs"])]
    datasets, methods = (
        {n: i for i, n in enumerate(dict.fromkeys(k[j] for k in keys))} for j in (0, 1)
    )
    for name in TABLES_BY_RUN:
        places = [(datasets[d], methods[m], seed) for d, m, seed in keys_of(joined[name])]
        order = sorted(range(len(places)), key=places.__getitem__)
        joined[name] = joined[name].take(pa.array(order, pa.int64()))
    return joined


def _statuses(tables: ResultTables) -> list[tuple]:
    return keys_of(tables["runs"], (*RUN_KEY, "status"))


def _tracked_runs(history: pa.Table) -> set[tuple]:
    scores = (name for name in history.column_names if name not in GENERATIONS.names)
    return {key for name in scores for key in keys_of(history.filter(history[name].is_valid()))}


def _where(table: pa.Table, mask: list[bool]) -> pa.Table:
    return table.filter(pa.array(mask, pa.bool_()))


def _union(ours: pa.Table, theirs: pa.Table, key: tuple[str, ...]) -> pa.Table:
    known = set(keys_of(ours, key))
    return stacked([ours, _where(theirs, [own not in known for own in keys_of(theirs, key)])])


def _agreed(members: pa.Table, theirs: pa.Table) -> pa.Table:
    """An experiment of both has all that either asks for, and the target's reference and rank."""
    rows = members.to_pylist()
    settings: dict[str, Row] = {}
    references: dict[str, str] = {}
    for row in [*rows, *theirs.to_pylist()]:
        own = settings.setdefault(row["experiment"], {"rank_by": None, "scores": None})
        own["rank_by"] = own["rank_by"] or row["rank_by"]
        for column in ("tables", "figures", "scores"):
            if row[column] is not None:
                own[column] = list(dict.fromkeys([*(own.get(column) or ()), *row[column]]))
        if row["is_reference"]:
            references.setdefault(row["experiment"], row["method"])
    directions = directions_in(theirs) | directions_in(members)
    definitions = json.dumps(definitions_in(theirs) | definitions_in(members))
    for row in rows:
        row |= settings[row["experiment"]]
        row["own_scores"] = definitions
        row["score_directions"] = row["scores"] and [directions[name] for name in row["scores"]]
        row["is_reference"] = row["method"] == references.get(row["experiment"])
    return pa.Table.from_pylist(rows, members.schema)


def _with_all_scores(joined: ResultTables, *sides: pa.Table) -> pa.Table:
    """A finished run has each score from whichever folder has it, or else a marked gap."""
    found: dict[tuple[tuple, str], Row] = {}
    for name in computed_scores(joined["experiments"]):
        for runs in sides:
            has_it = name in runs.column_names
            values = runs[name].to_pylist() if has_it else [None] * len(runs)
            for (*key, status, errors), value in zip(
                keys_of(runs, (*RUN_KEY, "status", "score_errors")), values, strict=True
            ):
                place, reason = (tuple(key), name), json.loads(errors or "{}").get(name)
                if value is not None:
                    found[place] = {"value": value}
                elif status == "finished" and found.get(place, {}).get("value") is None:
                    earlier = found.get(place, {}).get("error", NOT_SCORED)
                    found[place] = {"error": reason or earlier}
    return with_values(joined["runs"], found)
