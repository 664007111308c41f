"""Users' code among a model's parameters. A file holds its names, and never says where it is."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from gpclust.formats.arrays import to_plain
from gpclust.formats.documents import Source
from gpclust.formats.fields import Count, Text
from gpclust.gp.plugins.functions import as_primitive, listed
from gpclust.gp.plugins.initial import as_texts
from gpclust.gp.primitive import Primitive
from gpclust.runtime.callables import MissingCode, name_of
from gpclust.runtime.errors import InputError

# These steer a search, and a fitted model predicts without them.
SEARCH_CODE = ("objective", "selection", "crossover", "mutation")
# A primitive's values here tell it from another of the same name.
_PROBES = (0.13, 0.48, 0.91, 2.7, -0.62, 0.0, -31.0, 58.0)


def encode_plugins(parameters: dict[str, Any]) -> dict[str, Any]:
    names = (name for name in SEARCH_CODE if callable(parameters.get(name)))
    encoded: dict[str, object] = {name: {"code": name_of(parameters[name])} for name in names}
    if "init" in parameters:
        encoded["init"] = as_texts(parameters["init"])
    if (functions := parameters.get("functions")) is None or isinstance(functions, str):
        return parameters | encoded
    items = [f if isinstance(f, str) else _record(as_primitive(f)) for f in listed(functions)]
    return parameters | encoded | {"functions": items}


def primitives_needed(parameters: dict[str, Any]) -> list[tuple[str, int, np.ndarray]]:
    """The name, arity and probed values of each user's primitive in a file's parameters."""
    records = (item for item in listed(parameters.get("functions")) if isinstance(item, dict))
    return [
        (
            Text().decode(record["primitive"], None, {}),
            Count().decode(record["arity"], None, {}),
            np.array(record["values"], float).reshape(len(_PROBES)),
        )
        for record in records
    ]


def primitives_for(
    needed: Sequence[tuple[str, int, np.ndarray]], functions: object, path: Source
) -> dict[str, Primitive]:
    """Those of the caller's `functions` that a file needs, by name."""
    items = [] if functions is None else listed(functions)
    given = {p.name: p for p in (as_primitive(f) for f in items if not isinstance(f, str))}
    if missing := list(dict.fromkeys(name for name, *_ in needed if name not in given)):
        raise InputError(
            f"{path} needs your own primitive{'s' * (len(missing) > 1)} "
            f"{', '.join(map(repr, missing)):.200}, and a model file holds no code. "
            "Load it in Python, with gpclust.load(path, functions=[...])."
        )
    for name, arity, values in needed:
        if given[name].arity != arity or not np.allclose(
            [*_probed(given[name])], values, rtol=1e-9, atol=1e-12, equal_nan=True
        ):
            raise InputError(
                f"The primitive {name!r} differs from the one of that name, and of arity {arity}, "
                f"with which {path} was fitted."
            )
    return given


def decode_plugins(parameters: dict[str, Any], primitives: dict[str, Primitive]) -> dict[str, Any]:
    decoded = dict(parameters)
    for name in SEARCH_CODE:
        match parameters.get(name):
            case {"code": str(code)}:
                decoded[name] = MissingCode(code)
    if isinstance(items := parameters.get("functions"), list):
        decoded["functions"] = [
            primitives[f["primitive"]] if isinstance(f, dict) else f for f in items
        ]
    return decoded


def _record(primitive: Primitive) -> dict[str, Any]:
    values = to_plain([*_probed(primitive)])
    return {"primitive": primitive.name, "arity": primitive.arity, "values": values}


def _probed(primitive: Primitive) -> Iterator[float]:
    primitive.compiled.address(np.float64)  # One that cannot be compiled is an error, not NaN.
    for first in range(len(_PROBES)):
        value = np.nan
        with suppress(Exception):  # It may refuse numbers that no fit gave it.
            value = float(primitive.apply(*np.roll(_PROBES, -first)[: primitive.arity]))
        yield value
