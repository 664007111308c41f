"""Patterns in a dataset's paths, replaced by the files that match them now.

Jobs are given the config that results, so a file that turns up later cannot confuse them.
"""

import glob
import os
import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gpclust.runtime.errors import InputError
from gpclust.study.config.dataset import BUILT_IN_DATASETS
from gpclust.study.config.schema import as_list, config_error

MAX_FILES = 10_000
_MOST_SHOWN, _LONGEST_NAME = 12, 100
Definitions = dict[str, dict[str, Any]]


def with_files(config: dict[str, Any]) -> dict[str, Any]:
    """A checked config, with a definition for each selected file of a pattern, under its name."""
    definitions: Definitions = config.get("dataset_definitions") or {}
    folder = Path(config.get("data_folder", "")).expanduser()
    places = [config, *config.get("experiments", {}).values()]
    selected = {name for place in places for name in place.get("datasets", ())}
    members = _members(definitions, folder, selected)
    for name, files in members.items():
        if not files and name in selected and not definitions[name].get("optional"):
            key = f"dataset_definitions.{name}.path"
            raise config_error(key, _no_match(definitions[name]["path"], folder))

    expanded: Definitions = {}
    for name, definition in definitions.items():
        files = members.get(name, {})
        chosen = {own: path for own, path in files.items() if {name, own} & selected}
        for own, path in chosen.items():
            expanded[own] = {"categories": True, **definition, "path": path}
        if not chosen:
            expanded[name] = definition
        for own in chosen or ([name] if name in selected and name not in members else []):
            expanded[own] = _with_label_files(expanded[own], folder, name)
    if not members:
        return config | ({"dataset_definitions": expanded} if definitions else {})

    groups = {name: list(files) for name, files in members.items() if name not in expanded}
    dropped = {own for files in members.values() for own in files} - expanded.keys()
    config = _renamed(config, groups) | {"dataset_definitions": expanded}
    if "experiments" in config:
        config["experiments"] = {n: _renamed(e, groups) for n, e in config["experiments"].items()}
    if methods := config.get("method_definitions"):
        config["method_definitions"] = {
            n: _on_files(d, groups, dropped) for n, d in methods.items()
        }
    return config


def _members(
    definitions: Definitions, folder: Path, selected: set[str]
) -> dict[str, dict[str, str]]:
    """For each definition with a pattern, its datasets' names and paths."""
    found = {
        name: _named(_data_files(definition, folder))
        for name, definition in definitions.items()
        if _is_pattern(definition.get("path", ""), folder)
    }
    counts = Counter([*definitions, *(own for files in found.values() for own in files)])
    members = {}
    for name, files in found.items():
        taken = selected & BUILT_IN_DATASETS.keys() if name in selected else ()
        members[name] = {
            own if counts[own] == 1 + (own == name) and own not in taken else f"{name}.{own}": path
            for own, path in files.items()
        }
    return members


def _data_files(definition: Mapping[str, Any], folder: Path) -> list[str]:
    """The matches, less those that hold the labels of another."""
    paths = _matches(definition["path"], folder)
    patterns = {
        given.replace("{name}", glob.escape(_stem(path)))
        for given in as_list(definition.get("labels_path", []))
        for path in paths
    }
    labels = {Path(path) for pattern in patterns for path in _matches(pattern, folder)}
    return [path for path in paths if Path(path) not in labels]


def _is_pattern(path: str, folder: Path) -> bool:
    return bool(re.search(r"[*?\[]", path)) and not (folder / Path(path).expanduser()).exists()


def _matches(pattern: str, folder: Path) -> list[str]:
    paths = []
    for path in glob.iglob(str(Path(pattern).expanduser()), root_dir=folder, recursive=True):  # noqa: PTH207
        # A folder is a dataset only if it is one of Parquet files.
        if (folder / path).is_file() or any((folder / path).glob("*.parquet")):
            paths.append(path)
        if len(paths) > MAX_FILES:
            raise InputError(f"{pattern} matches over {MAX_FILES:,} files, which is the limit")
    return sorted(paths)


def _stem(path: str) -> str:
    return Path(re.sub(r"\.(gz|bz2)$", "", path, flags=re.IGNORECASE)).stem


def _named(paths: list[str]) -> dict[str, str]:
    """By the file's name without its ending, or where those repeat, by more of the path."""
    shared = os.path.commonpath([Path(path).parent for path in paths]) if paths else ""
    within = [Path(path).relative_to(shared) for path in paths]
    for names in (
        list(map(_stem, paths)),
        [str(path.parent / _stem(path.name)) for path in within],
        list(map(str, within)),
        [f"{number}-{_stem(path)}" for number, path in enumerate(paths, 1)],
    ):
        safe = [re.sub(r"[^\w.+-]+", "-", n).lstrip("_.+-")[:_LONGEST_NAME] for n in names]
        if all(safe) and len({name.casefold() for name in safe}) == len(paths):
            break
    return dict(zip(safe, paths, strict=True))


def _with_label_files(definition: dict[str, Any], folder: Path, name: str) -> dict[str, Any]:
    """`{name}` stands for the name of the data's file without its ending."""
    if "labels_path" not in definition:
        return definition
    stem, paths = _stem(definition["path"]), []
    is_absent = definition.get("optional") and not (folder / definition["path"]).exists()
    for given in as_list(definition["labels_path"]):
        if is_absent or not _is_pattern(given, folder):
            paths.append(given.replace("{name}", stem))
        elif found := _matches(pattern := given.replace("{name}", glob.escape(stem)), folder):
            paths += found
        else:
            key = f"dataset_definitions.{name}.labels_path"
            raise config_error(key, _no_match(pattern, folder))
    paths = list(dict.fromkeys(paths))
    return definition | {"labels_path": paths if len(paths) > 1 else paths[0]}


def _no_match(pattern: str, folder: Path) -> str:
    whole = (folder / Path(pattern).expanduser()).absolute()
    nearest = next(parent for parent in whole.parents if parent.is_dir())
    names = sorted(
        f"{path.name}/" if path.is_dir() else path.name for path in nearest.glob("[!.]*")
    )
    more = f" and {len(names) - _MOST_SHOWN:,} more" if len(names) > _MOST_SHOWN else ""
    held = ", ".join(names[:_MOST_SHOWN]) + more or "nothing"
    advice = f". Is data_folder, {folder}, right?" if folder != Path() else ""
    return f"no file matches {whole}; {nearest} holds {held}{advice}"


def _renamed(settings: dict[str, Any], groups: Mapping[str, list[str]]) -> dict[str, Any]:
    if "datasets" not in settings:
        return settings
    names = (own for name in settings["datasets"] for own in groups.get(name, [name]))
    return settings | {"datasets": list(dict.fromkeys(names))}


def _on_files(
    definition: dict[str, Any], groups: Mapping[str, list[str]], dropped: set[str]
) -> dict[str, Any]:
    """Parameters for one file outrank those for its whole pattern."""
    if "on_datasets" not in definition:
        return definition
    given, on_files = definition["on_datasets"], dict[str, Any]()
    for name in sorted(given, key=lambda name: name not in groups):
        for own in groups.get(name, [name]):
            if own not in dropped:
                on_files[own] = on_files.get(own, {}) | given[name]
    return definition | {"on_datasets": on_files}
