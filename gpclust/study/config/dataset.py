"""The datasets that a config names."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from gpclust.datasets.catalog import (
    BUNDLED_DATASETS,
    GENERATOR_SETTINGS,
    GENERATORS,
    PAPER_DATASETS,
)
from gpclust.runtime.errors import InputError
from gpclust.study.config.imports import require_parameters, with_arguments
from gpclust.study.config.schema import as_list, at_key, config_error, unknown

BUILT_IN_DATASETS: dict[str, Mapping[str, Any]] = {
    **{name: shape._asdict() for name, shape in PAPER_DATASETS.items()},
    **{name: {"bundled": name} for name in BUNDLED_DATASETS},
}
_FILE_KEYS = ("path", "labels_path")
_EXCEL = (".xlsx", ".xlsm")
_NOT_TEXT = (*_EXCEL, ".parquet", ".pq", ".npy")


@dataclass(frozen=True)
class Dataset:
    """`definition` is a generator's settings, a bundled set, or a path and how to read it."""

    name: str
    definition: Mapping[str, Any]
    base: str
    replicate: int = 1

    @property
    def generated(self) -> bool:
        return "generator" in self.definition

    @property
    def own_generator(self) -> str | None:
        """The import path of a generator that is not built in."""
        path = self.definition.get("generator")
        return None if path in GENERATORS else path

    @property
    def source(self) -> str:
        return "generated" if self.generated else "file" if self.files else "bundled"

    @property
    def files(self) -> list[tuple[str, str]]:
        """Each path, after the key that gives it. A generator's `path` is its own business."""
        if self.generated:
            return []
        return [(k, path) for k in _FILE_KEYS for path in as_list(self.definition.get(k) or [])]

    def within(self, folder: Path, n_dropped: int = 0) -> "Dataset":
        """With its paths starting from `folder`, less that many of their first parts."""
        definition = dict(self.definition)
        for key in dict(self.files):
            parts = (Path(path).expanduser().parts for path in as_list(definition[key]))
            paths = [str(folder.expanduser().joinpath(*own[n_dropped:])) for own in parts]
            definition[key] = paths if len(paths) > 1 else paths[0]
        return replace(self, definition=definition)


def known_datasets(config: Mapping[str, Any]) -> dict[str, Mapping[str, Any]]:
    """The definition of every dataset that the config may select."""
    return BUILT_IN_DATASETS | (config.get("dataset_definitions") or {})


def named_datasets(name: str, config: Mapping[str, Any], key: str) -> list[Dataset]:
    """The dataset called `name`, or each of its replicates. `key` is where the config names it."""
    known = known_datasets(config)
    if name not in known:
        advice = ", or add it to dataset_definitions"
        raise config_error(key, unknown("dataset", name, known) + advice)
    definition = {setting: v for setting, v in known[name].items() if setting != "optional"}
    dataset = Dataset(name, definition, name).within(Path(config.get("data_folder", "")))
    if dataset.own_generator:
        with at_key(f"dataset_definitions.{name}"):
            generator_arguments(definition)
    if "replicates" not in definition:
        return [dataset]
    first_seed = definition.get("data_seed", 0)
    return [
        Dataset(f"{name}.{i + 1}", definition | {"data_seed": first_seed + i}, name, i + 1)
        for i in range(definition.pop("replicates"))
    ]


def generator_arguments(definition: Mapping[str, Any]) -> dict[str, Any]:
    """What the user's generator is called with. It is imported, to check them."""
    path = definition["generator"]
    function = with_arguments(path, {})
    signature = inspect.signature(function)
    ours = {"generator", "data_seed", "replicates", "scale"}
    ours |= {"n_clusters"} - signature.parameters.keys()
    arguments = {key: value for key, value in definition.items() if key not in ours}
    if "random_state" in arguments:
        raise InputError("random_state is set by the study; give data_seed")
    require_parameters(path, function, arguments, hidden=["random_state"])
    if "random_state" in signature.parameters:
        arguments["random_state"] = definition.get("data_seed", 0)
    elif definition.keys() & {"data_seed", "replicates"}:
        raise InputError(f"{path} has no parameter random_state, so no seed can reach it")
    try:
        signature.bind(**arguments)
    except TypeError as error:
        raise InputError(f"cannot call {path}: {error}") from error
    return arguments


def check_dataset_definitions(config: Mapping[str, Any]) -> None:
    """Refuse a key that is for another kind of generator or file."""
    for name, definition in (config.get("dataset_definitions") or {}).items():
        if "bundled" in definition or Dataset(name, definition, name).own_generator:
            continue
        if kind := definition.get("generator"):
            applies = {key: kind in takers for key, takers in GENERATOR_SETTINGS.items()}
            source = f"the {kind} generator"
        else:
            source = Path(definition["path"]).name
            is_text = not source.lower().endswith(_NOT_TEXT)
            applies = {
                "sheet": source.lower().endswith(_EXCEL),
                "delimiter": is_text,
                "encoding": is_text or "labels_path" in definition,
            }
        if stray := [key for key in definition if not applies.get(key, True)]:
            problem = f"it does not apply to {source}; remove it"
            raise config_error(f"dataset_definitions.{name}.{stray[0]}", problem)


def absent_datasets(config: Mapping[str, Any]) -> list[str]:
    """The optional datasets whose files are not there."""
    return [
        name
        for name, definition in known_datasets(config).items()
        if definition.get("optional")
        and not Path(named_datasets(name, config, "")[0].definition["path"]).exists()
    ]
