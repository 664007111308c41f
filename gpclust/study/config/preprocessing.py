"""What the study does to the rows before a method has them: a scaling, and then any steps.

Both are among a method's parameters, so grids, `on_datasets` and the store's keys cover them.
"""

import inspect
import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from gpclust.models.method import Method
from gpclust.runtime.errors import InputError, one_line
from gpclust.study.config.controls import evolved_twin
from gpclust.study.config.imports import imported, require_parameters, with_plugins
from gpclust.study.config.schema import as_list

DATASET_SCALE = "dataset_scale"
# Unless the estimator has a parameter of that name.
APPLIED_BY_THE_STUDY = frozenset({"before", "scale", "examples"})
SCALE_WORDS: dict[bool | str, str] = {
    **{True: "min-max", False: "raw"},
    **{"minmax": "min-max", "standard": "standard", "robust": "robust"},
}
# scikit-learn's steps whose seed only steers a solver or a subsample.
_NOT_RANDOM = ("PCA", "KernelPCA", "TruncatedSVD", "FactorAnalysis", "QuantileTransformer")


class Step(NamedTuple):
    import_path: str
    parameters: Mapping[str, Any]

    @property
    def name(self) -> str:
        return self.import_path.replace(":", ".").rpartition(".")[2]

    @property
    def takes_seed(self) -> bool:
        signature = inspect.signature(imported(self.import_path)).parameters
        return "random_state" in signature and "random_state" not in self.parameters

    @property
    def is_random(self) -> bool:
        is_steady = self.import_path.startswith("sklearn.") and self.name in _NOT_RANDOM
        return self.takes_seed and not is_steady

    def __str__(self) -> str:
        return with_settings(self.name, self.parameters)

    def build(self, seed: int) -> Any:
        cls = imported(self.import_path)
        signature = inspect.signature(cls).parameters
        # YAML has no tuples, and scikit-learn insists on one for the likes of feature_range.
        tuples = [name for name, own in signature.items() if isinstance(own.default, tuple)]
        parameters = {
            name: tuple(value) if isinstance(value, list) and name in tuples else value
            for name, value in self.parameters.items()
        }
        return cls(**parameters, **({"random_state": seed} if self.takes_seed else {}))


def with_settings(name: str, settings: Mapping[str, object]) -> str:
    """As in PCA(n_components=2), or the name alone if there are none."""
    texts = (f"{k}={v if isinstance(v, str) else json.dumps(v)}" for k, v in settings.items())
    return f"{name}({', '.join(texts)})" if settings else name


def steps_of(method: Method) -> list[Step]:
    entries = method.parameters.get("before")
    if not entries or "before" in method.signature():  # A class with such a parameter keeps it.
        return []
    return [_step(entry) for entry in as_list(entries)]


def own_scale(method: Method) -> bool | str | None:
    """The method's `scale`, unless that word means something else to its class."""
    scale = method.parameters.get("scale")
    if scale is None or isinstance(scale, bool) or method.traits:
        return scale
    return None if "scale" in method.signature() else scale


def scale_of(method: Method) -> bool | str | None:
    """The method's choice, or else the dataset's. None leaves the default; steps start from raw."""
    if (scale := own_scale(method)) is not None:
        return scale
    return method.parameters.get(DATASET_SCALE, False if steps_of(method) else None)


def build_estimator(method: Method, seed: int, n_clusters: int | None) -> Any:
    ours = {DATASET_SCALE} | (APPLIED_BY_THE_STUDY - method.signature().keys())
    if evolved_twin(method):
        ours.add("max_evaluations")
    parameters = {name: value for name, value in method.parameters.items() if name not in ours}
    parameters = with_plugins(parameters, bool(method.traits))
    return replace(method, parameters=parameters).build(seed, n_clusters)


def check_scale(method: Method) -> None:
    scale = own_scale(method)
    choices = [*SCALE_WORDS, "auto"] if method.traits else list(SCALE_WORDS)
    if scale is not None and not (isinstance(scale, bool | str) and scale in choices):
        raise InputError("scale should be true or false, or minmax, standard or robust")


def check_examples(method: Method) -> None:
    if not (count := method.n_examples):
        return
    if type(count) is not int or count < 0:
        raise InputError("examples should be the number of rows to name, such as 20")
    if (
        not method.evolves
        or "examples" not in inspect.signature(method.estimator_class().fit).parameters
    ):
        raise InputError("this method takes no examples; gpgc-adaptive does")


def check_step(step: Step) -> None:
    cls = imported(step.import_path)
    offered = {*dir(cls)} if inspect.isclass(cls) else set()
    if not ("fit_transform" in offered or {"fit", "transform"} <= offered):
        raise InputError(f"{step.import_path} is not a step: it is no class that has transform")
    require_parameters(step.name, cls, step.parameters)
    try:
        step.build(0)
    except Exception as error:
        raise InputError(f"cannot make {step}: {one_line(error)}") from error


def _step(entry: object) -> Step:
    settings = dict(entry) if isinstance(entry, Mapping) else {"step": entry}
    path = settings.pop("step", None)
    if not isinstance(path, str) or "." not in path.replace(":", "."):
        raise InputError(
            f"{entry!r} is not a step: give an import path such as sklearn.decomposition.PCA, "
            "or {step: sklearn.decomposition.PCA, n_components: 2}"
        )
    return Step(path, settings)
