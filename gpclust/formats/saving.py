"""Writing model files. docs/model-files.md describes the format."""

import hashlib
import inspect
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from gpclust.formats.arrays import to_plain
from gpclust.formats.fields import Field
from gpclust.formats.migrations import upgrade_pickled
from gpclust.formats.plugins import encode_plugins
from gpclust.runtime.errors import InputError
from gpclust.runtime.files import atomic_path
from gpclust.tables.preparation import Preparation
from gpclust.tables.scaling import Scaling

FORMAT = "gpclust-model"
FORMAT_VERSION = 2
# Where a fit ran is no part of a model, and a file must not aim a refit at an address or a path.
PLACEMENT = ("client", "checkpoint", "n_jobs", "verbose", "callback")
# A subclass that keeps these as they are can be loaded as its built-in parent.
_USED_AFTER_FITTING = ("predict", "transform", "similarity", "structure", "saved_fields")


class Saveable(BaseEstimator):
    """An estimator whose fitted state is the attributes in `saved_fields`, in reading order."""

    saved_fields: ClassVar[Mapping[str, Field]]
    preparation_: Preparation

    def save(self, path: str | os.PathLike[str], *, formulas_only: bool = False) -> None:
        """Write the fitted model as JSON, for `gpclust.load`. A file at `path` is replaced.

        A graph model's file holds the training rows, because `predict` needs them. With
        `formulas_only`, nothing about single rows is written; a graph model loaded from such a
        file has its formulas (and GPGC its `similarity`), but cannot predict.
        """
        write_model(self, path, formulas_only=formulas_only)

    def check_loaded(self) -> None:
        """Raise a ValueError if attributes that are sound one by one do not fit together."""

    @property
    def scaling_(self) -> Scaling:
        return self.preparation_.scaling

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(upgrade_pickled(state))


def write_model(
    model: Any,
    path: str | os.PathLike[str],
    formulas_only: bool = False,
    attachments: Mapping[str, Any] | None = None,
) -> None:
    check_is_fitted(model, "n_clusters_")
    formulas_only = bool(formulas_only) or not hasattr(model, "labels_")
    own = type(model)
    built_in = next(filter(is_built_in, own.__mro__), own)
    subclass = {
        "name": f"{own.__module__}.{own.__qualname__}",
        "is_needed": not is_built_in(built_in)
        or any(
            getattr(own, n, None) is not getattr(built_in, n, None) for n in _USED_AFTER_FITTING
        ),
    }
    document = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "estimator": built_in.__name__,
        "subclass": None if is_built_in(own) else subclass,
        "formulas_only": formulas_only,
        "holds_training_rows": hasattr(model, "rows_") and not formulas_only,
        "parameters": _parameters(model, built_in),
        "n_features": model.n_features_in_,
        "feature_names": to_plain(getattr(model, "feature_names_in_", None)),
        "fitted": {
            name.strip("_"): field.encode(getattr(model, name), model)
            for name, field in model.saved_fields.items()
            if not (formulas_only and field.training)
            and (not field.derived or hasattr(model, name))
        },
        "attachments": to_plain(dict(attachments or {})),
    }
    document["checksum"] = checksum(document)
    with atomic_path(Path(path).expanduser()) as scratch:
        scratch.write_text(_layout(document) + "\n", encoding="utf-8")


def is_built_in(cls: type) -> bool:
    is_ours = cls.__module__.startswith("gpclust.") and not inspect.isabstract(cls)
    return is_ours and hasattr(cls, "saved_fields")


def checksum(document: dict[str, Any]) -> str:
    """Of the values, not the bytes, so that other line ends or indentation do no harm."""
    return hashlib.sha256(json.dumps(document, sort_keys=True).encode()).hexdigest()


def _parameters(model: Any, built_in: type) -> dict[str, Any]:
    """A subclass's own, and those of its parent, which it may have fixed."""
    names = {*model.get_params(deep=False), *inspect.signature(built_in).parameters}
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


def _layout(value: Any, indent: str = "") -> str:
    """JSON with a line for each key, where `json.dumps` would give one to each number too."""
    if not isinstance(value, dict) or not value:
        return json.dumps(value, ensure_ascii=False, allow_nan=False)
    inner = indent + " "
    lines = (f"{inner}{_layout(key)}: {_layout(item, inner)}" for key, item in value.items())
    return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
