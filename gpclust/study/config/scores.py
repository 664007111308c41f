"""The scores that a config asks for, beyond those that every run has."""

import json
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from gpclust.runtime.digests import code_digest, text_digest
from gpclust.runtime.errors import InputError
from gpclust.study.config.fingerprints import plug_in_code
from gpclust.study.config.imports import with_arguments
from gpclust.study.config.schema import as_list, unknown

# 1 if higher is better. `metrics.named_scores` has a function of each name.
BUILT_IN = {
    **{"nmi": 1, "ami": 1, "accuracy": 1},
    **{"silhouette": 1, "davies_bouldin": -1, "calinski_harabasz": 1},
}
ALWAYS_MEASURED = ("ari", "f_measure", "fitness")
# What every run's labels are scored by, and the other measures that a run leaves. With a direction
# of 0, the config must give one.
USUAL = {**dict.fromkeys(ALWAYS_MEASURED, 1), "connectedness": 1, "sparsity": -1, "separation": 1}
_RECORDED = {
    **USUAL,
    **dict.fromkeys(("n_nodes", "n_nodes_simplified", "n_features_used"), -1),
    **dict.fromkeys(("n_evaluations", "seconds", "noise_share"), -1),
    **dict.fromkeys(("n_clusters", "objective_value"), 0),
}
_DIRECTIONS = {"higher": 1, "lower": -1}
# The other columns of the results, and those that the analysis sets beside them.
TAKEN_NAMES = frozenset(
    """dataset data_source method seed status score_errors formulas features_used n_noise
    deterministic given_k tuned_on_labels preparation base_method base_dataset replicate parameters
    grid_point method_definition details run_key data_digest code_digest version libraries machine
    platform parallelism finished experiment is_reference labels measure generation evaluations
    best_fitness mean_fitness""".split()  # noqa: SIM905
).union(BUILT_IN, _RECORDED)


class Score(NamedTuple):
    name: str
    direction: int
    import_path: str | None = None  # None if it is built in
    code: str | None = None  # of the user's function, as the process that planned the run saw it
    digest: str = ""  # changes with whatever could change a value of the user's function
    arguments: str = "{}"  # JSON
    is_tracked: bool = False  # of each generation's best individual, and not of the run's labels

    @property
    def key(self) -> str:
        """Its name among a stored run's scores."""
        return f"{self.name} by generation" if self.is_tracked else self.name


def is_recorded(name: str) -> bool:
    """Whether a fit leaves this measure. A method's own results end in an underscore."""
    return name in _RECORDED or name.endswith("_")


def named_scores(entries: object) -> list[Score]:
    """The scores of a config's list. The user's own are imported, to check them."""
    scores: dict[str, Score] = {}
    for entry in as_list(entries):
        score = _score(entry if isinstance(entry, Mapping) else {"score": entry})
        if scores.setdefault(score.name, score) != score:
            raise InputError(f"two scores are named {score.name!r}; give one a `name`")
    return list(scores.values())


def chosen_score(entry: object, scores: list[Score]) -> Score:
    """The one that `rank_by` or `track` means: one of `scores`, or else a new one."""
    for score in scores:
        if entry in (score.name, score.import_path):
            return score
    return named_scores(entry)[0]


def own_definitions(scores: list[Score]) -> dict[str, dict[str, Any]]:
    """For each score of the user's own, an entry that makes it again."""
    words = {direction: word for word, direction in _DIRECTIONS.items()}
    return {
        score.name: {"score": score.import_path, "name": score.name}
        | {"direction": words[score.direction], **json.loads(score.arguments)}
        for score in scores
        if score.import_path
    }


def _score(entry: Mapping[str, Any]) -> Score:
    path = entry["score"]
    arguments = {k: v for k, v in entry.items() if k not in ("score", "name", "direction")}
    if re.search("[.:]", path):
        return _own_score(path, entry, arguments)
    known = BUILT_IN | _RECORDED
    name = path if path.endswith("_") else re.sub("[- ]", "_", path.lower())
    if name == "size":
        name = "n_nodes"
    if name not in known and not is_recorded(name):
        advice = (
            ", or give a method's own result such as n_iter_, or the import path of your own "
            "f(X, labels, classes)"
        )
        raise InputError(unknown("score", path, known) + advice)
    if arguments:
        raise InputError(f"{name} takes no arguments, so remove {', '.join(arguments)}")
    direction = _DIRECTIONS.get(entry.get("direction", ""), known.get(name, 1))
    if not direction:
        raise InputError(f"say which way is better, as in {{score: {name}, direction: lower}}")
    if entry.get("name", name) != name or known.get(name) == -direction:
        raise InputError(f"the name and direction of {name} are fixed")
    return Score(name, direction)


def _own_score(path: str, entry: Mapping[str, Any], arguments: Mapping[str, Any]) -> Score:
    from gpclust.runtime.callables import accepts

    name = entry.get("name", re.split("[.:]", path)[-1])
    if not accepts(with_arguments(path, arguments), 3):
        raise InputError(
            f"{path} must take the three arguments X, labels and classes, and any other needs a "
            f"default or a value, as in {{score: {path}, k: 5}}"
        )
    if name in TAKEN_NAMES or is_recorded(name) or not name.isidentifier():
        example = f"{{score: {path}, name: my_score}}"
        raise InputError(f"{name!r} cannot name the column of {path}; write {example}")
    direction = _DIRECTIONS[entry.get("direction", "higher")]
    digest = text_digest(path, direction, code_digest(path), arguments)
    return Score(name, direction, path, plug_in_code(path), digest, json.dumps(arguments))
