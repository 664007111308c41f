"""The report's section of rules, as sentences and as SQL."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from markupsafe import Markup

from gpclust.explain.report.markup import template
from gpclust.methods.rules.estimator import ClusterRules
from gpclust.methods.rules.exports import text
from gpclust.runtime.errors import InputError
from gpclust.tables.schema import Rows


def rules_section(
    rows: Rows,
    labels: np.ndarray,
    seed: int,
    n_jobs: int | None,
    names: Mapping[int, str] | None = None,
) -> tuple[ClusterRules | None, Markup]:
    """Rules for a fit's clusters, and their HTML. Where there are none, the HTML says why."""
    labels = np.asarray(labels)
    sizes = np.unique(labels, return_counts=True)[1]
    if len(sizes) < 2:
        return None, _render(summary="There are no rules, as all the rows are in one group.")
    if 2 * len(sizes) > len(labels):
        return None, _render(summary="There are no rules, as most clusters have only one row.")
    y = named_labels(labels, names or {})
    try:
        rules = ClusterRules(random_state=seed, n_jobs=n_jobs).fit(rows, y)
    except InputError as error:
        return None, _render(summary=f"There are no rules. {error}")
    return rules, _render(
        numbers=dict(zip(y.tolist(), labels.tolist(), strict=True)), **_content(rules)
    )


def named_labels(labels: np.ndarray, names: Mapping[int, str]) -> np.ndarray:
    """What rules give: the clusters' numbers or, once the user has named one, their names."""
    if not names:
        return labels
    return np.array([cluster_name(label, names) for label in labels.tolist()], object)


def cluster_name(label: int, names: Mapping[int, str]) -> str:
    return names.get(label, f"cluster {label}")


def _content(rules: ClusterRules) -> dict[str, Any]:
    try:
        export = {"sql": rules.to_sql()}
    except InputError as error:
        export = {"why_no_sql": str(error)}
    return export | {
        "describes": rules.describes_,
        "summary": rules.summary(),
        "rules": rules.sentences(),
        "notes": list(text.notes(rules.model_)),
    }


def _render(**content: Any) -> Markup:
    return Markup(template("rules.html.jinja").render(content))
