"""The methods that a config names: built in, redefined, imported, or spread over a grid."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from typing import Any

from gpclust.formats.earlier.stored_runs import EarlierMethod
from gpclust.methods.registry import METHODS
from gpclust.models.method import Method, Traits
from gpclust.runtime.digests import is_lost, text_digest
from gpclust.runtime.errors import InputError
from gpclust.study.config.controls import check_control
from gpclust.study.config.dataset import Dataset, known_datasets
from gpclust.study.config.fingerprints import method_code, named_paths
from gpclust.study.config.imports import imported, require_parameters, with_plugins
from gpclust.study.config.own_code import own_code
from gpclust.study.config.preprocessing import (
    APPLIED_BY_THE_STUDY,
    DATASET_SCALE,
    build_estimator,
    check_examples,
    check_scale,
    check_step,
    own_scale,
    steps_of,
    with_settings,
)
from gpclust.study.config.schema import at_key, config_error, unknown

MAX_GRID_POINTS = 10_000
_FLAGS = ("deterministic", "given_k", "tuned_on_labels")
_DEFINITION_KEYS = ("method", "parameters", "grid", "on_datasets", *_FLAGS)
_SET_BY_THE_STUDY = ("random_state", "client", "checkpoint", DATASET_SCALE)


@dataclass(frozen=True)
class Variant:
    """A method under its name in the results. `base` is its registry id or import path."""

    name: str
    base: str
    method: Method
    # Each parameter that the config sets, and the key that does.
    own_parameters: Mapping[str, str] = field(compare=False)
    grid_point: Mapping[str, Any] = field(default_factory=dict)
    on_datasets: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)

    def on(self, dataset: Dataset) -> "Variant":
        """With the parameters that the config gives for that dataset. A grid's values stay."""
        method = self._with(self.on_datasets.get(dataset.base, {}))
        if "scale" in dataset.definition and own_scale(method) is None:
            method = method.with_parameters({DATASET_SCALE: dataset.definition["scale"]})
        return self if method == self.method else replace(self, method=_planned(method))

    def tracked(self) -> "Variant":
        return replace(self, method=replace(self.method, is_tracked=self.method.evolves))

    def _with(self, parameters: Mapping[str, Any]) -> Method:
        return self.method.with_parameters({**parameters, **self.grid_point})

    @cached_property
    def code(self) -> str:
        return method_code(self.method.import_path, self.method.parameters)

    @cached_property
    def settings(self) -> tuple[Any, ...]:
        """All but the code that decides what a fit to given data finds."""
        method = self.method
        told = (method.k_parameter, method.tuned_on_labels, method.details)
        settings = (method.import_path, method.deciding(method.parameters), told)
        return (*settings, "tracked") if method.is_tracked else settings

    @cached_property
    def digest(self) -> str:
        """Equal for two variants that give the same fits, whatever their names."""
        return text_digest(*self.settings, self.code)

    @cached_property
    def earlier(self) -> EarlierMethod:
        paths = named_paths(self.method.import_path, self.method.parameters)
        return EarlierMethod(self.base, self.method, paths)

    def check_parameters(self) -> None:
        """Refuse parameters that the estimator lacks, and values that one of gpclust's would.

        This imports it, if the config sets any.
        """
        for name, key in self.own_parameters.items():
            if name in _SET_BY_THE_STUDY:
                raise config_error(key, f"{name} is set by the study; remove it")
            if name not in APPLIED_BY_THE_STUDY:
                with at_key(key):
                    cls = self.method.estimator_class()
                    require_parameters(self.base, cls, [name], hidden=_SET_BY_THE_STUDY)
        if self.method.traits and self.own_parameters:
            for settings in ({}, *self.on_datasets.values()):
                _check_values(self._with(settings), self.name)


def _check_values(method: Method, name: str) -> None:
    from gpclust.methods.plugins import check_plugins
    from gpclust.runtime.sklearn_internals import check_parameters

    try:
        estimator = build_estimator(method, seed=0, n_clusters=2)
    except Exception:  # A user's constructor that raises fails only its own runs.
        return
    try:
        check_parameters(estimator, for_command=True)
        check_plugins(estimator)
    except InputError as error:
        raise config_error("", f"method {name}: {error}") from error


