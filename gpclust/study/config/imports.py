"""Importing what a config names by its import path."""

import re
import traceback
from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Any

from gpclust.runtime.errors import InputError, one_line
from gpclust.study.config.schema import as_list, unknown

# The parameters of gpclust's own estimators that take a user's code.
_PLUG_IN_PARAMETERS = ("functions", "objective", "selection", "crossover", "mutation", "callback")


def imported(path: str) -> Any:
    """The object at `path`, or an InputError with the choices, or with the line at fault."""
    try:
        return resolve_name(path)
    except (Exception, SystemExit) as error:
        raise InputError(f"cannot import {path}: {_cause(error)}") from error


def plugin_paths(parameters: Mapping[str, object]) -> list[str]:
    """The import paths among the values, without built-in names. Nothing is imported."""
    values = (item for name in _PLUG_IN_PARAMETERS for item in as_list(parameters.get(name)))
    return list(dict.fromkeys(filter(_is_path, values)))


def with_plugins(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """The parameters with each import path replaced by what it names."""
    resolved = dict(parameters)
    for name in _PLUG_IN_PARAMETERS:
        value = parameters.get(name)
        if name == "functions" and any(map(_is_path, as_list(value))):
            # A path may name a whole list of them.
            resolved[name] = [each for item in as_list(value) for each in as_list(_resolved(item))]
        elif _is_path(value):
            resolved[name] = _resolved(value)
    return resolved


def _is_path(value: object) -> bool:
    return isinstance(value, str) and bool(re.fullmatch(r"\w+([.:]\w+)+", value))


def _resolved(value: Any) -> object:
    return imported(value) if _is_path(value) else value


def _cause(error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    said = one_line(error)
    if theirs := [frame for frame in frames if frame.name == "<module>"]:
        return f"{type(error).__name__}: {said} ({theirs[-1].filename}, line {theirs[-1].lineno})"
    if isinstance(error, AttributeError) and error.name:
        public = (name for name in dir(error.obj) if not name.startswith("_"))
        names = getattr(error.obj, "__all__", None) or public
        return unknown("name", error.name, names)
    return said
