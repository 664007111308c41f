"""Reading model files. It runs no code from a file, and imports no module that one names."""

import copy
import inspect
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from gpclust.formats.documents import (
    FORMAT,
    built_in_class,
    checking,
    checksum,
    is_built_in,
    require_known_version,
    set_fitted,
    unknown_kind,
)
from gpclust.formats.fields import Text, require
from gpclust.formats.migrations import Document, upgrade
from gpclust.formats.plugins import decode_plugins, primitives_for, primitives_needed
from gpclust.formats.saving import PLACEMENT, Saveable
from gpclust.gp.formula import Call, walk
from gpclust.gp.primitives import primitive_of
from gpclust.models.protocol import EvolvedModel, Model
from gpclust.models.terminals import pair_terminals, row_terminals
from gpclust.runtime.errors import InputError
from gpclust.runtime.memory import require_memory
from gpclust.runtime.sklearn_internals import check_parameters


class ModelFile(NamedTuple):
    """`attachments` are what `gpclust fit` knew from the data, as unchecked JSON."""

    model: Model
    attachments: dict[str, Any]


def load(path: str | os.PathLike[str], functions: object = None) -> Any:
    """The fitted estimator in a file from `save` or `gpclust fit`. Loading runs no code from it.

    `functions` lists your own primitives, if the model was fitted with any. Others are ignored.
    A damaged, foreign or newer file raises a ValueError that says which it is.
    """
    return read_model(path, functions).model


def read_model(path: str | os.PathLike[str], functions: object = None) -> ModelFile:
    document = _read_document(Path(path).expanduser())
    with checking(path, "its contents"):
        is_intact = document.pop("checksum") == checksum(document)
        document = upgrade(document)
    cls = _class_of(document, path)
    with checking(path, "its parameters"):
        needed = primitives_needed(document["parameters"])
        require(is_intact or not needed, "the file changed after it was saved")
    primitives = primitives_for(needed, functions, path)
    with checking(path, "its parameters"):
        model = _unfitted(cls, decode_plugins(document["parameters"], primitives))
    set_fitted(model, document, path)
    with checking(path, "its contents"):
        if isinstance(model, EvolvedModel):
            for variant in (model, *_others_on_front(model)):
                _check_formulas(variant)
        model.check_loaded()
        require(is_intact, "they changed after it was saved")
        return ModelFile(model, dict(document["attachments"]))


def _class_of(document: Document, path: str | os.PathLike[str]) -> type:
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
    found = built_in_class(name)
    if not (found and issubclass(found, Saveable) and is_built_in(found)):
        raise unknown_kind(path, f"{name!r:.60}")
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


def _others_on_front(model: Any) -> Iterator[EvolvedModel]:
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


def _read_document(path: Path) -> Document:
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
    require_known_version(document, path)
    return document
