"""Pickling an estimator as its model file's data, so that its modules and classes are free to move.

Stored pickles call `blank` and `restore`, so those two must stay here.
"""

import copy
from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from gpclust.formats.documents import (
    built_in_class,
    checking,
    document_of,
    is_built_in,
    require_known_version,
    set_fitted,
    unknown_kind,
)
from gpclust.formats.earlier import old_pickles
from gpclust.formats.fields import Field, FittedPreparation
from gpclust.formats.migrations import Document, upgrade
from gpclust.tables.estimators import TakesTables

Attributes = dict[str, Any]
_SOURCE = "This pickle"
_OF_THE_TABLE = ("n_features_in_", "feature_names_in_")


class Pickled(TakesTables):
    """An estimator whose `saved_fields`, in reading order, are pickled as a file holds them.

    Its parameters and other attributes, such as a user's functions, are pickled as they are.
    """

    saved_fields: ClassVar[Mapping[str, Field]] = {"preparation_": FittedPreparation()}

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        cls = type(self)
        state = _taken_apart(self, self.__getstate__())
        # With a setter of our own, a subclass's `__setstate__` is given plain attributes.
        return blank, (cls.__name__ if is_built_in(cls) else cls,), state, None, None, restore

    def __getstate__(self) -> Attributes:
        state: Any = super().__getstate__()
        return dict(state)

    def __setstate__(self, state: Attributes) -> None:
        if old_pickles.is_old(state):
            state = _put_together(type(self), *old_pickles.taken_apart(type(self), state))
        super().__setstate__(state)

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        twin.__setstate__(self.__getstate__())
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = memo[id(self)] = object.__new__(type(self))
        twin.__setstate__(copy.deepcopy(self.__getstate__(), memo))
        return twin


def blank(estimator: str | type) -> Pickled:
    """An instance with no attributes, of a user's class or of the built-in one with this name."""
    cls = built_in_class(estimator) if isinstance(estimator, str) else estimator
    if cls is None:
        raise unknown_kind(_SOURCE, repr(estimator))
    return object.__new__(cls)


def restore(model: Pickled, state: tuple[Document | None, Attributes]) -> None:
    document, others = state
    model.__setstate__(others if document is None else _put_together(type(model), document, others))


def _taken_apart(model: Pickled, state: Attributes) -> tuple[Document | None, Attributes]:
    """The model's data, if it is fitted, and the attributes that the data does not give back."""
    if "preparation_" not in state:
        return None, state
    is_bare = "labels_" not in state
    names = [
        name
        for name, field in model.saved_fields.items()
        if name in state or not (field.derived or (is_bare and field.training))
    ]
    others = {name: value for name, value in state.items() if name not in (*names, *_OF_THE_TABLE)}
    try:
        document = document_of(model, names, is_bare)
        again = _put_together(type(model), document, others)
    except Exception:  # Its user has changed it into what no file can hold. Nothing is lost.
        return None, state
    return document, others | {
        name: state[name] for name in names if _differs(state.get(name), again.get(name))
    }


def _put_together(cls: type[Pickled], document: Document, others: Attributes) -> Attributes:
    require_known_version(document, _SOURCE)
    with checking(_SOURCE, "its contents"):
        document = upgrade(document | {"parameters": others})
    model = blank(cls)
    model.__dict__.update(document["parameters"])
    set_fitted(model, document, _SOURCE)
    return vars(model) | document["parameters"]


def _differs(value: object, again: Any) -> bool:
    """A file has fewer types than NumPy and pandas: a label that is a date becomes text there."""
    if isinstance(value, np.ndarray):
        return value.dtype != np.asarray(again).dtype or not np.array_equal(value, again)
    return isinstance(value, pd.DataFrame) and not value.equals(again)
