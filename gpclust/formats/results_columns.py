"""The columns of a study's Parquet files. docs/results.md says what each one means."""

from collections.abc import Iterable

import pyarrow as pa

_TEXT, _WHOLE, _REAL, _FLAG = pa.string(), pa.int64(), pa.float64(), pa.bool_()
_LABELS = pa.list_(pa.int32())
_KEY = {"dataset": _TEXT, "method": _TEXT, "seed": _WHOLE}
_QUALITY = dict.fromkeys(("fitness", "connectedness", "sparsity", "separation"), _REAL)

RUNS = pa.schema(
    {
        "dataset": _TEXT,
        "data_source": _TEXT,
        "method": _TEXT,
        "seed": _WHOLE,
        "status": _TEXT,
        "n_clusters": _WHOLE,
        **_QUALITY,
        "objective_value": _REAL,
        "ari": _REAL,
        "f_measure": _REAL,
        "score_errors": _TEXT,
        "seconds": _REAL,
        "formulas": pa.list_(_TEXT),
        "features_used": pa.list_(_WHOLE),
        "n_nodes": _WHOLE,
        "n_nodes_simplified": _WHOLE,
        "n_evaluations": _WHOLE,
        "n_noise": _WHOLE,
        "deterministic": _FLAG,
        "given_k": _FLAG,
        "tuned_on_labels": _FLAG,
        "preparation": _TEXT,
        "base_method": _TEXT,
        "base_dataset": _TEXT,
        "replicate": _WHOLE,
        "parameters": _TEXT,
        "grid_point": _TEXT,
        "method_definition": _TEXT,
        "details": _TEXT,
        "run_key": _TEXT,
        "data_digest": _TEXT,
        "code_digest": _TEXT,
        "version": _TEXT,
        "libraries": _TEXT,
        "machine": _TEXT,
        "platform": _TEXT,
        "parallelism": _TEXT,
        "finished": pa.timestamp("ms", "UTC"),
    }
)

GENERATIONS = pa.schema(
    {
        **_KEY,
        "generation": _WHOLE,
        "evaluations": _WHOLE,
        "best_fitness": _REAL,
        "mean_fitness": _REAL,
        "n_clusters": _WHOLE,
        "n_nodes": _WHOLE,
        "seconds": _REAL,
    }
)

LABELS = pa.schema({**_KEY, "labels": _LABELS})

FRONTS = pa.schema(
    {
        **_KEY,
        "row": _WHOLE,
        "selected": _FLAG,
        "objective_value": _REAL,
        "n_nodes": _WHOLE,
        "n_clusters": _WHOLE,
        "formulas": pa.list_(_TEXT),
    }
)

EXPERIMENTS = pa.schema(
    {
        "experiment": _TEXT,
        **_KEY,
        "is_reference": _FLAG,
        "tables": pa.list_(_TEXT),
        "figures": pa.list_(_TEXT),
        "scores": pa.list_(_TEXT),
        "score_directions": pa.list_(_WHOLE),
        "rank_by": _TEXT,
        "own_scores": _TEXT,
    }
)

DATASETS = pa.schema(
    {
        "dataset": _TEXT,
        "data_source": _TEXT,
        "base_dataset": _TEXT,
        "replicate": _WHOLE,
        "n_rows": _WHOLE,
        "n_features": _WHOLE,
        "n_clusters": _WHOLE,
        "n_noise": _WHOLE,
        **_QUALITY,
        "labels": _LABELS,
        "n_labellings": _WHOLE,
        "feature_names": pa.list_(_TEXT),
        "dropped_rows": pa.list_(_WHOLE),
        "definition": _TEXT,
        "data_digest": _TEXT,
        "labels_digest": _TEXT,
        "path": _TEXT,
    }
)

SCHEMAS = {
    "runs": RUNS,
    "generations": GENERATIONS,
    "labels": LABELS,
    "fronts": FRONTS,
    "experiments": EXPERIMENTS,
    "datasets": DATASETS,
}


def with_numbers(schema: pa.Schema, names: Iterable[str]) -> pa.Schema:
    """With a column for each of these that it lacks. A run's come after its usual scores."""
    added = [(name, _REAL) for name in dict.fromkeys(names) if name not in schema.names]
    fields = list(schema)
    place = RUNS.get_field_index("score_errors") if schema == RUNS else len(fields)
    return pa.schema([*fields[:place], *added, *fields[place:]])
