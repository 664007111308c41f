"""Checking a study's config against its schema, with messages that say what to type instead."""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import yaml
from jsonschema import Draft202012Validator, ValidationError

from gpclust.analysis.outputs import FIGURES, TABLES
from gpclust.runtime.errors import InputError
from gpclust.tables.options import READ_OPTIONS_SCHEMA

_COUNTS = ("n_clusters", "data_seed", "replicates")
_TYPE_NAMES = {
    "array": "a list, as in [a, b]",
    "boolean": "true or false",
    "integer": "a whole number",
    "null": "empty",
    "number": "a number",
    "object": "a mapping, as in {key: value}",
    "string": "text",
}


def checked(config: Mapping[str, Any]) -> dict[str, Any]:
    """`config` as plain JSON data, or an InputError about its first fault."""
    plain = _with_numbers(json.loads(json.dumps(config, default=str)))
    faults = list(Draft202012Validator(_schema()).iter_errors(plain))
    if faults:
        # An unknown value or key also makes others seem missing, and is the better clue.
        fault = min(faults, key=lambda f: (f.validator != "enum", f.validator == "required"))
        raise config_error(".".join(map(str, fault.absolute_path)), _describe(fault))
    return plain


def as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def config_error(key: str, problem: str) -> InputError:
    return InputError(f"config{f' key {key}' if key else ''}: {problem}")


@contextmanager
def at_key(key: str) -> Iterator[None]:
    """An InputError from within is about this key of the config."""
    try:
        yield
    except InputError as error:
        raise config_error(key, str(error)) from error


def unknown(kind: str, name: object, choices: Iterable[str]) -> str:
    """Says that `name` is none of `choices`, which one was probably meant, and lists them."""
    choices = list(choices)
    close = get_close_matches(str(name), choices, n=1)
    hint = f" (did you mean {close[0]!r}?)" if close else ""
    return f"unknown {kind} {name!r}{hint}; choose from {', '.join(choices)}"


def require_known(kind: str, names: Iterable[str], choices: Collection[str]) -> None:
    for name in names:
        if name not in choices:
            raise InputError(unknown(kind, name, choices))


def _schema() -> dict[str, Any]:
    schema = yaml.safe_load(Path(__file__).with_name("config.schema.yaml").read_bytes())
    file = schema["$defs"]["file"]
    file["properties"] |= {
        k: v for k, v in READ_OPTIONS_SCHEMA.items() if k not in file["properties"]
    }
    schema["$defs"]["tables"]["items"] = {"enum": list(TABLES)}
    schema["$defs"]["figures"]["items"] = {"enum": list(FIGURES)}
    return schema


def _with_numbers(value: Any, key: str = "", is_argument: bool = False) -> Any:
    """Mend numbers as people type them: 30.0 for 30, "3" for a seed, and 1e-3, text to YAML.

    An argument of an estimator or of the user's function stays a float if it is one.
    """
    if isinstance(value, dict):
        is_call = isinstance(value.get("score"), str) or "." in str(value.get("generator"))
        is_argument = is_argument or key in ("method_definitions", "grid")
        return {
            name: _with_numbers(item, name, is_argument or (is_call and name not in _COUNTS))
            for name, item in value.items()
        }
    if isinstance(value, list):
        return [_with_numbers(item, key, is_argument) for item in value]
    if is_argument or key in ("noise", "run_time_limit"):
        is_number = isinstance(value, str) and re.fullmatch(r"-?\d+\.?\d*[eE][-+]?\d+", value)
        return float(value) if is_number else value
    if key == "seeds" and isinstance(value, str) and value.isdecimal():
        return int(value)
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _describe(fault: ValidationError) -> str:
    schema: Any = fault.schema
    value: Any = fault.instance
    match fault.validator:
        case "additionalProperties":
            stray = next(key for key in value if key not in schema["properties"])
            return unknown("key", stray, schema["properties"])
        case "enum":
            problem = unknown("value", value, (str(choice).lower() for choice in schema["enum"]))
            return f"{problem}, {schema['description']}" if "description" in schema else problem
        case "required":
            missing = next(key for key in schema["required"] if key not in value)
            return f"the key {missing!r} is missing"
        case "type":
            kinds = [schema["type"]] if isinstance(schema["type"], str) else schema["type"]
            return f"{value!r} should be {' or '.join(_TYPE_NAMES[kind] for kind in kinds)}"
        case "pattern":
            return f"{value!r} should be {schema['description']}"
        case "minLength":
            return "it should not be empty"
        case "uniqueItems":
            return f"{next(item for item in value if value.count(item) > 1)!r} is listed twice"
    return fault.message
