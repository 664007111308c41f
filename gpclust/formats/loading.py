"""Reading model files. It runs no code from a file, and imports no module that one names."""

import copy
import inspect
import json
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import gpclust
from gpclust.formats.fields import Count, Text, require
from gpclust.formats.migrations import upgrade_file
from gpclust.formats.plugins import decode_plugins, primitives_for, primitives_needed
from gpclust.formats.saving import (
    FORMAT,
    FORMAT_VERSION,
    PLACEMENT,
    Saveable,
    checksum,
    is_built_in,
)
from gpclust.gp.formula import Call, walk
from gpclust.gp.primitives import primitive_of
from gpclust.models.protocol import EvolvedModel, Model
from gpclust.models.terminals import pair_terminals, row_terminals
from gpclust.runtime.errors import InputError
from gpclust.runtime.memory import require_memory
from gpclust.runtime.sklearn_internals import check_parameters

_FAULTS = (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError)


class ModelFile(NamedTuple):
    """`attachments` are what `gpclust fit` knew from the data, as unchecked JSON."""

    model: Model
    attachments: dict[str, Any]


def load(path: str | os.PathLike[str], functions: Any = None) -> Any:
    """The fitted estimator in a file from `save` or `gpclust fit`. Loading runs no code from it.

    `functions` lists your own primitives, if the model was fitted with any. Others are ignored.
    A damaged, foreign or newer file raises a ValueError that says which it is.
    """
    return read_model(path, functions).model


def read_model(path: str | os.PathLike[str], functions: Any = None) -> ModelFile:
    document = _read_document(Path(path).expanduser())
    with checking(path, "its contents"):
        is_intact = document.pop("checksum") == checksum(document)
        document = upgrade_file(document)
    cls = _class_of(document, path)
    with checking(path, "its parameters"):
        needed = primitives_needed(document["parameters"])
        require(is_intact or not needed, "the file changed after it was saved")
    primitives = primitives_for(needed, functions, path)
    with checking(path, "its parameters"):
        model = _unfitted(cls, decode_plugins(document["parameters"], primitives))
    sizes: dict[str, int] = {}
    with checking(path, "its features"):
        model.n_features_in_ = Count("columns").decode(document["n_features"], model, sizes)
        if (names := document["feature_names"]) is not None:
            require([type(name) for name in names] == [str] * len(names), "a name is not text")
            require(len(names) == sizes["columns"], "there is not a name for each")
            model.feature_names_in_ = np.array(names, object)
    for name, field in model.saved_fields.items():
        with checking(path, repr(key := name.strip("_"))):
            is_left_out = field.derived and key not in document["fitted"]
            if not (is_left_out or (document["formulas_only"] and field.training)):
                setattr(model, name, field.decode(document["fitted"][key], model, sizes))
    with checking(path, "its contents"):
        if isinstance(model, EvolvedModel):
            for variant in (model, *_others_on_front(model)):
                _check_formulas(variant)
        model.check_loaded()
        require(is_intact, "they changed after it was saved")
        return ModelFile(model, dict(document["attachments"]))


def _class_of(document: dict[str, Any], path: str | os.PathLike[str]) -> type:
    """A user's subclass if it is imported, or else the built-in one, if that can stand in."""
    with checking(path, "its header"):
        name, subclass = Text().decode(document["estimator"], None, {}), document["subclass"]
        wanted, is_needed = (subclass["name"], subclass["is_needed"]) if subclass else ("", False)
    imported = [Saveable]
    for cls in imported:
        imported += cls.__subclasses__()
    for cls in reversed(imported):  # Of a class that was defined twice, the later.
        if f"{cls.__module__}.{cls.__qualname__}" == wanted:
            return cls
    if is_needed:
        raise InputError(f"{path} is a model of the class {wanted!r:.200}. Import it, then load.")
    nearest = import_module("gpclust.baselines.nearest")
    found = getattr(gpclust if name in gpclust.__all__ else nearest, name, None)
    if not (isinstance(found, type) and is_built_in(found)):
        raise _unknown_kind(path, f"{name!r:.60}")
    return found


def _unfitted(cls: type, parameters: dict[str, Any]) -> Any:
    """A subclass and its parent each have parameters that the other may not take."""
    given = {name: value for name, value in parameters.items() if name not in PLACEMENT}
    model = cls(
        **{name: given[name] for name in inspect.signature(cls).parameters if name in given}
    )
    vars(model).update({name: given[name] for name in given.keys() & model._parameter_constraints})
    check_parameters(model)
    return model


def _others_on_front(model: Any) -> Iterator[Any]:
    for row in range(len(getattr(model, "_front_models", ()))):
        yield copy.copy(model).select(row)


def _check_formulas(model: EvolvedModel) -> None:
    structure, columns = model.structure(), range(model.preparation_.n_features)
    known = {*(pair_terminals if structure.is_summed else row_terminals)(columns), *structure.words}
    for node in (node for formula in structure.formulas for node in walk(formula)):
        if isinstance(node, str):
            require(node in known, f"a formula reads the unknown {node!r:.40}")
        elif isinstance(node, Call):
            require(primitive_of(node.function).function, f"a formula has {node.function}")


@contextmanager
def checking(path: str | os.PathLike[str], part: str) -> Iterator[None]:
    """Report whatever goes wrong in decoding `part` of a file as damage."""
    try:
        yield
    except (*_FAULTS, zlib.error) as error:
        fault = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        fault = " ".join(fault.split()).rstrip(".")[:200]
        raise InputError(f"{path} is a damaged model file, in {part}: {fault}.") from error


def _read_document(path: Path) -> dict[str, Any]:
    require_memory(4 * path.stat().st_size, f"Reading {path}", "Is it a model file?")
    content = path.read_bytes()
    try:
        document = json.loads(content)
    except (ValueError, RecursionError):
        if FORMAT.encode() in content[:100]:
            raise InputError(
                f"{path} is a damaged model file: it is cut short or garbled."
            ) from None
        document = None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f"{path} is not a gpclust model file, as `gpclust fit` and `save` write.")
    with checking(path, "its header"):
        version = Count().decode(document["format_version"], None, {})
    if version > FORMAT_VERSION:
        raise _unknown_kind(path, f"format {version}")
    return document


def _unknown_kind(path: str | os.PathLike[str], what: str) -> InputError:
    return InputError(
        f"{path} is a model of a kind that this gpclust does not know ({what}). "
        "If a newer gpclust wrote it, upgrade."
    )
