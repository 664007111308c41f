"""Writing model files. docs/model-files.md describes the format."""

import copy
import inspect
import json
import os
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from gpclust.formats.arrays import to_plain
from gpclust.formats.documents import built_in_parent, checksum, document_of, is_built_in
from gpclust.formats.migrations import Document
from gpclust.formats.pickles import Pickled
from gpclust.formats.plugins import encode_plugins
from gpclust.models.profiled import Profiled
from gpclust.runtime.errors import InputError
from gpclust.runtime.files import atomic_path
from gpclust.tables.scaling import Scaling

# Where a fit ran is no part of a model, and a file must not aim a refit at an address or a path.
PLACEMENT = ("client", "checkpoint", "n_jobs", "verbose", "callback")
# A subclass that keeps these as they are can be loaded as its built-in parent.
_USED_AFTER_FITTING = ("predict", "transform", "similarity", "structure", "saved_fields")


class Saveable(Profiled, Pickled):
    """An estimator whose whole fitted state is in its `saved_fields`, so that it has a file."""

    def save(self, path: str | os.PathLike[str], *, formulas_only: bool = False) -> None:
        """Write the fitted model as JSON, for `gpclust.load`. A file at `path` is replaced.

        A graph model's file holds the training rows, because `predict` needs them. With
        `formulas_only`, nothing about single rows is written; a graph model loaded from such a
        file has its formulas (and GPGC its `similarity`), but cannot predict.
        """
        write_model(file_document(self, formulas_only), path)

    def check_loaded(self) -> None:
        """Raise a ValueError if attributes that are sound one by one do not fit together."""

    def for_sharing(self) -> Self:
        """What is saved without the rows: a copy that names no category that it does not read."""
        return self

    def _keeping_categories(self, kept: Mapping[str, Collection[int]]) -> Self:
        twin, schema = copy.copy(self), self.schema_.keeping_categories(kept)
        twin.preparation_ = replace(self.preparation_, schema=schema)
        return twin

    @property
    def scaling_(self) -> Scaling:
        return self.preparation_.scaling


def write_model(document: Document, path: str | os.PathLike[str], **attachments: Any) -> None:
    """The `document` is from `file_document`, and can be written again with other attachments."""
    document = document | {"attachments": to_plain(attachments)}
    document["checksum"] = checksum(document)
    with atomic_path(Path(path).expanduser()) as scratch, scratch.open("wb") as file:
        file.writelines(part.encode() for part in chain(_layout(document), "\n"))


def file_document(model: Any, formulas_only: bool = False) -> Document:
    check_is_fitted(model, "n_clusters_")
    formulas_only = bool(formulas_only) or not hasattr(model, "labels_")
    if formulas_only:
        model = model.for_sharing()
    names = [
        name
        for name, field in model.saved_fields.items()
        if not (formulas_only and field.training) and (not field.derived or hasattr(model, name))
    ]
    document = document_of(model, names, formulas_only)
    fitted = document.pop("fitted")  # It is long, so it goes after what a person might read.
    return document | {
        "subclass": _subclass(type(model)),
        "holds_training_rows": hasattr(model, "rows_") and not formulas_only,
        "parameters": _parameters(model),
        "fitted": fitted,
    }


def _subclass(cls: type) -> dict[str, Any] | None:
    if is_built_in(cls):
        return None
    parent = built_in_parent(cls)
    is_needed = parent is cls or any(
        getattr(cls, name, None) is not getattr(parent, name, None) for name in _USED_AFTER_FITTING
    )
    return {"name": f"{cls.__module__}.{cls.__qualname__}", "is_needed": is_needed}


def _parameters(model: Saveable) -> dict[str, Any]:
    """A subclass's own, and those of its parent, which it may have fixed."""
    inherited = inspect.signature(built_in_parent(type(model))).parameters
    names = {*model.get_params(deep=False), *inherited}
    given = {name: getattr(model, name) for name in sorted(names - {*PLACEMENT})}
    parameters = to_plain(encode_plugins(given))
    if isinstance(parameters.get("random_state"), np.random.RandomState):
        parameters["random_state"] = model.seed_
    if parameters.get("time_limit") == "inf":
        parameters["time_limit"] = None
    for name, value in parameters.items():
        try:
            json.dumps(value)
        except TypeError:
            raise InputError(
                f"A model file holds only numbers, text and lists, and {name} is a "
                f"{type(value).__name__}. Pickle this model instead."
            ) from None
    return parameters


def _layout(value: Any, indent: str = "") -> Iterator[str]:
    """JSON with a line for each key, where `json.dumps` would give one to each number too."""
    if not isinstance(value, dict) or not value:
        yield json.dumps(value, ensure_ascii=False, allow_nan=False)
        return
    for place, (key, item) in enumerate(value.items()):
        yield f"{',' if place else '{'}\n{indent} {json.dumps(key, ensure_ascii=False)}: "
        yield from _layout(item, indent + " ")
    yield f"\n{indent}}}"
