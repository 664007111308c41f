"""AdaptiveGPGC's step from format 2 to format 3.

An old model is a special case of a new one: its candidates are the rows of its front, and it
leaves the column's median in a gap. It held no partition but its own, so it makes the others anew.
"""

from typing import Any

import numpy as np

from gpclust.formats.arrays import pack, unpack, unpack_rows
from gpclust.tables.scaling import Scaling
from gpclust.tables.wild import are_wild, cell_limits

Document = dict[str, Any]
_MOST_CLUSTERS = 10**6  # A damaged file may claim any number.
_VIEWS = {True: "minmax", False: "unscaled"}


def upgrade_adaptive(old: Document) -> Document:
    fitted, parameters = dict(old["fitted"]), old["parameters"]
    # Which view "auto" chose was not recorded, so that name stays.
    view = _VIEWS.get(parameters["scale"], parameters["scale"])
    view = "cosine" if parameters.get("metric") == "cosine" else view
    count = len(fitted["front"]["n_clusters"])
    front = {"agreement": ["nan"] * count, "family": ["valleys"] * count} | fitted["front"]
    front |= {"repeatability": [0.0] * count, "candidate": list(range(count))}
    shared = "n_clusters", "family", "agreement", "repeatability", "formula"
    candidates = {name: front[name] for name in shared}
    candidates |= {"view": [view] * count, "n_far_groups": [0] * count}
    fitted |= {"view": view, "front": front, "candidates": candidates, "n_donors": 0}
    groups_copies = fitted["copies_by_grid"] = fitted.pop("groups_copies")
    names = {
        str(number): f"cluster {number}"
        for number in range(min(fitted["n_clusters"], _MOST_CLUSTERS))
    }
    fitted["segments"] = {"names": names, "n_numbers": len(names), "settled": [], "steps": []}
    if not old["formulas_only"]:
        fitted["examples"] = {}
        fitted["unknown_rows"] = fitted["unknown_columns"] = pack(np.empty(0, int))
        if not groups_copies:
            fitted["sample"] = _every_row(len(unpack(fitted["labels"], int)))
        if "cell_limits" not in fitted or "has_wild_cell" not in fitted:
            fitted |= _wild_cells(fitted)
    return old | {"fitted": fitted}


def _every_row(n_rows: int) -> Document:
    """Release 1 measured among all its rows, in their order."""
    rows = pack(np.arange(n_rows))
    return {"members": rows, "places": rows, "masses": pack(np.ones(n_rows))}


def unscaled_features(fitted: Document) -> np.ndarray:
    """The rows of a model that release 1 fitted, which bent and limited no column."""
    scaling = fitted["preparation"]["scaling"]
    minimum, span = np.array(scaling["minimum"]), np.array(scaling["span"])
    return unpack_rows(fitted["rows"], Scaling.straight(minimum, span)) * span + minimum


def _wild_cells(fitted: Document) -> Document:
    """Release 1 did not note them, but its scaling can be undone."""
    features = unscaled_features(fitted)
    limits = cell_limits(features)
    is_wild = are_wild(features, limits).any(axis=1)
    return {"cell_limits": pack(limits), "has_wild_cell": pack(is_wild.astype(int))}
