"""Bringing what earlier releases wrote up to date."""

from typing import Any

from gpclust.tables.kinds import NUMBER
from gpclust.tables.preparation import Preparation


def upgrade_file(document: dict[str, Any]) -> dict[str, Any]:
    """A model file's content in the current format. It is checked afterwards."""
    return _format_2(document) if document["format_version"] == 1 else document


def _format_2(old: dict[str, Any]) -> dict[str, Any]:
    """Format 1 had a scaling alone, and kept the medians among its attachments."""
    preparation = {
        "kinds": [{"kind": NUMBER.name}] * len(old["fitted"]["scaling"]["span"]),
        "scaling": old["fitted"]["scaling"],
        "is_scaled": old["parameters"]["scale"],
        "gaps": {"policy": "error", "codes": [], "medians": old["attachments"].get("medians")},
        "file_format": {},
    }
    fitted = {**old["fitted"], "preparation": preparation, "groups_copies": False}
    fitted["summary_size"] = 0
    return {**old, "subclass": None, "fitted": fitted}


def upgrade_pickled(state: dict[str, Any]) -> dict[str, Any]:
    """The attributes of an estimator that release 1 pickled, under today's names."""
    state = dict(state)
    if (scaling := state.pop("scaling_", None)) is not None:
        kinds = (NUMBER,) * len(scaling.span)
        state["preparation_"] = Preparation(kinds, scaling, bool(state["scale"]))
    if "_training_digest" in state:
        state["training_digest_"] = state.pop("_training_digest")
    return state
