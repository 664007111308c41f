"""Pickles of releases 1 and 2, which hold an estimator's attributes as objects.

Each becomes the data of that release's model file, for the same migrations. The classes of those
objects are not today's: stand-ins take their fields, and are read here by name and position.
"""

from pkgutil import resolve_name
from typing import Any, Self

import numpy as np
import pandas as pd

from gpclust.formats.arrays import pack, to_plain
from gpclust.formats.documents import built_in_class, built_in_parent
from gpclust.formats.migrations import Document

_KINDS = {
    "Kind": "number",
    "Constant": "constant",
    "NumbersAsText": "numbers as text",
    "Category": "category",
    "SetAside": "set aside",
}
_TUPLES = "Scaling ReshapedScaling Reshaping Gaps Call Above Among Leaf Split"
# The attributes that model files held. A baseline has no file, and only its preparation is read.
_FITTED = """
    scaling_ preparation_ formulas_ n_clusters_ fitness_ objective_value_ features_used_ seed_
    stop_reason_ history_ _training_digest training_digest_ labels_ links_ n_candidates_ rows_
    cluster_centers_ front_ _front_models merges_ selected_features_ n_neighbors_
    min_cluster_size_ n_pieces_ _groups_copies summary_size_ verdict_ verdict_reason_ stability_
    confidence_ outliers_ _cell_limits _has_wild_cell classes_ agreement_ _commonest_share _roots
    _agreements selected_
"""
_WITHOUT_FILES = "DOC HDBSCAN KMeans MCL MOCK NaiveGraph OPTICS PROCLUS TableEncoder"
# What is no estimator, and is still used as it was pickled.
_LIVING = {
    "Primitive": "gpclust.gp:Primitive",
    "_blank": "gpclust.gp.primitive:_blank",
    "_nothing": "gpclust.gp.primitive:_nothing",
    "_no_guesses": "gpclust.gp.primitive:_no_guesses",
    "MissingCode": "gpclust.runtime.callables:MissingCode",
    "RunPipeline": "gpclust.study.loading:RunPipeline",
}


class _OldObject:
    """Unpickling fills its `vars`."""


class _OldTuple(tuple[Any, ...]):
    def __new__(cls, *fields: object) -> Self:
        return super().__new__(cls, fields)


_STAND_INS = {
    **{name: type(name, (_OldObject,), {}) for name in ("Preparation", *_KINDS)},
    **{name: type(name, (_OldTuple,), {}) for name in _TUPLES.split()},
}


def find(name: str) -> object:
    """What a name in one of `old_modules` now stands for."""
    if name in _LIVING:
        return resolve_name(_LIVING[name])
    if found := _STAND_INS.get(name) or built_in_class(name):
        return found
    raise AttributeError(f"No release of gpclust pickled {name!r}.")


def is_old(state: dict[str, Any]) -> bool:
    """Whether these attributes need converting. An unfitted estimator's do not."""
    return isinstance(state.get("scaling_", state.get("preparation_")), _OldObject | _OldTuple)


def taken_apart(cls: type, state: dict[str, Any]) -> tuple[Document, dict[str, Any]]:
    """The data of a model file in format 1 or 2, and the attributes that it has no place for."""
    estimator = built_in_parent(cls).__name__
    names = ["preparation_"] if estimator in _WITHOUT_FILES.split() else _FITTED.split()
    fitted = {name.strip("_"): _data(name, state[name]) for name in names if name in state}
    if estimator == "AdaptiveGPGC":  # Release 2 left it out of a model that release 1 had pickled.
        fitted.setdefault("groups_copies", False)
    document = {
        "format_version": 1 if "scaling_" in state else 2,
        "estimator": estimator,
        "formulas_only": "labels_" not in state,
        "n_features": state["n_features_in_"],
        "feature_names": to_plain(state.get("feature_names_in_")),
        "fitted": fitted,
        "attachments": {},
    }
    # The classes of rules may be of a type that a file has only as text.
    taken = {*names, "n_features_in_", "feature_names_in_"} - {"classes_"}
    return document, {name: value for name, value in state.items() if name not in taken}


def _data(name: str, value: Any) -> Any:
    match name, value:
        case "scaling_", _:
            return _named(("minimum", "span"), value)
        case "preparation_", _:
            return _preparation(value)
        case "rows_", _:
            return {"decimals": [-1] * value.shape[1], "values": pack(value)}
        case "classes_", _:
            labels = pd.Index(value).tolist()
            return [v if isinstance(v, str | int | float) else str(v) for v in labels]
        case "_front_models", _:
            return [{key: _data(key, part) for key, part in row.items()} for row in value]
        case "_roots", _:
            return [_node(root) for root in value]
        case _, pd.DataFrame():
            return to_plain(value.to_dict("list"))
        case _, np.ndarray():
            return pack(value)
    return to_plain(value)


def _named(names: tuple[str, ...], fields: tuple[Any, ...]) -> dict[str, Any]:
    return to_plain(dict(zip(names, fields, strict=False)))


def _preparation(old: Any) -> dict[str, Any]:
    data = {
        "kinds": [{"kind": _KINDS[type(kind).__name__], **vars(kind)} for kind in old.kinds],
        "scaling": _data("scaling_", old.scaling),
        "is_scaled": old.is_scaled,
        "gaps": _named(("policy", "codes", "medians"), old.gaps),
        "file_format": old.file_format,
    }
    if reshaping := vars(old.scaling).get("_reshaping"):
        data["reshaping"] = _named(("centre", "unit", "low", "high", "normalizes_rows"), reshaping)
    return to_plain(data)


def _node(node: tuple[Any, ...]) -> dict[str, Any]:
    """Of a tree of rules."""
    if type(node).__name__ == "Leaf":
        return _named(("label", "n_rows", "coverage", "precision"), node)
    test, children = node[0], {"yes": _node(node[1]), "no": _node(node[2])}
    if type(test).__name__ == "Above":
        return {"formula": _formula(test[0]), "above": float(test[1]), **children}
    return to_plain({"column": test[0], "among": test[2]}) | children


def _formula(node: Any) -> str:
    if isinstance(node, tuple):
        return f"{node[0]}({', '.join(map(_formula, node[1]))})"
    return node if isinstance(node, str) else repr(float(node))
