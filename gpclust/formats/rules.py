"""ClusterRules from format 2, which held trees of tests of sums, to format 3."""

from typing import Any


def with_rule_lists(old: dict[str, Any]) -> dict[str, Any]:
    fitted = dict(old["fitted"])
    fitted["lists"] = [_rules(root, []) for root in fitted.pop("roots")]
    return old | {"parameters": old["parameters"] | {"tests": "sums"}, "fitted": fitted}


def _rules(node: dict[str, Any], conditions: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A rule for each leaf, yes before no. So a row that reaches a no side has answered no."""
    if "label" in node:
        return [node | {"conditions": conditions}]
    test = {key: value for key, value in node.items() if key not in ("yes", "no")}
    return _rules(node["yes"], [*conditions, test]) + _rules(node["no"], conditions)
