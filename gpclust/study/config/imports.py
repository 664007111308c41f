"""Importing what a config names by its import path, and giving it the config's arguments."""

import inspect
import re
import traceback
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import partial
from pkgutil import resolve_name
from typing import Any

from gpclust.runtime.errors import InputError, one_line
from gpclust.study.config.schema import as_list, require_known, unknown

# The parameters of gpclust's own estimators in which an import path alone names a user's code.
_CODE_PARAMETERS = ("functions", "objective", "selection", "crossover", "mutation", "callback")


def imported(path: str) -> Any:
    """The object at `path`, or an InputError with the choices, or with the line at fault."""
    try:
        return resolve_name(path)
    except (Exception, SystemExit) as error:
        raise InputError(f"cannot import {path}: {_cause(error)}") from error


def is_path(value: object) -> bool:
    return isinstance(value, str) and bool(re.fullmatch(r"\w+([.:]\w+)+", value))


def require_parameters(
    subject: str, function: Callable[..., Any], names: Iterable[str], hidden: Collection[str] = ()
) -> None:
    """Refuse names that a function or class does not take. Those `hidden` are not offered."""
    try:
        signature = inspect.signature(function).parameters
    except ValueError:  # Compiled code need not tell its signature.
        return
    if not any(own.kind is own.VAR_KEYWORD for own in signature.values()):
        require_known(f"{subject} parameter", names, [n for n in signature if n not in hidden])


def with_arguments(path: str, arguments: Mapping[str, Any]) -> Callable[..., Any]:
    """The function with these set, or an instance that is made with them and can be called."""
    function = imported(path)
    if not callable(function):
        raise InputError(f"{path} is not a function")
    require_parameters(path, function, arguments)
    if not (isinstance(function, type) and "__call__" in dir(function)):
        return partial(function, **arguments) if arguments else function
    try:
        return function(**arguments)
    except Exception as error:
        raise InputError(f"cannot make {path}: {one_line(error)}") from error


def plugin_paths(parameters: Mapping[str, object], is_ours: bool = True) -> list[str]:
    """The import paths that `with_plugins` would import. Nothing is imported."""
    paths = []
    for name, value in parameters.items():
        if path := _path_in_mapping(value):
            paths.append(path)
        elif is_ours and name in _CODE_PARAMETERS:
            paths += filter(is_path, as_list(value))
    return list(dict.fromkeys(paths))


def with_plugins(parameters: Mapping[str, Any], is_ours: bool = True) -> dict[str, Any]:
    """The parameters of an estimator, gpclust's or not, with the code that they name."""
    resolved = dict(parameters)
    for name, value in parameters.items():
        takes_code = is_ours and name in _CODE_PARAMETERS
        if path := _path_in_mapping(value):
            arguments = {key: own for key, own in value.items() if key != "function"}
            resolved[name] = with_arguments(path, arguments)
        elif takes_code and isinstance(value, Mapping):
            example = f"{{function: mine.{name}, k: 5}}"
            raise InputError(f"{value} needs an import path under `function`, as in {example}")
        elif takes_code and name == "functions" and any(map(is_path, as_list(value))):
            # A path may name a whole list of them.
            items = (imported(item) if is_path(item) else item for item in as_list(value))
            resolved[name] = [each for item in items for each in as_list(item)]
        elif takes_code and is_path(value):
            resolved[name] = with_arguments(value, {})
    return resolved


def _path_in_mapping(value: object) -> str | None:
    """Of a value such as {function: mine.fitness, k: 5}."""
    path = value.get("function") if isinstance(value, Mapping) else None
    return path if is_path(path) else None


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
