"""The report's section of rules, as sentences and as SQL."""

from typing import Any

import numpy as np
from markupsafe import Markup

from gpclust.explain.report.markup import template
from gpclust.methods.rules.estimator import ClusterRules
from gpclust.methods.rules.exports import text
from gpclust.runtime.errors import InputError
from gpclust.tables.schema import Rows


def rules_section(
    rows: Rows, labels: np.ndarray, seed: int, n_jobs: int | None
) -> tuple[ClusterRules | None, Markup]:
    """Rules for a fit's clusters, and their HTML. Where there are none, the HTML says why."""
    labels = np.asarray(labels)
    sizes = np.unique(labels, return_counts=True)[1]
    if len(sizes) < 2:
        return None, _render(summary="There are no rules, as all the rows are in one group.")
    if 2 * len(sizes) > len(labels):
        return None, _render(summary="There are no rules, as most clusters have only one row.")
    try:
        rules = ClusterRules(random_state=seed, n_jobs=n_jobs).fit(rows, labels)
    except InputError as error:
        return None, _render(summary=f"There are no rules. {error}")
    return rules, _render(**_content(rules))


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
