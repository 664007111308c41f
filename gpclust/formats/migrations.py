"""Bringing a model's data up to date, one format at a time. Files and pickles both pass here.

A step takes plain data to plain data, and uses no class of today's models. What it gives is
checked afterwards, like any file. A new format is one more step in `_STEPS`.
"""

from typing import Any

import numpy as np

from gpclust.formats.earlier.adaptive import unscaled_features, upgrade_adaptive
from gpclust.formats.schemas import with_schema

Document = dict[str, Any]  # a model file's content

_UNRANKED = (
    "This file's ranking of the columns is not shown: release 1 made it, by a method that could "
    "mislead. For a new one, fit again, or give the training rows to explain() in Python."
)


def _to_format_2(old: Document) -> Document:
    """Format 1 had a scaling alone, and kept the medians among its attachments."""
    fitted, attachments = dict(old["fitted"]), dict(old["attachments"])
    scaling = fitted.pop("scaling")
    fitted["preparation"] = {
        "kinds": [{"kind": "number"}] * len(scaling["span"]),
        "scaling": scaling,
        "is_scaled": bool(old["parameters"]["scale"]),
        "gaps": {"policy": "error", "codes": [], "medians": attachments.pop("medians", None)},
        "file_format": {},
    }
    if old["estimator"] == "AdaptiveGPGC":  # It measured among all its rows, copies too.
        fitted |= {"groups_copies": False, "summary_size": 0}
    if findings := attachments.get("findings"):
        attachments["findings"] = findings | {"ranking": None, "why_unranked": _UNRANKED}
    return old | {"subclass": None, "fitted": fitted, "attachments": attachments}


def _to_format_3(old: Document) -> Document:
    if old["estimator"] == "AdaptiveGPGC":
        old = upgrade_adaptive(old)
    if old["estimator"] == "ClusterRules":
        return _with_rule_lists(with_schema(old))
    return _with_medians(with_schema(old))


def _with_medians(old: Document) -> Document:
    """Release 1 noted them only on the command line."""
    fitted = old["fitted"]
    if fitted["preparation"]["medians"] is not None or "rows" not in fitted:
        return old
    medians = {"medians": np.median(unscaled_features(fitted), axis=0).tolist()}
    return old | {"fitted": fitted | {"preparation": fitted["preparation"] | medians}}


def _with_rule_lists(old: Document) -> Document:
    """Format 2 held rules as trees, whose tests were of sums."""
    fitted = dict(old["fitted"])
    fitted["lists"] = [_rules(root, []) for root in fitted.pop("roots")]
    return old | {"parameters": old["parameters"] | {"tests": "sums"}, "fitted": fitted}


def _rules(node: dict[str, Any], conditions: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A rule for each leaf, yes before no. So a row that reaches a no side has answered no."""
    if "label" in node:
        return [node | {"conditions": conditions}]
    test = {key: value for key, value in node.items() if key not in ("yes", "no")}
    return _rules(node["yes"], [*conditions, test]) + _rules(node["no"], conditions)


_STEPS = (_to_format_2, _to_format_3)
FORMAT_VERSION = len(_STEPS) + 1


def upgrade(document: Document) -> Document:
    """The same model in today's format."""
    for version, step in enumerate(_STEPS, start=2):
        if document["format_version"] < version:
            document = step(document) | {"format_version": version}
    return document
