"""The scores that a config asks for, beyond those that every run has."""

import inspect
import re
from collections.abc import Mapping
from typing import NamedTuple

from gpclust.runtime.digests import code_digest, text_digest
from gpclust.runtime.errors import InputError
from gpclust.study.config.fingerprints import plug_in_code
from gpclust.study.config.imports import imported
from gpclust.study.config.schema import as_list, unknown

# 1 if higher is better. `metrics.named_scores` has a function of each name.
BUILT_IN = {
    **{"nmi": 1, "ami": 1, "accuracy": 1},
    **{"silhouette": 1, "davies_bouldin": -1, "calinski_harabasz": 1},
}
ALWAYS_MEASURED = ("ari", "f_measure", "fitness")
_DIRECTIONS = {"higher": 1, "lower": -1}
# The other columns of runs.parquet, and those that the analysis sets beside them.
TAKEN_NAMES = frozenset(
    """dataset data_source method seed status n_clusters connectedness sparsity separation
    objective_value score_errors seconds formulas features_used n_nodes n_nodes_simplified n_noise
    deterministic given_k tuned_on_labels preparation base_method base_dataset replicate parameters
    grid_point method_definition details run_key data_digest code_digest version libraries machine
    platform parallelism finished experiment is_reference labels measure n_features_used
    noise_share""".split()  # noqa: SIM905
).union(BUILT_IN, ALWAYS_MEASURED)


class Score(NamedTuple):
    name: str
    direction: int
    import_path: str | None = None  # None if it is built in
    code: str | None = None  # of the user's function, as the process that planned the run saw it
    digest: str = ""  # changes with whatever could change a value of the user's function


def named_scores(entries: object) -> list[Score]:
    """The scores of a config's list. The user's own are imported, to check them."""
    scores: dict[str, Score] = {}
    for entry in as_list(entries):
        score = _score(entry if isinstance(entry, Mapping) else {"score": entry})
        if score and scores.setdefault(score.name, score) != score:
            raise InputError(f"two scores are named {score.name!r}; give one a `name`")
    return list(scores.values())


def ranked_by(name: str | None, scores: list[Score]) -> tuple[str | None, list[Score]]:
    """The column that `rank_by` means, and the scores with it among them."""
    if name is None:
        return None, scores
    for score in scores:
        if name in (score.name, score.import_path):
            return score.name, scores
    if (word := _as_built_in(name)) in ALWAYS_MEASURED:
        return word, scores
    if word not in BUILT_IN and "." not in name:
        choices = dict.fromkeys([*ALWAYS_MEASURED, *BUILT_IN, *(score.name for score in scores)])
        raise InputError(unknown("score", name, choices))
    (score,) = named_scores(name)
    return score.name, list(dict.fromkeys([*scores, score]))


def _score(entry: Mapping[str, str]) -> Score | None:
    """None for one that every run has anyway."""
    path = entry["score"]
    if re.search("[.:]", path):
        return _own_score(path, entry)
    if (name := _as_built_in(path)) not in (*BUILT_IN, *ALWAYS_MEASURED):
        advice = ", or give the import path of your own f(X, labels, classes)"
        raise InputError(unknown("score", path, [*BUILT_IN, *ALWAYS_MEASURED]) + advice)
    direction = BUILT_IN.get(name, 1)
    wanted = _DIRECTIONS.get(entry.get("direction", ""), direction)
    if (entry.get("name", name), wanted) != (name, direction):
        raise InputError(f"the name and direction of {name} are fixed")
    return Score(name, direction) if name in BUILT_IN else None


def _own_score(path: str, entry: Mapping[str, str]) -> Score:
    name = entry.get("name", re.split("[.:]", path)[-1])
    if not callable(function := imported(path)):
        raise InputError(f"{path} is not a function")
    try:
        inspect.signature(function).bind("X", "labels", "classes")
    except TypeError:
        raise InputError(f"{path} must take the three arguments X, labels and classes") from None
    except ValueError:  # Compiled code need not tell its signature.
        pass
    if name in TAKEN_NAMES or not name.isidentifier():
        example = f"{{score: {path}, name: my_score}}"
        raise InputError(f"{name!r} cannot name the column of {path}; write {example}")
    direction = _DIRECTIONS[entry.get("direction", "higher")]
    digest = text_digest(path, direction, code_digest(path))
    return Score(name, direction, path, plug_in_code(path), digest)


def _as_built_in(name: str) -> str:
    return re.sub("[- ]", "_", name.lower())
