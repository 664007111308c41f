"""A fitted estimator as plain data: the part that a model file and a pickle have in common."""

import hashlib
import inspect
import json
import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import TYPE_CHECKING

import numpy as np

from gpclust.formats.arrays import to_plain
from gpclust.formats.fields import Count, require
from gpclust.formats.migrations import FORMAT_VERSION, Document
from gpclust.runtime.errors import InputError

if TYPE_CHECKING:
    from gpclust.formats.pickles import Pickled

FORMAT = "gpclust-model"
Source = str | os.PathLike[str]  # what a message calls the file
# A document names a built-in estimator as one of these modules does, wherever it is defined.
_HOMES = ("gpclust", "gpclust.baselines", "gpclust.baselines.nearest", "gpclust.baselines.encoder")
_FAULTS = (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError)


def built_in_class(name: str) -> type | None:
    for home in _HOMES:
        if isinstance(found := getattr(import_module(home), name, None), type):
            return found
    return None


def is_built_in(cls: type) -> bool:
    return built_in_class(cls.__name__) is cls and not inspect.isabstract(cls)


def built_in_parent(cls: type) -> type:
    """The built-in estimator that this is or extends. A new method has none, and gives itself."""
    return next(filter(is_built_in, cls.__mro__), cls)


def document_of(model: "Pickled", names: Iterable[str], formulas_only: bool) -> Document:
    """With these of the model's `saved_fields`, and without its parameters."""
    return {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "estimator": built_in_parent(type(model)).__name__,
        "formulas_only": formulas_only,
        "n_features": model.n_features_in_,
        "feature_names": to_plain(getattr(model, "feature_names_in_", None)),
        "fitted": {
            name.strip("_"): model.saved_fields[name].encode(getattr(model, name), model)
            for name in names
        },
        "attachments": {},
    }


def set_fitted(model: "Pickled", document: Document, source: Source) -> None:
    """Give an estimator that has its parameters the attributes in a document of today's format."""
    sizes: dict[str, int] = {}
    with checking(source, "its features"):
        model.n_features_in_ = Count("columns").decode(document["n_features"], model, sizes)
        if (names := document["feature_names"]) is not None:
            require([type(name) for name in names] == [str] * len(names), "a name is not text")
            require(len(names) == sizes["columns"], "there is not a name for each")
            model.feature_names_in_ = np.array(names, object)
    for name, field in model.saved_fields.items():
        key = name.strip("_")
        with checking(source, repr(key)):
            if document["formulas_only"] and field.training:
                continue
            if key in document["fitted"] or not (field.derived or name in vars(model)):
                setattr(model, name, field.decode(document["fitted"][key], model, sizes))


def require_known_version(document: Document, source: Source) -> None:
    with checking(source, "its header"):
        version = Count().decode(document["format_version"], None, {})
    if version > FORMAT_VERSION:
        raise unknown_kind(source, f"format {version}")


def unknown_kind(source: Source, what: str) -> InputError:
    return InputError(
        f"{source} is a model of a kind that this gpclust does not know ({what}). "
        "If a newer gpclust wrote it, upgrade."
    )


def checksum(document: Document) -> str:
    """Of the values, not the bytes, so that other line ends or indentation do no harm."""
    return hashlib.sha256(json.dumps(document, sort_keys=True).encode()).hexdigest()


@contextmanager
def checking(source: Source, part: str) -> Iterator[None]:
    """Report whatever goes wrong in decoding `part` of a file as damage."""
    try:
        yield
    except (*_FAULTS, zlib.error) as error:
        fault = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        fault = " ".join(fault.split()).rstrip(".")[:200]
        raise InputError(f"{source} is a damaged model file, in {part}: {fault}.") from error