def named_variants(
    name: str, config: Mapping[str, Any], key: str, grid: Mapping[str, list[Any]], grid_key: str
) -> list[Variant]:
    """The method called `name` at each point of its grid. The keys are for messages."""
    definitions = config.get("method_definitions") or {}
    if name not in definitions and name not in METHODS:
        advice = ", or add it to method_definitions"
        raise config_error(key, unknown("method", name, METHODS | definitions) + advice)
    definition, home = definitions.get(name, {}), f"method_definitions.{name}"
    parameters = _inline(definition) | definition.get("parameters", {})
    base = definition.get("method", name)
    with at_key(f"{home}.method"):
        method = METHODS.get(base) or imported_method(base, definition)
    method = method.with_parameters(parameters)

    own = dict.fromkeys([*parameters, *definition.get("grid", ())], home)
    own |= dict.fromkeys(grid, grid_key)
    grid = {**definition.get("grid", {}), **grid}
    for idle in grid.keys() - method.deciding(grid).keys():
        raise config_error(own[idle], f"{idle} cannot change a result, so it cannot be swept")
    on_datasets = definition.get("on_datasets", {})
    for dataset, settings in on_datasets.items():
        own |= dict.fromkeys(settings, f"{home}.on_datasets.{dataset}")
    if base not in METHODS and method.k_parameter:
        own[method.k_parameter] = f"{home}.given_k"
    variants = []
    for point in _points(grid, key):
        variant = Variant(with_settings(name, point), base, method, own, point, on_datasets)
        forms = [variant._with({}), *map(variant._with, on_datasets.values())]
        for form in forms:
            _check_own_code(form, own)
            with at_key(f"{own.get('max_evaluations')}.max_evaluations"):
                check_control(form)
        is_random = any(step.is_random for form in forms for step in steps_of(form))
        is_once = definition.get("deterministic", method.deterministic and not is_random)
        planned = _planned(replace(forms[0], deterministic=is_once))
        variants.append(replace(variant, method=planned))
    return variants


def _planned(method: Method) -> Method:
    return replace(method, code=own_code(method))


def _check_own_code(method: Method, keys: Mapping[str, str]) -> None:
    """Refuse a scaling, step or plug-in that no run could use. `keys` say where each is set."""
    for name in keys.keys() & method.parameters.keys():
        alone = replace(method, parameters={name: method.parameters[name]})
        with at_key(f"{keys[name]}.{name}"):
            check_scale(alone)
            check_examples(alone)
            for step in steps_of(alone):
                check_step(step)
            with_plugins(alone.parameters, bool(method.traits))


def check_method_definitions(config: Mapping[str, Any]) -> None:
    """Refuse what could never take effect, in selected methods or not. Nothing is imported."""
    for name, definition in (config.get("method_definitions") or {}).items():
        home = f"method_definitions.{name}"
        if (base := definition.get("method", name)) not in METHODS and "." not in base:
            advice = ", or give `method` an import path such as sklearn.cluster.Birch"
            raise config_error(f"{home}.method", unknown("method", base, METHODS) + advice)
        # Whether steps make a method random is the user's to say.
        fixed = _FLAGS[1:] if "before" in set_parameters(definition).values() else _FLAGS
        if base in METHODS and (flag := next((f for f in fixed if f in definition), None)):
            raise config_error(f"{home}.{flag}", f"this is fixed for the built-in method {base}")
        for dataset in definition.get("on_datasets", ()):
            if dataset not in (known := known_datasets(config)):
                raise config_error(f"{home}.on_datasets", unknown("dataset", dataset, known))
        for parameter, value in _inline(definition).items():
            if definition.get("parameters", {}).get(parameter, value) not in [value]:
                raise config_error(f"{home}.{parameter}", "`parameters` gives it another value")
        for key, parameter in set_parameters(definition).items():
            if parameter in definition.get("grid", ()) and not key.startswith("grid."):
                raise config_error(f"{home}.{key}", "the method's grid replaces it; remove one")


def set_parameters(definition: Mapping[str, Any]) -> dict[str, str]:
    """Each key within a method's definition that sets a parameter, and that parameter."""
    groups = {f"{key}.": definition.get(key, ()) for key in ("parameters", "grid")}
    groups |= {f"on_datasets.{d}.": own for d, own in definition.get("on_datasets", {}).items()}
    groups[""] = _inline(definition)
    return {place + name: name for place, names in groups.items() for name in names}


def _inline(definition: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in definition.items() if key not in _DEFINITION_KEYS}


def imported_method(import_path: str, definition: Mapping[str, Any]) -> Method:
    """The method of a class that a config names, with the flags that `definition` gives it."""
    cls = imported(import_path)
    if not (hasattr(cls, "fit") or hasattr(cls, "fit_predict")):
        raise InputError(f"{import_path} is not a clusterer: it has no fit or fit_predict")
    # A name that imports, but has no source file, could give no digest of the code.
    method = Method(f"{cls.__module__}.{cls.__name__}" if is_lost(import_path) else import_path)
    given_k, traits = definition.get("given_k"), getattr(cls, "traits", None)
    return replace(
        method,
        deterministic=definition.get("deterministic", "random_state" not in method.signature()),
        k_parameter="n_clusters" if given_k is True else given_k or None,
        tuned_on_labels=definition.get("tuned_on_labels", False),
        traits=traits if isinstance(traits, Traits) else None,
    )


def _points(grid: Mapping[str, list[Any]], key: str) -> Iterable[dict[str, Any]]:
    if (size := math.prod(map(len, grid.values()))) > MAX_GRID_POINTS:
        raise config_error(key, f"the grid has {size:,} points; the limit is {MAX_GRID_POINTS:,}")
    return (dict(zip(grid, values, strict=True)) for values in product(*grid.values()))
